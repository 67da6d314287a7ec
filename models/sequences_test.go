package models_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/random"
)

func TestAnyKindMakesItsOwnLags(t *testing.T) {
	data := twoViews(6)
	data.Sequences = []int{0, 0, 0, 1, 1, 1}
	m := modeltest.Reloaded(t, modeltest.Must(models.Fit(t.Context(), quick("raw"), data.WithLags("past", dataset.Lags{Of: "b", Steps: []int{2, 1}}), random.New(1))))
	others := reversed(data)
	others.Sequences = []int{0, 0, 0, 0, 1, 1}
	b := func(i int) []float64 { return mat.Row(nil, i, data.Views[1].Rows) }
	for i, want := range map[int][]float64{3: slices.Concat(b(1), b(2)), 4: {0, 0, 0, 0}, 5: slices.Concat([]float64{0, 0}, b(4))} {
		if got := mat.Row(nil, i, features(t, m, others))[5:]; !slices.Equal(got, want) {
			t.Errorf("row %d has the lags %v, want %v", i, got, want)
		}
	}
}

// spy is a kind that keeps the rows that it is to learn from.
type spy struct {
	models.Kind
	learning **dataset.Data
}

func (s *spy) Prepare(job *models.Job) (models.Trainer, error) {
	*s.learning = job.Data
	return nil, errEnough
}

func TestTheMonitorSetsWholeSequencesAside(t *testing.T) {
	const want = 56 // A fifth is set aside, and of one sequence that is its end.
	for _, length := range []int{7, 70} {
		x, sequences := dense.New(dense.Float64, 70, 1), make([]int, 70)
		for i := range sequences {
			x.F64[i], sequences[i] = float64(i%length), i/length
		}
		data, kind := dataset.Of(x), quick("raw")
		var learning *dataset.Data
		data.Sequences, kind.Part = sequences, &spy{learning: &learning}
		_, _ = models.Prepare(kind, data, random.New(1), models.WithMonitor(&models.Monitor{}))
		if got := dense.From(learning.Views[0].Rows).F64; !slices.Equal(got, x.F64[:want]) || len(dataset.Bounds(learning.Sequences, want)) != (want+length-1)/length+1 {
			t.Errorf("it learns from %v in the sequences %v", got, learning.Sequences)
		}
	}
}

package kinds

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/features/patches"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/random"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// mixtures returns views that are noisy mixtures of three heavy-tailed sources, and the sources.
func mixtures(rows int, widths ...int) ([]dataset.Block, *mat.Dense) {
	r := random.New(1).Rand()
	fill := func(rows, cols int, draw func() float64) *mat.Dense {
		m := mat.NewDense(rows, cols, nil)
		m.Apply(func(int, int, float64) float64 { return draw() }, m)
		return m
	}
	sources := fill(rows, 3, func() float64 { return math.Pow(r.NormFloat64(), 3) })
	var views []dataset.Block
	for _, width := range widths {
		var x mat.Dense
		x.Mul(sources, fill(3, width, r.NormFloat64))
		x.Add(&x, fill(rows, width, func() float64 { return 5 + 0.3*r.NormFloat64() }))
		views = append(views, dataset.Block{Matrix: dense.Of(rows, width, x.RawMatrix().Data)})
	}
	return views, sources
}

func newJob(kind string, hidden int, views []dataset.Block) *learn.Job {
	job := &learn.Job{
		Config: config.Defaults(kind), Views: make([]learn.View, len(views)), Stream: random.New(3),
		Data: &dataset.Set{Names: []string{"a", "b", "c"}[:len(views)], Train: &dataset.Split{Views: views}},
	}
	job.Config.Model.Hidden = &hidden
	return job
}

func prepare(job *learn.Job) (learn.Trainer, error) {
	return learn.Kinds.Default(job.Config.Model.Type).Part.Prepare(job)
}

func finish(t *testing.T, trainer learn.Trainer) (model.Fitted, map[string]float64) {
	for must(trainer.Step(t.Context())).Stopped == "" {
		continue
	}
	fitted, found, err := trainer.Finish()
	return must(fitted, err), found.Metrics
}

func asMat(m *dense.Matrix) *mat.Dense { return mat.NewDense(m.Rows, m.Cols, dense.Values[float64](m)) }

func TestCCAAgreesWithGonum(t *testing.T) {
	views, _ := mixtures(80, 5, 4)
	var reference stat.CC
	if err := reference.CanonicalCorrelations(asMat(views[0].Matrix), asMat(views[1].Matrix), nil); err != nil {
		t.Fatal(err)
	}
	job := newJob("cca", 4, views)
	job.Config.Model.Shrinkage = 0
	fitted, _ := finish(t, must(prepare(job)))
	// With the other view missing, the features are one view's canonical variates.
	alone := func(view int) *mat.Dense {
		given := slices.Clone(views)
		other := given[1-view].Matrix.Clone()
		floats.AddConst(math.NaN(), other.F64)
		given[1-view].Matrix = other
		return asMat(must(fitted.Encode(t.Context(), given)))
	}
	for j, want := range reference.CorrsTo(nil) {
		if got := stat.Correlation(mat.Col(nil, j, alone(0)), mat.Col(nil, j, alone(1)), nil); math.Abs(got-want) > 1e-8 {
			t.Errorf("correlation %d is %g, want %g", j, got, want)
		}
	}
}

// The loss has local minima too: about one start in four ends in one, with two sources mixed.
func TestSparseFilteringUnmixesAndResumesExactly(t *testing.T) {
	views, sources := mixtures(400, 3, 3)
	first, second := must(prepare(newJob("sparse-filtering", 3, views))), must(prepare(newJob("sparse-filtering", 3, views)))
	for range 13 {
		must(first.Step(t.Context()))
	}
	checkpoint := store.New()
	must(0, first.Save(checkpoint))
	must(0, second.Restore(checkpoint))
	fitted, metrics := finish(t, first)
	resumed, _ := finish(t, second)
	features := must(fitted.Encode(t.Context(), views))
	if !slices.Equal(features.F64, must(resumed.Encode(t.Context(), views)).F64) {
		t.Error("the resumed run ends elsewhere")
	}
	if mean := floats.Sum(features.F64) / 400; math.Abs(mean-metrics["objective"]) > 1e-9 {
		t.Errorf("the features' mean ℓ1 norm is %g, and the graph's loss %g", mean, metrics["objective"])
	}
	filters := must(fitted.(model.Describer).Describe()).Filters
	var z mat.Dense
	z.Mul(asMat(dense.Join(views[0].Matrix, views[1].Matrix)), asMat(dense.Join(filters[0].Weights, filters[1].Weights)).T())
	for s := range 3 {
		best := 0.0
		for j := range 3 {
			best = max(best, math.Abs(stat.Correlation(mat.Col(nil, s, sources), mat.Col(nil, j, &z), nil)))
		}
		if best < 0.97 {
			t.Errorf("source %d is recovered with |corr| %g", s, best)
		}
	}
}

func TestEveryBaselineReloads(t *testing.T) {
	for _, name := range []string{"raw", "pca", "cca", "sparse-filtering", "pca patches", "sparse-filtering patches"} {
		for _, precision := range []string{"float32", "float64"} {
			kind, pooled := strings.CutSuffix(name, " patches")
			views, _ := mixtures(12, 36, 20) // wider than it is high
			job := newJob(kind, 4, views)
			if pooled {
				views = []dataset.Block{{Matrix: views[0].Matrix, Shape: []int{6, 6}}}
				job = newJob(kind, 4, views)
				job.Config.Model.Patches = &patches.Options{Size: 3, Stride: 1, Pool: []int{2, 1}, Pooling: "max", Count: 50}
			} else {
				views[1].Matrix.Set(3, 2, math.NaN())
			}
			job.Config.Precision = precision
			config.Settle(&job.Config.Train.Epochs, 3)
			fitted, _ := finish(t, must(prepare(job)))
			archive, path := store.New(), filepath.Join(t.TempDir(), "model.npz")
			must(0, fitted.Save(archive))
			must(0, archive.Write(path))
			loaded := must(learn.Kinds.Default(kind).Part.Load(job.Config, job.Views, must(store.Read(path))))
			want, got := asMat(must(fitted.Encode(t.Context(), views))), asMat(must(loaded.Encode(t.Context(), views)))
			if !mat.Equal(got, want) || !(mat.Norm(got, 2) > 0) || pooled && got.RawMatrix().Cols != 8 {
				t.Errorf("%s in %s: the features differ, or are not numbers", name, precision)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	two, _ := mixtures(10, 3, 2)
	patched := newJob("pca", 2, two)
	patched.Config.Model.Patches = &patches.Options{}
	for _, c := range []struct {
		job *learn.Job
		key string
	}{
		{newJob("pca", 6, two), "model.hidden"},
		{newJob("cca", 0, two), "model.hidden"},
		{newJob("cca", 1, two[:1]), "model.type"},
		{newJob("sparse-filtering", 1, two), "model.hidden"},
		{patched, "model.patches"},
		{newJob("raw", 1, []dataset.Block{{Images: make([]dataset.Image, 2)}}), "model.type"},
	} {
		if _, err := prepare(c.job); fault.Key(err) != c.key {
			t.Errorf("%s: %v, want an error at %s", c.job.Config.Model.Type, err, c.key)
		}
	}
}

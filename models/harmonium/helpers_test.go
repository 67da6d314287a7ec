package harmonium

import (
	"cmp"
	"context"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/random"
)

// base has the views x and y, and is changed by overrides.
const base = `
data:
  views:
    - {name: x, unit: gaussian}
    - {name: y, unit: bernoulli}
model: {type: sa-mvh, hidden: 4}
train: {epochs: 6, batch: 10}
`

// twoViews returns rows of x (5 columns) and y (3) that share a factor.
func twoViews(rows int) []*dense.Matrix {
	x, y, r := dense.New(dense.Float64, rows, 5), dense.New(dense.Float64, rows, 3), random.New(5).Rand()
	for i := range rows {
		factor := float64(r.IntN(2))
		for j := range x.Cols {
			x.Set(i, j, 2*factor+0.5*r.NormFloat64())
		}
		for j := range y.Cols {
			y.Set(i, j, math.Floor(0.1+0.8*factor+r.Float64()))
		}
	}
	return []*dense.Matrix{x, y}
}

// setup is what a test trains from.
type setup struct {
	text  string // base if empty
	sets  []string
	data  []*dense.Matrix // twoViews(33) if nil
	start *store.Archive
}

// run is a training with its trainer.
type run struct {
	*modeltest.Run
	*trainer
}

func (s setup) prepare(t *testing.T) (run, error) {
	if s.data == nil {
		s.data = twoViews(33)
	}
	r, err := modeltest.Job{Config: cmp.Or(s.text, base), Sets: s.sets, Data: modeltest.Data(s.data...), Start: s.start}.Prepare(t)
	if err != nil {
		return run{}, err
	}
	return run{r, r.Trainer().(*trainer)}, nil
}

func (s setup) mustPrepare(t *testing.T) run {
	t.Helper()
	tr, err := s.prepare(t)
	if err != nil {
		t.Fatal(err)
	}
	return tr
}

func runToEnd(tr run) error { return tr.Training.Run(context.Background()) }

func finish(t *testing.T, tr run) (*Model, *models.Findings) {
	t.Helper()
	m := tr.End().(*Model)
	return m, m.Training
}

func (s setup) train(t *testing.T) (*Model, *models.Findings) {
	t.Helper()
	return finish(t, s.mustPrepare(t))
}

func (m *Model) values(name string) []float64 {
	return dense.Values[float64](matrix(m.energy.Parameter(name)))
}

// assertSameParameters compares the parameters of a with b's. A tolerance of 0 asks for the same bits.
func assertSameParameters(t *testing.T, a, b *Model, tolerance float64) {
	t.Helper()
	for _, p := range a.energy.Parameters() {
		if x, y := a.values(p.Name()), b.values(p.Name()); !floats.EqualApprox(x, y, tolerance) {
			t.Errorf("%s differs by up to %g", p.Name(), floats.Distance(x, y, math.Inf(1)))
		}
	}
}

// archiveOf returns what a model's file would hold.
func archiveOf(m *Model) *store.Archive {
	a := store.New()
	modeltest.Must(0, (*models.Archive)(a).PutModel(m))
	return a
}

func encoded(t *testing.T, m *Model, data []*dense.Matrix) *dense.Matrix {
	t.Helper()
	features, err := m.Encode(context.Background(), modeltest.Data(data...))
	if err != nil {
		t.Fatal(err)
	}
	return dense.From(features).As(dense.Float64)
}

package harmonium

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/random"
)

// base has the views x and y, and is changed by overrides.
const base = `
data:
  views:
    - {name: x, unit: gaussian, train: x.npy}
    - {name: y, unit: bernoulli, train: y.npy}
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

func asBlocks(data []*dense.Matrix) (blocks []dataset.Block) {
	for _, x := range data {
		blocks = append(blocks, dataset.Block{Matrix: x})
	}
	return blocks
}

// setup is what a test trains from.
type setup struct {
	text  string // base if empty
	sets  []string
	data  []*dense.Matrix // twoViews(33) if nil
	start *store.Archive
}

func (s setup) prepare() (*trainer, error) {
	file, err := config.Parse("test.yaml", []byte(cmp.Or(s.text, base)), s.sets...)
	if err != nil {
		return nil, err
	}
	if s.data == nil {
		s.data = twoViews(33)
	}
	job := &learn.Job{Config: file.Config, Data: &dataset.Set{Train: &dataset.Split{Views: asBlocks(s.data)}}, Stream: random.New(1), Start: s.start}
	for k, x := range s.data {
		job.Views = append(job.Views, learn.View{Name: file.Data.Views[k].Name, Columns: x.Cols})
	}
	t, err := kind{}.Prepare(job)
	if err != nil {
		return nil, err
	}
	return t.(*trainer), nil
}

func (s setup) mustPrepare(t *testing.T) *trainer {
	t.Helper()
	tr, err := s.prepare()
	if err != nil {
		t.Fatal(err)
	}
	return tr
}

func runToEnd(tr *trainer) error {
	for {
		if progress, err := tr.Step(context.Background()); err != nil || progress.Stopped != "" {
			return err
		}
	}
}

func finish(t *testing.T, tr *trainer) (*Model, *model.Findings) {
	t.Helper()
	if err := runToEnd(tr); err != nil {
		t.Fatal(err)
	}
	fitted, findings, err := tr.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return fitted.(*Model), findings
}

func (s setup) train(t *testing.T) (*Model, *model.Findings) {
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

// throughFile returns what save stores, after a trip to the disk.
func throughFile(t *testing.T, save func(*store.Archive) error) *store.Archive {
	t.Helper()
	a, path := store.New(), filepath.Join(t.TempDir(), "saved.npz")
	if err := errors.Join(save(a), a.Write(path)); err != nil {
		t.Fatal(err)
	}
	a, err := store.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func reloaded(t *testing.T, m *Model) *Model {
	t.Helper()
	file, err := config.Parse("config.yaml", config.Marshal(m.cfg))
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := kind{}.Load(file.Config, m.views, throughFile(t, m.Save))
	if err != nil {
		t.Fatal(err)
	}
	return loaded.(*Model)
}

func encoded(t *testing.T, m *Model, data []*dense.Matrix) *dense.Matrix {
	t.Helper()
	features, err := m.Encode(context.Background(), asBlocks(data))
	if err != nil {
		t.Fatal(err)
	}
	return features.As(dense.Float64)
}

func assertMentions(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("want %q in: %v", want, got)
		}
	}
}

package eval

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// fixture is what testdata/make_fixture.py wrote.
type fixture struct {
	Train, Columns        int
	X                     []float64
	Labels                []int
	Predictions           map[string]string
	Components, Projected []float64
}

func readFixture(t *testing.T) (f fixture) {
	t.Helper()
	text, err := os.ReadFile("testdata/scikit-learn.json")
	if err == nil {
		err = json.Unmarshal(text, &f)
	}
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func (f fixture) rows(from, to int) Rows {
	x := dense.Of(len(f.Labels), f.Columns, f.X).Slice(from, to).Clone()
	return Rows{x, &dataset.Split{Views: []dataset.Block{{Matrix: x}}, Labels: f.Labels[from:to]}}
}

func (f fixture) input() *Input {
	return &Input{
		Train: f.rows(0, f.Train), Test: f.rows(f.Train, len(f.Labels)),
		Views: []string{"x"}, Classes: []string{"a", "b", "c", "d"}, Fitted: described{}, Stream: random.New(1),
	}
}

// spec returns an evaluator with its defaults, changed by edit.
func spec[E Evaluator](kind, name string, edit func(E)) Spec {
	s := Spec{Choice: Evaluators.Default(kind), Title: name}
	if edit != nil {
		edit(s.Part.(E))
	}
	return s
}

func (s Spec) on(sets ...string) Spec {
	s.Features = []registry.Choice[FeatureSet]{}
	for _, name := range sets {
		s.Features = append(s.Features, FeatureSets.Default(name))
	}
	return s
}

func run(t *testing.T, in *Input, specs ...Spec) *model.Findings {
	t.Helper()
	found, err := Run(t.Context(), specs, in)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func wantMetrics(t *testing.T, found *model.Findings, want map[string]float64) {
	t.Helper()
	for name, value := range want {
		if got, ok := found.Metrics[name]; !ok || !(math.Abs(got-value) < 1e-9) {
			t.Errorf("%s should be %g in %v", name, value, found.Metrics)
		}
	}
}

// described is a model that only says what it is told to.
type described struct{ findings model.Findings }

func (described) Encode(context.Context, []dataset.Block) (*dense.Matrix, error) { panic("unused") }
func (described) Save(*store.Archive) error                                      { panic("unused") }
func (d described) Describe() (*model.Findings, error)                           { return &d.findings, nil }

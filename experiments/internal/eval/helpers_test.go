package eval

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// fixture is what testdata/make_fixture.py wrote.
type fixture struct {
	Train, Columns        int
	X                     []float64
	Labels                []int
	Predictions           map[string]string
	Clustering            map[string]float64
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

func (f fixture) rows(from, to int) evaluate.Rows {
	x := dense.Of(len(f.Labels), f.Columns, f.X).Slice(from, to).Clone()
	data := dataset.Of(x).Named("x")
	data.Labels, data.Classes = f.Labels[from:to], []string{"a", "b", "c", "d"}
	return evaluate.Rows{Data: data, Features: x}
}

func (f fixture) input() *evaluate.Input {
	return &evaluate.Input{
		Train: f.rows(0, f.Train), Test: f.rows(f.Train, len(f.Labels)),
		Model: described{Info: &models.Info{Views: []models.View{{Name: "x", Width: f.Columns}}}}, Stream: random.New(1),
	}
}

// spec returns an evaluator with its defaults, changed by edit.
func spec[E evaluate.Evaluator](kind, name string, edit func(E)) Spec {
	s := Spec{Choice: evaluate.Evaluators.Default(kind), Title: name}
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

func run(t *testing.T, in *evaluate.Input, specs ...Spec) *models.Findings {
	t.Helper()
	found, err := Run(t.Context(), specs, in)
	if err != nil {
		t.Fatal(err)
	}
	return found.Findings
}

func wantMetrics(t *testing.T, found *models.Findings, want map[string]float64) {
	t.Helper()
	for name, value := range want {
		if got, ok := found.Metrics[name]; !ok || !(math.Abs(got-value) < 1e-9) {
			t.Errorf("%s should be %g in %v", name, value, found.Metrics)
		}
	}
}

// described is a model that only says what it is told to.
type described struct {
	*models.Info
	findings models.Findings
}

func (described) Encode(context.Context, *dataset.Data) (mat.Matrix, error) { panic("unused") }
func (described) Store(*models.Archive) error                               { panic("unused") }
func (d described) Structure() (*models.Structure, error)                   { return d.findings.Structure, nil }
func (d described) Describe() (*models.Findings, error)                     { return &d.findings, nil }

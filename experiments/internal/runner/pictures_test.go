package runner

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
)

// trainedOnImages returns a run on 2×2 images, whose pixels lie about 100, and its model. The rows take turns between
// two classes, which the first pixel tells apart.
func trainedOnImages(t *testing.T, sets ...string) (*run, models.Model) {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, x, noise := t.TempDir(), dense.New(dense.Float64, 64, 4), random.New(1).Rand()
	for i := range x.F64 {
		x.F64[i] = 100 + noise.NormFloat64()
	}
	for i := range x.Rows {
		x.Set(i, 0, float64(90+20*(i%2)))
	}
	must(store.WriteMatrix(filepath.Join(dir, "x.npy"), x))
	const text = "{data: {views: [{name: x, train: x.npy, shape: [2, 2], preprocess: [standardize]}]}, model: {type: efh, hidden: 4}, train: {epochs: 2}}"
	file, err := config.Parse(filepath.Join(dir, "c.yaml"), []byte(text), sets...)
	must(err)
	r := newRun(file, console.New(nil, true))
	must(r.prepare(t.Context()))
	model, err := models.Fit(t.Context(), r.file.Model, r.dataOf(r.data.Train), random.New(1))
	must(err)
	return r, model
}

func TestEachModelGetsThePicturesThatItCanMake(t *testing.T) {
	for set, want := range map[string]string{
		"model.type=efh": "reconstructions-x samples-x", "model.type=sparse-coding": "reconstructions-x", "model.type=sparse-filtering": "",
		"output.report=false": "", "data.views.0.shape=null": "",
	} {
		r, model := trainedOnImages(t, set)
		var got []string
		err := r.illustrate(t.Context(), model)
		for _, g := range r.galleries {
			got = append(got, g.Name)
		}
		if err != nil || strings.Join(got, " ") != want || strings.Contains(fmt.Sprint(r.findings.Warnings), "the report") {
			t.Errorf("%s gave %q, %v and %q", set, got, err, r.findings.Warnings)
		}
	}
}

func TestPicturesAreInTheUnitsOfTheInputAndShowEveryClass(t *testing.T) {
	r, model := trainedOnImages(t, "model.type=pca", "data.views.0.preprocess=[min-max]")
	if err := r.illustrate(t.Context(), model); err != nil {
		t.Fatal(err)
	}
	// As many components as pixels lose nothing.
	rows, rebuilt := r.galleries[0].Layers[0], r.galleries[0].Layers[1]
	if s := rows.Statistics(); !mat.EqualApprox(rows, rebuilt, 1e-5) || s.Low[0] > 91 || s.Low[0] < 89 || s.High[0] < 109 {
		t.Errorf("the rows are %v, and their reconstructions %v", mat.Formatted(rows), mat.Formatted(rebuilt))
	}
}

// faulty is a model whose reconstructions are whatever a test says.
type faulty struct {
	models.Model
	rebuild func() (mat.Matrix, error)
}

func (f faulty) Reconstruct(context.Context, *dataset.Data, string) (dataset.View, error) {
	x, err := f.rebuild()
	return dataset.View{Rows: x}, err
}

func TestNoPictureFailsARun(t *testing.T) {
	for want, rebuild := range map[string]func() (mat.Matrix, error){
		"no luck":    func() (mat.Matrix, error) { return nil, errors.New("no luck") },
		"a slip":     func() (mat.Matrix, error) { panic("a slip") },
		"1×4 values": func() (mat.Matrix, error) { return mat.NewDense(1, 4, nil), nil },
	} {
		r, model := trainedOnImages(t, "model.type=pca")
		err := r.illustrate(t.Context(), faulty{model, rebuild})
		if got := fmt.Sprint(r.findings.Warnings); err != nil || r.galleries != nil || !strings.Contains(got, "no reconstructions") || !strings.Contains(got, want) {
			t.Errorf("want a warning of %q, got %v and %s", want, err, got)
		}
	}
}

// drifting is a model whose chains end at rows that are the more probable the longer they run, by gain nats a step.
type drifting struct {
	models.Model
	gain float64
}

func (d drifting) Sample(_ context.Context, rows, steps int, _ *random.Stream) (*dataset.Data, error) {
	x := dense.New(dense.Float64, rows, 4)
	x.Set(0, 0, d.gain*float64(steps))
	return dataset.Of(x), nil
}

func (drifting) LogLikelihood(_ context.Context, rows *dataset.Data, _ *models.Estimation, _ *random.Stream) (*models.Likelihood, error) {
	return &models.Likelihood{Mean: rows.Views[0].Rows.At(0, 0), Error: 1}, nil
}

func TestChainsThatStillDriftAreNotCalledSamples(t *testing.T) {
	for gain, want := range map[float64]string{0.01: "Samples of x", 1: "Unmixed chains of x"} {
		r, model := trainedOnImages(t, "model.type=pca")
		if err := r.illustrate(t.Context(), drifting{model, gain}); err != nil || len(r.galleries) != 1 || !strings.HasPrefix(r.galleries[0].Title, want) {
			t.Errorf("want %q, got %v and %+v", want, err, r.galleries)
		}
	}
}

func TestTheProgressLineKeepsTheLastValidationScore(t *testing.T) {
	history := models.History{
		Columns: []string{"epoch", "step", "error", "cost", "validation.loglik"},
		Rows:    [][]float64{{1, 5, 0.5, 9, -20}, {2, 10, 0.25, 8, math.NaN()}},
	}
	if got := describeEpoch(history); got != "epoch 2  error 0.25  validation.loglik -20" {
		t.Error(got)
	}
}

package experiments_test

import (
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/experiments"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/harmonium"
	"github.com/harmonium/harmonium/models/linear"
	"github.com/harmonium/harmonium/models/sparsecoding"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// pair returns two views with a large offset and scale, of which the second is a function of the first.
func pair(rows int) (left, right *dense.Matrix) {
	left, right, r := dense.New(dense.Float64, rows, 6), dense.New(dense.Float64, rows, 3), random.New(3).Rand()
	for i := range rows {
		sign := float64(2*r.IntN(2) - 1)
		for j := range left.Cols {
			left.Set(i, j, sign+0.3*r.NormFloat64())
		}
		right.SetRow(i, []float64{100 + 10*sign + r.NormFloat64(), -50 - 5*sign + r.NormFloat64(), r.NormFloat64()})
	}
	return left, right
}

// runPair runs a config on pair's views, which it knows as left and right.
func runPair(t *testing.T, left, right *dense.Matrix, sets ...string) *experiments.Result {
	dir := t.TempDir()
	config := filepath.Join(dir, "config.yaml")
	succeed(t, errors.Join(store.WriteMatrix(filepath.Join(dir, "left.npy"), left), store.WriteMatrix(filepath.Join(dir, "right.npy"), right),
		os.WriteFile(config, []byte("{seed: 9, output: {report: false}, data: {views: [{name: left, train: left.npy}, {name: right, train: right.npy}]}}"), 0o600)))
	return run(t, config, sets...)
}

func TestGoAndYAMLGiveTheSameBits(t *testing.T) {
	left, _ := pair(120)
	right := left.SliceColumns(1, 4)
	data := dataset.Of(mat.DenseCopyOf(left), right.Tensor()).Named("left", "right")
	for _, kind := range []registry.Choice[models.Kind]{
		{Name: "sa-mvh", Part: harmonium.SAMVH(3)}, {Name: "mvh", Part: harmonium.MVH(3)}, {Name: "sparse-coding", Part: sparsecoding.New(3)},
		{Name: "pca", Part: linear.PCA(3)}, {Name: "cca", Part: linear.CCA(3)}, {Name: "sparse-filtering", Part: linear.SparseFiltering(3)},
	} {
		fromGo, err := models.Fit(t.Context(), kind, data, random.New(9))
		succeed(t, err)
		want, err := fromGo.Encode(t.Context(), data)
		succeed(t, err)

		// The run's model opens in Go.
		result := runPair(t, left, right, "model.hidden=3", "model.type="+kind.Name)
		fromYAML, err := models.Load(result.Dir)
		succeed(t, err)
		if got, err := fromYAML.Encode(t.Context(), data); err != nil || !mat.Equal(got, want) {
			t.Errorf("%s: the config gives other features (%v)", kind.Name, err)
		}
		if !maps.Equal(fromGo.About().Training.Metrics, trainingMetrics(result, fromGo)) {
			t.Errorf("%s: the metrics are %v from Go, and %v from the config", kind.Name, fromGo.About().Training.Metrics, result.Metrics)
		}

		// Go's model opens in the runner.
		path := filepath.Join(t.TempDir(), "model.npz")
		succeed(t, models.Save(path, fromGo))
		opened, err := experiments.Open(path)
		succeed(t, err)
		got, err := opened.Encode(t.Context(), map[string]*tensor.Dense{"left": left.Tensor(), "right": right.Tensor()})
		if err != nil || !mat.Equal(dense.FromTensor(got), want) {
			t.Errorf("%s: the runner gives other features (%v)", kind.Name, err)
		}
	}
}

// trainingMetrics returns those of a run's metrics that a model's training has too.
func trainingMetrics(result *experiments.Result, m models.Model) map[string]float64 {
	kept := maps.Clone(result.Metrics)
	maps.DeleteFunc(kept, func(name string, _ float64) bool {
		_, ok := m.About().Training.Metrics[name]
		return !ok
	})
	return kept
}

func TestPredictionsAndSamplesAreInTheInputsUnits(t *testing.T) {
	left, right := pair(300)
	result := runPair(t, left, right, "model.hidden=3", "data.preprocess=[standardize]")
	model, err := experiments.Open(result.Dir)
	succeed(t, err)
	guess, err := model.Predict(t.Context(), map[string]*tensor.Dense{"left": left.Tensor()}, "right")
	succeed(t, err)
	var miss mat.Dense
	miss.Sub(dense.FromTensor(guess), right)
	if rms := mat.Norm(&miss, 2) / math.Sqrt(300*3); rms > 3 { // The columns' means miss by 6.5.
		t.Errorf("the predictions miss by %g", rms)
	}

	saved, err := runner.Open(result.Dir)
	succeed(t, err)
	samples, err := saved.Sample(t.Context(), runner.Sampling{Rows: 300, Steps: 50, Seed: 1})
	succeed(t, err)
	if means := samples[1].Matrix.Statistics().Means; math.Abs(means[0]-100) > 5 || math.Abs(means[1]+50) > 3 {
		t.Errorf("the samples have the means %v", means)
	}

	if _, err := models.Load(result.Dir); !errors.Is(err, models.ErrInput) || !strings.Contains(err.Error(), "experiments.Open") {
		t.Errorf("a model was opened without its preprocessing: %v", err)
	}
}

func TestSAMVHWithEveryDefaultRecoversAPlantedStructure(t *testing.T) {
	for _, seed := range []string{"seed=11", "seed=12"} {
		metrics := run(t, "../configs/planted.yaml", seed, "output.report=false").Metrics
		if metrics["structure.f1"] < 0.95 || metrics["latents.min"] < 0.9 {
			t.Errorf("%s: got %v", seed, metrics)
		}
	}
}

func TestFormat1OpensInTheLibrary(t *testing.T) {
	paths, _ := filepath.Glob("../tests/testdata/format1/models/*.npz")
	for _, path := range paths {
		opened, err := experiments.Open(path)
		succeed(t, err)
		// Saved again by today's code, it has the arrays that it had.
		again := filepath.Join(t.TempDir(), "again.npz")
		succeed(t, models.Save(again, opened.Fitted()))
		before, err := store.Read(path)
		succeed(t, err)
		after, err := store.Read(again)
		succeed(t, err)
		for _, name := range slices.DeleteFunc(before.Names(), func(name string) bool { return strings.Contains(name, ".") }) {
			was, _ := before.Matrix(name)
			if now, err := after.Matrix(name); err != nil || !mat.Equal(was, now) {
				t.Errorf("%s: %s has changed (%v)", path, name, err)
			}
		}
	}
	if len(paths) < 9 {
		t.Errorf("found only %v", paths)
	}
}

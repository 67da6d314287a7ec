package experiments_test

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/internal/testenv"
	"github.com/harmonium/harmonium/random"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, config string, sets ...string) *experiments.Result {
	t.Helper()
	t.Setenv("HARMONIUM_CACHE", "off")
	result, err := experiments.Run(t.Context(), config, experiments.Options{Out: filepath.Join(t.TempDir(), "run"), Set: sets})
	succeed(t, err)
	return result
}

// runOn runs a config beside x.npy and, if there are atoms, start.npz.
func runOn(t *testing.T, x, atoms *dense.Matrix, text string) *experiments.Result {
	t.Helper()
	dir := t.TempDir()
	succeed(t, store.WriteMatrix(filepath.Join(dir, "x.npy"), x))
	if atoms != nil {
		start := store.New()
		start.Put("B", atoms)
		succeed(t, start.Write(filepath.Join(dir, "start.npz")))
	}
	succeed(t, os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(text), 0o600))
	return run(t, filepath.Join(dir, "config.yaml"))
}

// encodeAlone moves a run's model.npz away from the rest of it, and encodes with that.
func encodeAlone(t *testing.T, result *experiments.Result, x *dense.Matrix) *dense.Matrix {
	t.Helper()
	path := filepath.Join(t.TempDir(), "alone.npz")
	succeed(t, os.Rename(filepath.Join(result.Dir, "model.npz"), path))
	saved, err := runner.Open(path)
	succeed(t, err)
	codes, err := saved.Encode(t.Context(), map[string]splits.Block{"x": {Matrix: x}})
	succeed(t, err)
	return codes
}

func TestSavedIdentityShrinks(t *testing.T) {
	identity := dense.Of(3, 3, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1})
	result := runOn(t, identity, identity, `
data: {views: [{name: x, train: x.npy}]}
model: {type: sparse-coding, beta: 0.2, init_from: start.npz}
train: {epochs: 0}`)
	codes := encodeAlone(t, result, dense.Of(2, 3, []float64{3, -0.2, 0.05, 0, 0, 0}))
	if want := []float64{2.9, -0.1, 0, 0, 0, 0}; !floats.EqualApprox(codes.F64, want, 1e-14) {
		t.Errorf("got %v, want %v", codes.F64, want)
	}
}

func TestModelFileAloneRepeatsTheFeatures(t *testing.T) {
	x := dense.New(dense.Float64, 20, 64)
	random.FillUniform(random.New(1), x.F64)
	for name, text := range map[string]string{
		"whitened patches": `
precision: float32
data: {views: [{name: x, train: x.npy, shape: [8, 8]}]}
model: {type: sparse-coding, hidden: 10, non_negative: true, patches: {size: 3, stride: 1, count: 200, whiten: true}}
train: {epochs: 2}`,
		"components and a penalty": `
data: {views: [{name: x, train: x.npy, shape: [8, 8], preprocess: [{type: pca, components: 6, whiten: true}]}]}
model: {type: sparse-coding, hidden: 10, penalties: [{formula: "sum(sqrt(abs(a)), 1)", weight: 0.2}]}
train: {epochs: 2}`,
	} {
		result := runOn(t, x, nil, text)
		features, err := store.Read(filepath.Join(result.Dir, "features.npz"))
		succeed(t, err)
		want, err := features.Matrix("train")
		succeed(t, err)
		if got := encodeAlone(t, result, x.As(want.Precision()).Clone()); !reflect.DeepEqual(got, want) || result.Metrics["nonzeros"] == 0 {
			t.Errorf("%s: the saved model gives other features than the run did; %v", name, result.Metrics)
		}
		if _, err := os.Stat(filepath.Join(result.Dir, "figures", "filters.png")); err != nil {
			t.Errorf("%s: the atoms were not drawn: %v", name, err)
		}
	}
}

// The shipped configs, cut down to fewer patches, epochs and rows.
func TestPooledCodesBeatRawPixels(t *testing.T) {
	for _, tc := range []struct {
		config, labels string
		margin         float64
		sets           []string
	}{
		{"self-taught", "200", 0.2, nil},
		{"digits-to-letters", "500", 0.06, []string{"mnist", "ocr-letters"}},
		{"photos-to-cifar10", "500", 0.12, []string{"photos", "cifar10"}},
	} {
		t.Run(tc.config, func(t *testing.T) {
			sets := []string{"data.generate={type: letters-to-digits, unlabeled: 300, rows: 200, test: 300}"}
			if tc.sets != nil {
				testenv.Data(t, tc.sets...)
				sets = []string{"data.views.0.train.limit=500", "data.views.0.test.limit=1500"}
			}
			metrics := run(t, filepath.Join(testenv.Root(t), "configs", tc.config+".yaml"), append(sets,
				"model.patches.count=8000", "train.epochs=8", "output.report=false",
				"evaluate=[{name: raw, type: svm, kernel: linear, features: [raw]}, {name: codes, type: svm, kernel: linear}]")...).Metrics
			if metrics["codes"] < metrics["raw"]+tc.margin {
				t.Errorf("with %s labels, codes score %.3f and raw pixels %.3f", tc.labels, metrics["codes"], metrics["raw"])
			}
			t.Log(metrics)
		})
	}
}

package linear

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/random"
)

// mixtures returns views that are noisy mixtures of three heavy-tailed sources, and the sources.
func mixtures(rows int, widths ...int) ([]*dense.Matrix, *mat.Dense) {
	r := random.New(1).Rand()
	fill := func(rows, cols int, draw func() float64) *mat.Dense {
		m := mat.NewDense(rows, cols, nil)
		m.Apply(func(int, int, float64) float64 { return draw() }, m)
		return m
	}
	sources := fill(rows, 3, func() float64 { return math.Pow(r.NormFloat64(), 3) })
	var views []*dense.Matrix
	for _, width := range widths {
		var x mat.Dense
		x.Mul(sources, fill(3, width, r.NormFloat64))
		x.Add(&x, fill(rows, width, func() float64 { return 5 + 0.3*r.NormFloat64() }))
		views = append(views, dense.Of(rows, width, x.RawMatrix().Data))
	}
	return views, sources
}

func fit(t *testing.T, options *Options, data *dataset.Data) *Model {
	return modeltest.Must(options.Fit(t.Context(), data, random.New(1)))
}

func encode(t *testing.T, m models.Model, data *dataset.Data) *mat.Dense {
	return mat.DenseCopyOf(modeltest.Must(m.Encode(t.Context(), data)))
}

func TestCCAAgreesWithGonum(t *testing.T) {
	views, _ := mixtures(80, 5, 4)
	var reference stat.CC
	if err := reference.CanonicalCorrelations(views[0], views[1], nil); err != nil {
		t.Fatal(err)
	}
	options := CCA(4)
	options.Shrinkage = 0
	fitted := fit(t, options, modeltest.Data(views...))
	// With the other view missing, the features are one view's canonical variates.
	alone := func(view int) *mat.Dense {
		given := slices.Clone(views)
		given[1-view] = dense.Missing(views[1-view].Dims())
		return encode(t, fitted, modeltest.Data(given...))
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
	job := modeltest.Job{Config: "{seed: 1, data: {views: [{name: a}, {name: b}]}, model: {type: sparse-filtering, hidden: 3}}", Data: modeltest.Data(views...)}
	first, second := modeltest.Must(job.Prepare(t)), modeltest.Must(job.Prepare(t))
	first.Steps(13)
	resumed, fitted := first.HandOver(second).End(), first.End().(*Model)
	features := encode(t, fitted, job.Data)
	if !mat.Equal(features, encode(t, resumed, job.Data)) {
		t.Error("the resumed run ends elsewhere")
	}
	if mean, loss := mat.Sum(features)/400, fitted.Training.Metrics["objective"]; math.Abs(mean-loss) > 1e-9 {
		t.Errorf("the features' mean ℓ1 norm is %g, and the graph's loss %g", mean, loss)
	}
	var W, z mat.Dense
	W.Stack(fitted.Parameters()["W_a"], fitted.Parameters()["W_b"])
	z.Mul(dense.Join(views...), &W)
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
			data, options := modeltest.Data(views...), newOptions(kind, 4)
			if pooled {
				data = dataset.Of(dataset.View{Rows: views[0], Shape: []int{6, 6}})
				options.Patches = &models.Patches{Size: 3, Stride: 1, Pool: []int{2, 1}, Count: 50}
			} else {
				views[1].Set(3, 2, math.NaN())
			}
			options.Precision, options.Epochs = precision, 3
			fitted := fit(t, options, data)
			want, got := encode(t, fitted, data), encode(t, modeltest.Reloaded(t, fitted), data)
			if !mat.Equal(got, want) || !(mat.Norm(got, 2) > 0) || pooled && got.RawMatrix().Cols != 8 {
				t.Errorf("%s in %s: the features differ, or are not numbers", name, precision)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	two, _ := mixtures(10, 3, 2)
	patched := PCA(2)
	patched.Patches = models.NewPatches(2)
	for _, c := range []struct {
		options *Options
		data    *dataset.Data
		want    string
	}{
		{PCA(6), modeltest.Data(two...), "model.hidden: 10 rows of 5 columns"},
		{CCA(-1), modeltest.Data(two...), "model.hidden: -1 is out of range"},
		{CCA(1), modeltest.Data(two[0]), "model.type: cca relates"},
		{SparseFiltering(1), modeltest.Data(two...), "model.hidden: "},
		{patched, modeltest.Data(two...), "model.patches: "},
		{Raw(), dataset.Of(make([]dataset.Image, 2)), "differ in size"},
		{&Options{}, modeltest.Data(two...), "constructor"},
	} {
		_, err := c.options.Fit(t.Context(), c.data, random.New(1))
		if modeltest.Mentions(t, err, c.want); !errors.Is(err, models.ErrInput) {
			t.Errorf("%v is no input error", err)
		}
	}
}

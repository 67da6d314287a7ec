package objectives_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
)

// pair returns a model of the views x (3 units) and y (2), and 4 hidden units, with small random parameters.
func pair(x, y, hidden, energy string) (*objectives.Energy, error) {
	family := func(name string) layers.Family { return layers.Families.Default(name).Part }
	spec := objectives.Preset{Switches: true, ZeroBiases: true}.Spec(
		[]layers.Block{{Name: "x", Family: family(x), Size: 3}, {Name: "y", Family: family(y), Size: 2}}, layers.Block{Family: family(hidden), Size: 4})
	spec.Definitions = []objectives.Definition{{Name: "both", Formula: "(x @ W_x) * (y @ W_y)"}}
	spec.Formula = strings.ReplaceAll(energy, "PRESET", spec.Formula)
	e, err := objectives.NewEnergy(spec, tensor.Float64)
	if err != nil {
		return nil, err
	}
	for _, p := range e.Parameters() {
		random.New(2).Fork(p.Name()).Normal(p.Tensor())
		floats.Scale(0.3, p.Tensor().Float64s())
	}
	return e, nil
}

func mustPair(t *testing.T, x, y, hidden, energy string) *objectives.Energy {
	t.Helper()
	e, err := pair(x, y, hidden, energy)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// someRows returns a field of e, and five rows of its views.
func someRows(e *objectives.Energy) (*graph.Builder, *objectives.Field, objectives.State) {
	b := graph.NewBuilder(tensor.Float64)
	f := e.On(b)
	inputs := f.Inputs("data", 5)
	for k, input := range inputs {
		random.New(uint64(k)).Uniform(input.Value().(*tensor.Dense))
	}
	return b, f, f.Observe(inputs...)
}

func evaluated(t *testing.T, b *graph.Builder, nodes ...*gorgonia.Node) (values [][]float64) {
	t.Helper()
	results, err := layers.Evaluate(b, nodes...)
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range results {
		values = append(values, result.Float64s())
	}
	return values
}

func TestFreeEnergySumsTheHiddenUnitsOut(t *testing.T) {
	for _, hidden := range []string{"bernoulli", "spin", "categorical", "binomial"} {
		e := mustPair(t, "gaussian-variance", "poisson", hidden, "PRESET - sum(tanh(both) * h, 1)")
		b, f, data := someRows(e)
		f = f.Tempered(b.Scalar(0.7), func(s objectives.State) *gorgonia.Node { return b.Sum(s[2][0], 1) })
		var densities []*gorgonia.Node
		block := e.Blocks()[2]
		for i := range int(block.States()) {
			h := make([]float64, 4)
			block.State(h, i)
			densities = append(densities, f.LogDensity(data.With(2, layers.Stats{b.Constant("h", dense.Of(5, 4, slices.Repeat(h, 5)).Tensor())})))
		}
		if got := evaluated(t, b, f.FreeEnergy(data), b.Neg(b.LogSumExp(b.Concat(1, densities...), 1))); !floats.EqualApprox(got[0], got[1], 1e-12) {
			t.Errorf("%s: %v, but enumeration gives %v", hidden, got[0], got[1])
		}
	}
}

func TestExpectedEnergyHasTheFreeEnergysGradient(t *testing.T) {
	for _, hidden := range []string{"bernoulli", "gaussian-variance", "truncated-gaussian", "finite"} {
		e := mustPair(t, "gaussian-variance", "bernoulli", hidden, "PRESET - sum(both * h, 1)")
		b, f, data := someRows(e)
		parameters := slices.Collect(maps.Values(f.Parameters()))
		free := b.Sum(f.FreeEnergy(data), graph.All)
		if _, err := graph.CheckGradient(b, free, parameters...); err != nil {
			t.Errorf("%s: %v", hidden, err)
		}
		want := evaluated(t, b, b.Grad(free, parameters...)...)
		got := evaluated(t, b, b.Grad(b.Sum(f.ExpectedEnergy(data), graph.All), parameters...)...)
		if !floats.EqualApprox(slices.Concat(got...), slices.Concat(want...), 1e-11) {
			t.Errorf("%s: got %v, want %v", hidden, got, want)
		}
	}
}

func TestFaultsPointAtTheirTerm(t *testing.T) {
	for energy, want := range map[string]string{
		"PRESET + sum(h^2, 1)":                  "not affine in h, because of `h^2`",
		"PRESET + sum(stop(h) * c, 1)":          "`stop(h)`",
		"PRESET + sum(h, 1) * sum(both * h, 1)": "`sum(h, 1) * sum(both * h, 1)`",
		"PRESET - sum(b_x * x)":                 "mixed by `sum(b_x * x)`",
		"PRESET - sum(x - mean(x, 0), 1)":       "mixed by `mean(x, 0)`",
		"PRESET - sum(x @ T(x), 1)":             "mixed by `x @ T(x)`",
		"both * h":                              "is rows × 4",
		"sum(both, 1)":                          "does not use h",
		"PRESET + sum(x @ W_z, 1)":              "unknown name W_z",
		"PRESET + sum(stat(x, 2), 1)":           "no statistic 2",
		"PRESET + sum(y @ W_x, 1)":              "y @ W_x",
	} {
		if _, err := pair("bernoulli", "bernoulli", "bernoulli", energy); err == nil || !strings.Contains(err.Error(), want) || fault.Key(err) != "energy" {
			t.Errorf("%s: want %q, got %v", energy, want, err)
		}
	}
	// These only look as if they mixed rows.
	mustPair(t, "real", "real", "bernoulli", "PRESET + T(sum(T(W_x) @ T(x), 0)) + logsumexp(both, 1) + max(x, 1) + column(y, 1) + norm2(x, 1) + sum(W_x^2)")
}

func TestCenteringFoldsIntoBiasesWhereItCan(t *testing.T) {
	for energy, folds := range map[string]bool{
		"PRESET":                              true,
		"PRESET + sum(both, 1) + sum(x^2, 1)": true,
		"PRESET - sum(both * h, 1)":           false,
		"-sum((x @ W_x + y @ W_y) * h, 1)":    false,
	} {
		e := mustPair(t, "gaussian-variance", "bernoulli", "bernoulli", energy)
		if err := e.Center([][]float64{{3, -1, 0.5}, {0.2, 0.9}}); err != nil {
			t.Fatal(err)
		}
		plain, err := e.Plain()
		if err != nil || (plain.Centers() == nil) != folds {
			t.Fatalf("%s: folded is %v, %v", energy, !folds, err)
		}
		var free [][]float64
		for _, version := range []*objectives.Energy{e, plain} {
			b, f, data := someRows(version)
			values := f.FreeEnergy(data)
			free = append(free, evaluated(t, b, b.Sub(values, b.Mean(values, 0)))...)
		}
		if !floats.EqualApprox(free[0], free[1], 1e-11) {
			t.Errorf("%s: folding changed the distribution: %v", energy, free)
		}
		values, again := map[string]*tensor.Dense{}, e.Copy(tensor.Float64)
		for _, p := range plain.Parameters() {
			values[p.Name()] = p.Tensor()
		}
		if err := again.SetPlain(values); err != nil {
			t.Fatal(err)
		}
		for _, p := range e.Parameters() {
			if !floats.EqualApprox(p.Tensor().Float64s(), again.Parameter(p.Name()).Tensor().Float64s(), 1e-12) {
				t.Errorf("%s: %s did not come back", energy, p.Name())
			}
		}
	}
}

// Moving the data and their means together must change neither the gradient, nor where the means of a draw lie among them.
func TestALearnedVarianceDoesNotDependOnTheOffset(t *testing.T) {
	for dtype, tolerance := range map[tensor.Dtype]float64{tensor.Float64: 1e-8, tensor.Float32: 1e-3} {
		var results [][]float64
		for _, offset := range []float64{0, 1024} {
			views := []layers.Block{{Name: "x", Family: &layers.GaussianVariance{MinVariance: 0.05}, Size: 2}}
			e, err := objectives.NewEnergy(objectives.Preset{StartSD: 0.5}.Spec(views, layers.Block{Family: &layers.Bernoulli{}, Size: 3}), dtype)
			if err != nil {
				t.Fatal(err)
			}
			means := [][]float64{{offset, -offset}}
			if err := errors.Join(e.Initialize(random.New(1), means), e.Center(means)); err != nil {
				t.Fatal(err)
			}
			dense.FromTensor(e.Parameter("z_x").Tensor()).SetRow(0, []float64{-1, 0.7})

			b := graph.NewBuilder(dtype)
			f, center := e.On(b), b.Constant("center", dense.Of(1, 2, means[0]).Tensor())
			data := f.Observe(b.Add(center, b.Constant("x", dense.Of(2, 2, []float64{0.5, -1.25, 2, 0.75}).Tensor())))
			outputs := b.Grad(b.Sum(f.ExpectedEnergy(data), graph.All), b.Param(e.Parameter("z_x")), b.Param(e.Parameter("W_x")))
			outputs = append(outputs, b.Sub(f.Mean(data.With(1, f.Mean(data, 1)), 0)[0], center))
			values, err := layers.Evaluate(b, outputs...)
			if err != nil {
				t.Fatal(err)
			}
			var all []float64
			for _, value := range values {
				all = append(all, dense.Values[float64](dense.FromTensor(value))...)
			}
			results = append(results, all)
		}
		if !floats.EqualApprox(results[0], results[1], tolerance) {
			t.Errorf("%v: around 0, %.4f; around 1024, %.4f", dtype, results[0], results[1])
		}
	}
}

func TestNormalizable(t *testing.T) {
	for _, c := range []struct {
		x, y, hidden, energy string
		want                 objectives.Verdict
	}{
		{"bernoulli", "spin", "categorical", "PRESET + sum(x, 1)^2", objectives.Yes},
		{"gaussian-variance", "poisson", "bernoulli", "PRESET", objectives.Yes},
		{"gaussian", "bernoulli", "gaussian", "PRESET", objectives.Yes},
		{"gaussian", "bernoulli", "gaussian", "PRESET - 9 * sum((x @ W_x) * h, 1)", objectives.No},
		{"gaussian", "gaussian", "bernoulli", "PRESET - 90 * sum(both, 1)", objectives.No},
		{"poisson", "bernoulli", "gaussian", "PRESET", objectives.No},
		{"poisson", "bernoulli", "poisson", "sum((x @ W_x^2) * h, 1)", objectives.Yes},
		{"real", "bernoulli", "bernoulli", "PRESET", objectives.No},
		{"gaussian-variance", "bernoulli", "bernoulli", "PRESET - 2 * sum(stat(x, 2), 1)", objectives.No},
		{"gaussian-variance", "bernoulli", "bernoulli", "PRESET - sum((stat(x, 2) @ W_x) * h, 1)", objectives.Unknown},
		{"real", "bernoulli", "bernoulli", "PRESET + sum(x^4, 1)", objectives.Unknown},
		{"gaussian", "gaussian", "bernoulli", "PRESET - sum(both * h, 1)", objectives.Unknown},
	} {
		if got, reason, err := mustPair(t, c.x, c.y, c.hidden, c.energy).Normalizable(); err != nil || got != c.want {
			t.Errorf("%+v: %s, since %s (%v)", c, got, reason, err)
		}
	}
}

func TestGaussianPairIsNormalizableBelowNormOne(t *testing.T) {
	for norm, want := range map[float64]objectives.Verdict{0.99: objectives.Yes, 1.01: objectives.No} {
		e := mustPair(t, "gaussian", "bernoulli", "gaussian", "-sum((x @ W_x) * h, 1)")
		W := mat.NewDense(3, 4, e.Parameter("W_x").Tensor().Float64s())
		var svd mat.SVD
		svd.Factorize(W, mat.SVDNone)
		W.Scale(norm/svd.Values(nil)[0], W)
		if got, _, err := e.Normalizable(); err != nil || got != want {
			t.Errorf("norm %g: %s, %v", norm, got, err)
		}
	}
}

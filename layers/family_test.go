package layers_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/random"
)

func TestNaturalInvertsTheMean(t *testing.T) {
	for name, c := range map[string]struct{ means, want []float64 }{
		"bernoulli": {[]float64{0.25, 0, 1}, []float64{-math.Log(3), -math.Log(999), math.Log(999)}},
		"gaussian":  {[]float64{100, -1e-3, 0}, []float64{100, -1e-3, 0}},
		"poisson":   {[]float64{5, 0}, []float64{math.Log(5), math.Log(1e-3)}},
		"spin":      {[]float64{-0.5}, []float64{math.Atanh(-0.5)}},
	} {
		got, err := layers.Block{Family: layers.Families.Default(name).Part, Size: len(c.means)}.Natural(c.means)
		if err != nil || !floats.EqualApprox(got, c.want, 1e-9) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, c.want)
		}
	}
}

func TestStatesAreListedOnceEach(t *testing.T) {
	for want, block := range map[int]layers.Block{
		27: {Family: &layers.Finite{Values: []float64{1, 0, -1}}, Size: 3},
		9:  {Family: &layers.Categorical{Classes: 3}, Size: 6},
	} {
		seen, x := map[string]bool{}, make([]float64, block.Size)
		for i := range int(block.States()) {
			block.State(x, i)
			seen[fmt.Sprint(x)] = true
		}
		if len(seen) != want || block.States() != float64(want) {
			t.Errorf("%T: %d different states of %v, want %d", block.Family, len(seen), block.States(), want)
		}
	}
}

// The shared suite stays at moderate natural parameters; these are the far ends, in float32.
func TestDrawsFollowTheMeanAtExtremes(t *testing.T) {
	const rows = 4000
	for _, c := range []struct {
		family layers.Family
		eta    []float32
	}{
		{&layers.Poisson{}, []float32{-200, 8, 20}},
		{&layers.Binomial{Trials: 60000}, []float32{-200, 0, 200}},
		{&layers.TruncatedGaussian{}, []float32{-1e4, -30.1, -29.9, 50}},
		{&layers.Spin{}, []float32{-200, 200}},
		{&layers.Categorical{Classes: 2}, []float32{-200, 200, 1e6, 1e6}},
		{&layers.Finite{Values: []float64{-1, 0, 1}, Base: "0"}, []float32{-200, 200}},
	} {
		circuit, family := layers.NewCircuit(tensor.Float32, nil), c.family.(layers.Exponential)
		eta := layers.Stats{circuit.Constant("eta", dense.Of(rows, len(c.eta), slices.Repeat(c.eta, rows)).Tensor())}
		outputs := []*gorgonia.Node{family.Sample(circuit, eta), family.Mean(circuit.Builder, eta)[0], family.LogPartition(circuit.Builder, eta)}
		m, err := circuit.Compile(graph.Fast, outputs...)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(m.Run(random.New(1)), circuit.CheckFinite(outputs...)); err != nil {
			t.Fatal(err)
		}
		draws := mat.NewDense(rows, len(c.eta), dense.Values[float64](dense.FromTensor(m.Value(outputs[0]))))
		for j, eta := range c.eta {
			got, sd := stat.MeanStdDev(mat.Col(nil, j, draws), nil)
			if want := float64(m.Value(outputs[1]).Float32s()[j]); math.Abs(got-want) > 5*sd/math.Sqrt(rows)+1e-6*math.Abs(want)+1e-30 {
				t.Errorf("%T at %g: the draws average %g, want %g", family, eta, got, want)
			}
		}
	}
}

func TestBadFiniteFamiliesAreRefused(t *testing.T) {
	for want, f := range map[string]layers.Finite{
		"all different":    {Values: []float64{1, 1}, Base: "0"},
		"is -Inf at x = 0": {Values: []float64{0, 1}, Base: "log(x)"},
		"unknown name y":   {Values: []float64{0, 1}, Base: "y"},
		"by `mean(x, 0)`":  {Values: []float64{1, 2}, Base: "mean(x, 0)"},
		"by `max(x, 1)`":   {Values: []float64{1, 2}, Base: "relu(max(x, 1) - 9)"},
		"mixes units":      {Values: []float64{1, 2}, Base: "sum(x)"},
	} {
		if err := f.Validate(); err == nil || !strings.Contains(err.Error(), want) || !fault.IsInput(err) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestCircuitsShareTheirMemory(t *testing.T) {
	var memory layers.Memory
	for _, factor := range []float64{2, 5} {
		c := layers.NewCircuit(tensor.Float64, &memory)
		for range 2 {
			c.Remember("x", c.Scale(c.Recall("x", 1, 1, 3), factor))
		}
		m, err := c.Compile(graph.Fast)
		if err != nil {
			t.Fatal(err)
		}
		if err := m.Run(nil); err != nil {
			t.Fatal(err)
		}
	}
	if got := memory.Cell("x").Tensor().Float64s()[0]; got != 3*4*25 {
		t.Errorf("x is %g", got)
	}
}

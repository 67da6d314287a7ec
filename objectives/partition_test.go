package objectives_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
)

// smallEnergy has the views x and y, with one unit each unless they are categorical, and one hidden unit.
func smallEnergy(t *testing.T, x, y, hidden layers.Family, term string) *objectives.Energy {
	t.Helper()
	block := func(name string, f layers.Family) layers.Block {
		if f.Support().OneHot {
			return layers.Block{Name: name, Family: f, Size: 3}
		}
		return layers.Block{Name: name, Family: f, Size: 1}
	}
	spec := objectives.Preset{ZeroBiases: true}.Spec([]layers.Block{block("x", x), block("y", y)}, block("h", hidden))
	spec.Formula += term
	e, err := objectives.NewEnergy(spec, tensor.Float64)
	if err != nil {
		t.Fatal(err)
	}
	for i, p := range e.Parameters() {
		random.FillUniform(random.New(uint64(i)), p.Tensor().Float64s())
		floats.AddConst(-0.5, p.Tensor().Float64s())
	}
	return e
}

// summedLogZ adds the density up over every state, or over a grid. It uses no log-partition of any family.
func summedLogZ(t *testing.T, e *objectives.Energy) float64 {
	t.Helper()
	const spacing = 0.5
	states, logVolume := [][][]float64{nil}, 0.0
	for _, block := range e.Blocks() {
		var values [][]float64
		switch {
		case !math.IsInf(block.States(), 0):
			for i := range int(block.States()) {
				values = append(values, make([]float64, block.Size))
				block.State(values[i], i)
			}
		case block.Family.Support().Discrete:
			for n := range 40 {
				values = append(values, []float64{float64(n)})
			}
		default:
			for x := -11.0; x <= 11; x += spacing {
				values = append(values, []float64{x})
			}
			logVolume += math.Log(spacing)
		}
		var longer [][][]float64
		for _, state := range states {
			for _, value := range values {
				longer = append(longer, append(state[:len(state):len(state)], value))
			}
		}
		states = longer
	}
	b := graph.NewBuilder(tensor.Float64)
	s := make(objectives.State, len(e.Blocks()))
	for k, block := range e.Blocks() {
		x := dense.New(dense.Float64, len(states), block.Size)
		for i, state := range states {
			x.SetRow(i, state[k])
		}
		s[k] = block.Statistics(b, b.Constant("states", x.Tensor()))
	}
	return floats.LogSumExp(evaluated(t, b, e.On(b).LogDensity(s))[0]) + logVolume
}

func TestPartitionMatchesAPlainSumAndItsDifferences(t *testing.T) {
	bernoulli, gaussian := &layers.Bernoulli{}, &layers.Gaussian{}
	for how, e := range map[string]*objectives.Energy{
		"2 states of h":    smallEnergy(t, gaussian, &layers.Poisson{}, bernoulli, ""),
		"3 states of h":    smallEnergy(t, &layers.GaussianVariance{MinVariance: 0.05}, &layers.Binomial{Trials: 4}, &layers.Categorical{}, ""),
		"6 states of x, y": smallEnergy(t, &layers.Categorical{}, &layers.Spin{}, gaussian, ""),
		"4 states of y, h": smallEnergy(t, gaussian, bernoulli, bernoulli, " - 0.7 * x * y * h"),
		"jointly Gaussian": smallEnergy(t, gaussian, &layers.GaussianVariance{MinVariance: 0.05}, gaussian, " - 0.2 * x * y"),
	} {
		t.Run(how, func(t *testing.T) {
			p, err := objectives.NewPartition(e)
			if err != nil {
				t.Fatal(err)
			}
			logZ, gradients, err := p.Gradient(t.Context())
			if want := summedLogZ(t, e); err != nil || math.Abs(logZ-want) > 1e-7 {
				t.Fatalf("log Z is %.9f %v, and a plain sum gives %.9f; %v", logZ, p, want, err)
			}
			if !strings.Contains(p.String(), how) {
				t.Errorf("it was found %v", p)
			}
			for i, parameter := range e.Trainable() {
				const step = 1e-5
				value := &parameter.Tensor().Float64s()[0]
				*value += step
				above, _ := p.Log(t.Context())
				*value -= 2 * step
				below, _ := p.Log(t.Context())
				*value += step
				if want := (above - below) / (2 * step); math.Abs(gradients[i][0]-want) > 1e-6 {
					t.Errorf("the gradient in %s is %.7f, and differences give %.7f", parameter.Name(), gradients[i][0], want)
				}
			}
		})
	}
}

func TestPartitionSumsAcrossChunks(t *testing.T) {
	// With no weights the units are independent, so Z is a product. 3^9 states do not fill their last chunk.
	ternary := layers.Block{Family: &layers.Finite{Values: []float64{-1, 0, 1}, Base: "0"}, Size: 9}
	spec := objectives.Preset{ZeroBiases: true}.Spec([]layers.Block{{Name: "x", Family: &layers.Bernoulli{}, Size: 40}}, ternary)
	e, err := objectives.NewEnergy(spec, tensor.Float32)
	if err != nil {
		t.Fatal(err)
	}
	want, means := 40*math.Ln2, make([]float64, 9)
	for j := range means {
		c := float64(j-4) / 4
		e.Parameter("c").Tensor().Float32s()[j] = float32(c)
		want, means[j] = want+math.Log(1+2*math.Cosh(c)), 2*math.Sinh(c)/(1+2*math.Cosh(c))
	}
	p, err := objectives.NewPartition(e)
	if err != nil {
		t.Fatal(err)
	}
	for range 2 { // The second call reads the states that the first one kept.
		logZ, gradients, err := p.Gradient(t.Context())
		if err != nil || math.Abs(logZ-want) > 1e-9 || !floats.EqualApprox(gradients[2], means, 1e-9) {
			t.Errorf("log Z is %v with the gradient %v, and should be %v with %v; %v", logZ, gradients, want, means, err)
		}
	}
}

func TestPartitionRefusesWhatItCannotSum(t *testing.T) {
	gaussian := &layers.Gaussian{}
	if _, err := objectives.NewPartition(smallEnergy(t, gaussian, gaussian, gaussian, " + x^4")); err == nil {
		t.Error("a quartic energy was accepted")
	}
	p, err := objectives.NewPartition(smallEnergy(t, gaussian, gaussian, gaussian, " - 3 * x * h"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := p.Log(t.Context()); err == nil || !strings.Contains(err.Error(), "not normalisable") {
		t.Errorf("a weight above 1 gave %v", err)
	}
}

func TestDenoisingScoreOfAGaussian(t *testing.T) {
	// F = (x − b)²/2 + constant, so its slope at x + σε is x + σε − b.
	spec := objectives.Spec{Views: []layers.Block{{Name: "x", Family: &layers.Gaussian{}, Size: 1}}, Formula: "-0.5 * x"}
	e, err := objectives.NewEnergy(spec, tensor.Float64)
	if err != nil {
		t.Fatal(err)
	}
	b := graph.NewBuilder(tensor.Float64)
	f, x, noise := e.On(b), b.Constant("x", dense.Of(1, 1, []float64{2}).Tensor()), b.Constant("noise", dense.Of(1, 1, []float64{-1}).Tensor())
	got := evaluated(t, b, f.DenoisingScore(f.Observe(x), layers.Stats{noise}, 0.25))[0][0]
	if want := ((1.25+4)*(1.25+4) - 16) / 2; math.Abs(got-want) > 1e-12 {
		t.Errorf("got %v, want %v", got, want)
	}
}

package samplers_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// A SA-MVH with two coupled views. Its distribution is written out here, apart from the package under test.
func TestChainsMatchEnumeration(t *testing.T) {
	const rows, hidden = 30000, 2
	W := [3][hidden]float64{{1.5, -1}, {-2, 0.5}, {1, 2}} // two units of x, then one of y
	s, b, c, J := [2][hidden]float64{{2, -1}, {0, 1}}, [3]float64{0.3, -0.2, -1}, [hidden]float64{-0.5, 0.1}, [2]float64{1.2, -1.5}
	exact := func(quadratic float64) []float64 {
		p := make([]float64, 32)
		for state := range p {
			bit := func(i int) float64 { return float64(state >> i & 1) }
			logMass := (J[0]*bit(0)+J[1]*bit(1))*bit(2) - quadratic*math.Pow(bit(0)+bit(1), 2)
			for j := range hidden {
				logMass += c[j] * bit(3+j)
			}
			for i := range 3 {
				logMass += b[i] * bit(i)
				for j := range hidden {
					logMass += W[i][j] / (1 + math.Exp(-s[i/2][j])) * bit(i) * bit(3+j)
				}
			}
			p[state] = math.Exp(logMass)
		}
		floats.Scale(1/floats.Sum(p), p)
		return p
	}
	for want, quadratic := range map[string]float64{"gibbs": 0, "metropolis": 0.4} {
		bernoulli := &layers.Bernoulli{}
		spec := objectives.Preset{Switches: true}.Spec(
			[]layers.Block{{Name: "x", Family: bernoulli, Size: 2}, {Name: "y", Family: bernoulli, Size: 1}}, layers.Block{Family: bernoulli, Size: hidden})
		spec.Parameters = append(spec.Parameters, layers.Declaration{Name: "J", Shape: []string{"x", "y"}})
		if spec.Formula += " - (x @ J) * y"; quadratic != 0 {
			spec.Formula += fmt.Sprintf(" + %g * sum(x, 1)^2", quadratic)
		}
		e, err := objectives.NewEnergy(spec, tensor.Float64)
		if err != nil {
			t.Fatal(err)
		}
		for name, values := range map[string][]float64{
			"W_x": slices.Concat(W[0][:], W[1][:]), "W_y": W[2][:], "b_x": b[:2], "b_y": b[2:], "c": c[:], "s": slices.Concat(s[0][:], s[1][:]), "J": J[:],
		} {
			copy(e.Parameter(name).Tensor().Float64s(), values)
		}
		if choice, err := samplers.Choose(e, 0); err != nil || choice.Name != want {
			t.Fatalf("x got the sampler %q (%v), want %s", choice.Name, err, want)
		}
		draws, _ := runChains(t, e, rows, 20, false)
		counts := make([]float64, 32)
		for row := range slices.Chunk(draws, 5) {
			counts[int(floats.Dot(row, []float64{1, 2, 4, 8, 16}))]++
		}
		expected := exact(quadratic)
		floats.Scale(rows, expected)
		// With 31 degrees of freedom, χ² is above 70 once in ten thousand times.
		if chi2 := stat.ChiSquare(counts, expected); chi2 > 70 {
			t.Errorf("%s: χ² is %.1f\ncounts %v\nexpected %.0f", want, chi2, counts, expected)
		}
	}
}

// runChains returns the chains' last states, with the blocks side by side.
func runChains(t *testing.T, e *objectives.Energy, rows, sweeps int, tune bool) ([]float64, *layers.Machine) {
	t.Helper()
	c := samplers.NewChain(layers.NewCircuit(tensor.Float64, nil), e, nil)
	c.Tune = tune
	state := c.Sweep(c.RecallState("chains", rows, nil))
	c.RememberState("chains", state)
	joined := c.Concat(1, slices.Concat(state...)...)
	m, err := c.Compile(graph.Fast, joined)
	for stream := random.New(3); sweeps > 0 && err == nil; sweeps-- {
		err = m.Run(stream)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m.Value(joined).Float64s(), m
}

func alone(t *testing.T, family layers.Family, size int, energy string) *objectives.Energy {
	t.Helper()
	e, err := objectives.NewEnergy(objectives.Spec{Views: []layers.Block{{Name: "x", Family: family, Size: size}}, Formula: energy}, tensor.Float64)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestLangevinTunesItsStepToAnyScale(t *testing.T) {
	for _, sd := range []float64{0.01, 30} {
		draws, m := runChains(t, alone(t, &layers.Real{}, 10, fmt.Sprintf("sum((x / %g)^2, 1) / 2", sd)), 500, 40, true)
		if got := stat.StdDev(draws, nil); math.Abs(got/sd-1) > 0.05 {
			t.Errorf("the draws' deviation is %g, want %g", got, sd)
		}
		if m.Reports()[0] != "acceptance.x" || math.Abs(m.Report(0)-0.574) > 0.06 {
			t.Errorf("deviation %g: %s is %g", sd, m.Reports()[0], m.Report(0))
		}
	}
}

func TestLangevinRejectsNaN(t *testing.T) {
	// The density is 1 − x² on (−1, 1), whose variance is 1/5. Outside, the energy is NaN.
	draws, _ := runChains(t, alone(t, &layers.Real{}, 1, "-log(1 - x^2)"), 5000, 20, true)
	if got := stat.Variance(draws, nil); !(math.Abs(got-0.2) < 0.015) {
		t.Errorf("the variance is %g", got)
	}
}

func TestBlockWithoutASamplerIsRefused(t *testing.T) {
	_, err := samplers.Choose(alone(t, &layers.Poisson{}, 3, "sum(x, 1) + sum(x^2, 1)"), 0)
	if err == nil || !strings.Contains(err.Error(), "`x^2`") {
		t.Errorf("got %v", err)
	}
}

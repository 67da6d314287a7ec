package samplers_test

import (
	"math"
	"strings"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// toy has a view x of three units and one Bernoulli hidden unit, with
//
//	E = −h (w Σx + c) − b Σx + quartic (Σx)⁴ + square Σx².
//
// Its sums are written out here, with no graph.
type toy struct {
	family                   layers.Family
	w, b, c, quartic, square float64
}

var toys = map[string]toy{
	"bernoulli":             {family: &layers.Bernoulli{}, w: 2, b: -1.2, c: -2.5},
	"gaussian":              {family: &layers.Gaussian{}, w: 1, b: -0.3, c: -1},
	"bernoulli, not affine": {family: &layers.Bernoulli{}, w: 2, b: -0.5, c: -2, quartic: 0.02},
	"real":                  {family: &layers.Real{}, w: 1, b: -0.3, c: -1, quartic: 0.01, square: 0.7},
}

func (m toy) energy(t *testing.T) *objectives.Energy {
	t.Helper()
	spec := objectives.Spec{
		Views:      []layers.Block{{Name: "x", Family: m.family, Size: 3}},
		Hidden:     &layers.Block{Family: &layers.Bernoulli{}, Size: 1},
		Parameters: []layers.Declaration{{Name: "p", Shape: []string{"1", "5"}, Values: []float64{m.w, m.c, m.b, m.quartic, m.square}}},
		Formula:    "-h * (column(p, 0) * sum(x, 1) + column(p, 1)) - column(p, 2) * sum(x, 1)",
	}
	if m.quartic > 0 {
		spec.Formula += " + column(p, 3) * sum(x, 1)^4 + column(p, 4) * sum(x * x, 1)"
	}
	e, err := objectives.NewEnergy(spec, tensor.Float64)
	if err != nil {
		t.Fatal(err)
	}
	if err := e.Initialize(random.New(1), nil); err != nil {
		t.Fatal(err)
	}
	return e
}

// sum returns log Z, and the mean and standard deviation of Σx. If first is not NaN, the first unit is held there.
func (m toy) sum(first float64) (logZ, mean, sd float64) {
	values, volume, square := []float64{0, 1}, 1.0, m.square
	if !m.family.Support().Discrete {
		values, volume = nil, 0.25
		for x := -7.0; x <= 7; x += volume {
			values = append(values, x)
		}
	}
	if _, ok := m.family.(*layers.Gaussian); ok {
		volume, square = volume/math.Sqrt(2*math.Pi), 0.5
	}
	firsts := values
	if !math.IsNaN(first) {
		firsts = []float64{first}
	}
	var z, squares float64
	for _, x := range firsts {
		for _, y := range values {
			for _, u := range values {
				s := x + y + u
				mass := (1 + math.Exp(m.w*s+m.c)) * math.Exp(m.b*s-m.quartic*s*s*s*s-square*(x*x+y*y+u*u))
				z, mean, squares = z+mass, mean+mass*s, squares+mass*s*s
			}
		}
	}
	return math.Log(z * volume * volume * volume), mean / z, math.Sqrt(squares/z - mean*mean/z/z)
}

func (m toy) assertDraws(t *testing.T, draws *tensor.Dense, first float64) {
	t.Helper()
	_, mean, sd := m.sum(first)
	x := dense.FromTensor(draws)
	n, average, squares := float64(x.Rows), 0.0, 0.0
	for i := range x.Rows {
		s := x.At(i, 0) + x.At(i, 1) + x.At(i, 2)
		average, squares = average+s/n, squares+(s-mean)*(s-mean)/n
	}
	if allowed := 4.5 * sd / math.Sqrt(n); !(math.Abs(average-mean) < allowed && math.Abs(math.Sqrt(squares)-sd) < allowed) {
		t.Errorf("Σx has the mean %.4f and sd %.4f, and enumeration gives %.4f and %.4f", average, math.Sqrt(squares), mean, sd)
	}
}

func lastOf(t *testing.T, c *samplers.Chain, x *gorgonia.Node, runs int) (*tensor.Dense, *layers.Machine) {
	t.Helper()
	m, err := c.Compile(graph.Fast, x)
	for stream := random.New(3); runs > 0 && err == nil; runs-- {
		err = m.Run(stream)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m.Value(x), m
}

// midway has x at 0, and h at one half.
func midway(c *samplers.Chain) objectives.State {
	return c.Field.Observe(c.Input("origin", 1, 3), c.Scalar(0.5))
}

var toyMeans = []*tensor.Dense{dense.Of(1, 3, []float64{0.3, 0.5, 0.6}).Tensor()}

func TestAISFindsLogZAndEndsInTheModel(t *testing.T) {
	for name, m := range toys {
		t.Run(name, func(t *testing.T) {
			got, err := samplers.AIS{Chains: 1500, Steps: 40, Settle: 20}.Run(t.Context(), m.energy(t), nil, toyMeans, random.New(2))
			if err != nil {
				t.Fatal(err)
			}
			want, _, _ := m.sum(math.NaN())
			if width := got.High - got.Low; math.Abs(got.LogZ-want) > width || width > 0.06 || got.Effective < 1000 {
				t.Errorf("log Z is %.4f, and AIS gives %.4f (%.4f to %.4f) from %.0f chains", want, got.LogZ, got.Low, got.High, got.Effective)
			}
			m.assertDraws(t, got.Views[0], math.NaN())
		})
	}
}

func TestAISAddsRoundsUntilItsIntervalIsNarrow(t *testing.T) {
	m := toys["bernoulli"]
	want, _, _ := m.sum(math.NaN())
	for _, rounds := range []int{2, 1000} {
		got, err := samplers.AIS{Chains: 20, Steps: 10, Within: 0.02, Rounds: rounds}.Run(t.Context(), m.energy(t), nil, toyMeans, random.New(2))
		if err != nil {
			t.Fatal(err)
		}
		narrow := max(got.High-got.LogZ, got.LogZ-got.Low) <= 0.02
		if narrow == (got.Chains == 20*rounds) || narrow != (rounds > 2) || narrow && math.Abs(got.LogZ-want) > 0.04 {
			t.Errorf("log Z is %.4f, and up to %d rounds give %.4f (%.4f to %.4f) from %d chains", want, rounds, got.LogZ, got.Low, got.High, got.Chains)
		}
	}
}

func TestAISSaysWhenChainsRunAway(t *testing.T) {
	e := toy{family: &layers.Real{}, w: 1, quartic: 1e-300, square: -1}.energy(t)
	got, err := samplers.AIS{Chains: 8, Steps: 3000}.Run(t.Context(), e, nil, toyMeans, random.New(2))
	if err == nil && got.Effective > 1.5 || err != nil && !strings.Contains(err.Error(), "normalisable") {
		t.Errorf("a model without tails gave %+v, %v", got, err)
	}
}

func TestTemperingDrawsFromTheModel(t *testing.T) {
	for name, m := range toys {
		t.Run(name, func(t *testing.T) {
			c := samplers.NewChain(layers.NewCircuit(tensor.Float64, nil), m.energy(t), nil)
			draws, _ := lastOf(t, c, c.Temper("ladder", 1500, 2+len(name)%3, midway(c))[0][0], 30)
			m.assertDraws(t, draws, math.NaN())
		})
	}
}

func TestTemperingCrossesModesThatGibbsCannot(t *testing.T) {
	// All the units are off or all on, and on is the likelier. Chains start with all off.
	m := toy{family: &layers.Spin{}, w: 8, b: -4, c: 1}
	c := samplers.NewChain(layers.NewCircuit(tensor.Float64, nil), m.energy(t), nil)
	plain := c.Sweep(c.RecallState("plain", 500, c.Field.Observe(c.Broadcast(c.Scalar(-1), c.Input("shape", 500, 3)))))
	c.RememberState("plain", plain)
	on := func(s objectives.State) *gorgonia.Node { return c.Mean(c.Less(c.Scalar(0), s[0][0]), graph.All) }
	shares, machine := lastOf(t, c, c.Concat(1, on(plain), on(c.Temper("ladder", 500, 8, midway(c)))), 150)
	stuck, tempered, want := shares.Float64s()[0], shares.Float64s()[1], 1/(1+math.Exp(-1))
	if stuck > 0.3 || math.Abs(tempered-want) > 0.08 {
		t.Errorf("the upper mode has %.3f of the mass; Gibbs gives it %.3f, and tempering %.3f", want, stuck, tempered)
	}
	if machine.Reports()[0] != "exchange" || machine.Report(0) < 0.2 {
		t.Errorf("%v is %v", machine.Reports(), machine.Report(0))
	}
}

func TestClampedChainsDrawFromTheConditional(t *testing.T) {
	const rows = 3000
	for name, m := range toys {
		t.Run(name, func(t *testing.T) {
			given := dense.New(dense.Float64, rows, 3)
			for i := range rows {
				given.SetRow(i, []float64{1, math.NaN(), math.NaN()})
			}
			c := samplers.NewChain(layers.NewCircuit(tensor.Float64, nil), m.energy(t), nil)
			clamped := c.Clamp(c.Constant("given", given.Tensor()))
			x := clamped.Sweep(clamped.Fill(c.Recall("x", rows, 3, 0.4)))[0][0]
			c.Remember("x", x)
			draws, _ := lastOf(t, c, x, 60)
			m.assertDraws(t, draws, 1)
		})
	}
}

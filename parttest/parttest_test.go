package parttest_test

import (
	"errors"
	"strings"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/parttest"
	"github.com/harmonium/harmonium/samplers"
)

func TestEveryRegisteredPartPasses(t *testing.T) {
	results := parttest.All()
	if want := len(layers.Families.Names()) + len(objectives.Penalties.Names()) + len(samplers.Samplers.Names()); len(results) != want {
		t.Errorf("%d results for %d parts", len(results), want)
	}
	for _, result := range results {
		if result.Err != nil {
			t.Errorf("%s %s: %v", result.Kind, result.Name, result.Err)
		}
	}
}

func TestFamiliesWithOptionsPass(t *testing.T) {
	for _, f := range []layers.Family{
		&layers.Binomial{Trials: 1},
		&layers.Binomial{Trials: 255},
		&layers.Categorical{Classes: 5},
		&layers.Finite{Values: []float64{2, -1, 0.5, 0}, Base: "-abs(x) - lgamma(x + 2)"},
	} {
		if err := parttest.Family(f); err != nil {
			t.Errorf("%+v: %v", f, err)
		}
	}
}

type wrongMean struct{ layers.Spin }

func (*wrongMean) Mean(b *graph.Builder, eta layers.Stats) layers.Stats {
	return layers.Stats{b.Sigmoid(eta[0])}
}

type wrongBase struct{ layers.Gaussian }

func (*wrongBase) LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return b.Scale(b.Square(x), -0.5)
}

type wrongDraw struct{ layers.Gaussian }

func (*wrongDraw) Sample(c *layers.Circuit, eta layers.Stats) *gorgonia.Node {
	return c.Add(eta[0], c.Scale(c.Normal(eta[0]), 1.2))
}

// trustingGibbs takes every energy to be affine.
type trustingGibbs struct{ samplers.Gibbs }

func (*trustingGibbs) Accepts(e *objectives.Energy, k int) error {
	if e.Blocks()[k].Conditional() == nil {
		return errors.New("no conditional")
	}
	return nil
}

// timidMap shrinks a group by half of what it should.
type timidMap struct{ objectives.Groups }

func (p *timidMap) ProximalMap() objectives.ProximalMap {
	exact := p.Groups.ProximalMap()
	return func(x []float64, step float64) float64 { return exact(x, step/2) }
}

func TestWrongPartsFail(t *testing.T) {
	for want, err := range map[string]error{
		"has the mean":         parttest.Family(&wrongMean{}),
		"the log-partition is": parttest.Family(&wrongBase{}),
		"the share below":      parttest.Family(&wrongDraw{}),
		"is better":            parttest.Penalty(&timidMap{}),
		"at 0":                 parttest.Penalty(&objectives.FormulaPenalty{Text: "sqrt(sum(W^2))"}),
		"of [W]:":              parttest.Penalty(&objectives.FormulaPenalty{Text: "sum(W * stop(W))"}),
		"averages":             parttest.Sampler(&trustingGibbs{}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

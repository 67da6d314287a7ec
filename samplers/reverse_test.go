package samplers_test

import (
	"math"
	"math/bits"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

func (m toy) reverse(t *testing.T, steps, chains int, row ...float64) []float64 {
	t.Helper()
	from := dense.New(dense.Float64, chains, len(row))
	from.Tile(dense.Of(1, len(row), row))
	logZ, err := samplers.AIS{Steps: steps}.Reverse(t.Context(), m.energy(t), nil, toyMeans, []*tensor.Dense{from.Tensor()}, random.New(2))
	if err != nil {
		t.Fatal(err)
	}
	return logZ
}

func TestReverseAISFindsLogZ(t *testing.T) {
	for name, m := range toys {
		want, _, _ := m.sum(math.NaN())
		if got := stat.Mean(m.reverse(t, 200, 200, 1, 0, 1), nil); math.Abs(got-want) > 0.03 {
			t.Errorf("%s: log Z is %.4f, and reverse AIS gives %.4f", name, want, got)
		}
	}
}

// However few the steps, a reverse chain gives an unbiased estimate of the chance that a forward one ends at its row
// (Burda et al., section 3). With so few, that chance is far from the model's own.
func TestReverseAISGivesTheChanceOfEndingAtARow(t *testing.T) {
	const steps, chains, states = 2, 10000, 8
	m := toy{family: &layers.Bernoulli{}, w: 5, b: -2.5, c: -6}
	forward, err := samplers.AIS{Chains: chains, Steps: steps}.Run(t.Context(), m.energy(t), nil, toyMeans, random.New(1))
	if err != nil {
		t.Fatal(err)
	}
	ends, shares := dense.FromTensor(forward.Views[0]), [states]float64{}
	for i := range chains {
		shares[int(ends.At(i, 0)+2*ends.At(i, 1)+4*ends.At(i, 2))] += 1.0 / chains
	}
	logZ, _, _ := m.sum(math.NaN())
	const tolerance = 0.015
	furthest := 0.0
	for state, share := range shares {
		on, chance := float64(bits.OnesCount(uint(state))), 0.0
		mass := (1 + math.Exp(m.w*on+m.c)) * math.Exp(m.b*on)
		for _, own := range m.reverse(t, steps, chains, float64(state&1), float64(state>>1&1), float64(state>>2)) {
			chance += mass / math.Exp(own) / chains
		}
		if math.Abs(chance-share) > tolerance {
			t.Errorf("%.4f of the chains end at %03b, and reverse AIS gives it %.4f", share, state, chance)
		}
		furthest = max(furthest, math.Abs(share-mass/math.Exp(logZ)))
	}
	if furthest < 4*tolerance {
		t.Errorf("the chains end within %.3f of the model, so this shows nothing", furthest)
	}
}

func TestReverseAISRefusesRowsThatDoNotFit(t *testing.T) {
	for _, from := range [][]*tensor.Dense{nil, {dense.New(dense.Float64, 4, 2).Tensor()}} {
		if _, err := (samplers.AIS{Steps: 5}).Reverse(t.Context(), toys["bernoulli"].energy(t), nil, toyMeans, from, random.New(1)); !fault.IsInput(err) {
			t.Errorf("the rows %v gave %v", from, err)
		}
	}
}

package samplers_test

import (
	"math"
	"testing"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestATrajectoryFollowsLogZ(t *testing.T) {
	for name, m := range toys {
		t.Run(name, func(t *testing.T) {
			stream, end := random.New(1), m.w
			m.w = 0
			path := must(samplers.NewTrajectory(m.energy(t), nil, 2000, 3, new(layers.Memory)))
			must(0, path.Start(t.Context(), m.energy(t), []*tensor.Dense{dense.Of(2, 3, []float64{0, 0, 0, 1, 1, 1}).Tensor()}, stream))
			for _, share := range []float64{0.02, 0.3, 1} { // by the weights alone, by one link, and by several
				m.w = share * end
				want, _, _ := m.sum(math.NaN())
				if got := must(path.LogPartition(m.energy(t), stream)); math.Abs(got-want) > 0.08 {
					t.Errorf("at w = %g, log Z is %.3f, and enumeration gives %.3f", m.w, got, want)
				}
			}
		})
	}
}

// With w = 12 a chain at (0, 0, 0) or (1, 1, 1) all but never leaves, so only exchanges can give the two their shares.
func TestOffersGiveStuckChainsTheRightShareOfEachMode(t *testing.T) {
	at := func(w, tilt float64) toy { return toy{family: &layers.Bernoulli{}, w: w, b: tilt - w/2, c: -1.5 * w} }
	stream, e := random.New(2), at(0, 0).energy(t)
	path := must(samplers.NewTrajectory(e, nil, 20000, 2, new(layers.Memory)))
	must(0, path.Start(t.Context(), e, []*tensor.Dense{dense.Of(1, 3, []float64{0.5, 0.5, 0.5}).Tensor()}, stream))
	must(path.Advance(at(12, 0).energy(t), stream))
	now, chains := at(12, -0.4), dense.New(dense.Float64, 1000, 3).Tensor()
	for range 20 {
		must(path.Offer(now.energy(t), []*tensor.Dense{chains}, stream))
	}
	now.assertDraws(t, chains, math.NaN())
}

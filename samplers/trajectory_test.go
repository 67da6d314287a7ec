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

// The reservoir starts with next to none of (1, 1, 1), which then becomes by far the heavier mode, and is brought down again.
func TestAnAuditFindsAMissedModeAndFollowsItsFall(t *testing.T) {
	at := func(tilt float64) toy { return toy{family: &layers.Bernoulli{}, w: 20, b: tilt - 10, c: -30} }
	stream, like := random.New(3), []*tensor.Dense{dense.Of(1, 3, []float64{0.5, 0.5, 0.5}).Tensor()}
	path := must(samplers.NewTrajectory(at(-4).energy(t), nil, 2000, 2, new(layers.Memory)))
	must(0, path.Start(t.Context(), at(-4).energy(t), like, stream))
	logZError := func(tilt float64) float64 {
		want, _, _ := at(tilt).sum(math.NaN())
		return must(path.LogPartition(at(tilt).energy(t), stream)) - want
	}
	must(path.Advance(at(2.5).energy(t), stream))
	if missed := logZError(2.5); missed > -5 {
		t.Fatalf("the mode was to be missed, but log Z is out by only %.2f", missed)
	}
	must(0, path.Audit(t.Context(), at(2.5).energy(t), like, stream))
	for _, tilt := range []float64{2.5, 2, 1.5, 1, 0.5, 0, -0.5, -1} {
		must(path.Advance(at(tilt).energy(t), stream))
		if miss := logZError(tilt); math.Abs(miss) > 0.4 {
			t.Errorf("at a tilt of %g, log Z is out by %.2f", tilt, miss)
		}
	}
}

// No sample is in (1, 1, 1) when that mode comes to hold its share. A repeated row must count once, and a mean not at all.
func TestAHopGivesAMissedModeOfTheDataItsShare(t *testing.T) {
	at := func(tilt float64) toy { return toy{family: &layers.Bernoulli{}, w: 30, b: tilt - 15, c: -45} }
	stream, now := random.New(4), at(-0.2)
	path := must(samplers.NewTrajectory(now.energy(t), nil, 20000, 2, new(layers.Memory)))
	must(0, path.Start(t.Context(), at(-6).energy(t), []*tensor.Dense{dense.Of(1, 3, []float64{0.5, 0.5, 0.5}).Tensor()}, stream))
	must(path.Advance(now.energy(t), stream))
	rows := dense.Of(4, 3, []float64{1, 1, 1, 0, 0, 0, 1, 1, 1, 1, 1, 0.99})
	must(0, path.Hop(now.energy(t), []*tensor.Dense{rows.Tensor()}, stream))
	chains := dense.New(dense.Float64, 2000, 3).Tensor()
	must(path.Offer(now.energy(t), []*tensor.Dense{chains}, stream))
	now.assertDraws(t, chains, math.NaN())
}

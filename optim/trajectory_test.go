package optim_test

import (
	"math"
	"testing"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// No sweep crosses between (0, 0, 0) and (1, 1, 1). The second is all but empty until the tilt goes to 0, which makes the two
// as likely, and the run ends before the next audit could find it.
func TestTrajectoryTemperingReachesEveryClusterOfTheData(t *testing.T) {
	e, err := objectives.NewEnergy(objectives.Spec{
		Views:      []layers.Block{{Name: "x", Family: &layers.Bernoulli{}, Size: 3}},
		Hidden:     &layers.Block{Family: &layers.Bernoulli{}, Size: 1},
		Parameters: []layers.Declaration{{Name: "tilt", Shape: []string{"1", "1"}, Values: []float64{-6}}},
		Formula:    "-h * (30 * sum(x, 1) - 45) - (tilt - 15) * sum(x, 1)",
	}, tensor.Float64)
	must(t, err)
	stream, solver := random.New(1), &optim.TrajectoryTempering{K: 1, Reservoir: 2000, Renew: 10}
	must(t, e.Initialize(stream, nil))
	trainer, err := optim.NewTrainer(optim.Problem{Energy: e, Solver: solver, Optimizer: optim.NewAdam(0), Batch: 2})
	must(t, err)
	batch, err := trainer.Batch(2)
	must(t, err)
	copy(batch.Views[0].Float64s(), []float64{0, 0, 0, 1, 1, 1})
	onesAfter := func(steps int) float64 {
		for range steps {
			must(t, batch.Step(0, stream))
		}
		return dense.FromTensor(trainer.Memory().Cell("trajectory.reservoir.x").Tensor()).Statistics().Means[0]
	}
	if ones := onesAfter(4); ones > 0.01 {
		t.Fatalf("the second mode starts with %g of the samples", ones)
	}
	e.Parameter("tilt").Tensor().Float64s()[0] = 0
	if ones := onesAfter(20); math.Abs(ones-0.5) > 0.05 {
		t.Errorf("the second mode has %g of the samples, want half", ones)
	}
}

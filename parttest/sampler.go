package parttest

import (
	"context"
	"errors"
	"fmt"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/enumerate"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// trial is a tiny model: a view x of two units, and two Bernoulli hidden units.
type trial struct {
	family layers.Family
	extra  string // a term beside the pairwise ones
}

var trials = []trial{
	{&layers.Bernoulli{}, ""},
	{&layers.Categorical{}, ""},
	{&layers.Binomial{Trials: 3}, ""},
	{&layers.Poisson{}, ""},
	{&layers.Gaussian{}, ""},
	{&layers.GaussianVariance{}, " + sum(0.4 * stat(x, 2) * h, 1)"},
	{&layers.Bernoulli{}, " + 1.5 * (sum(x, 1) - 1)^2"},
	{&layers.Categorical{}, " + 8 * sum(x * b, 1)^2"},
	{&layers.Spin{}, " + sin(2 * sum(x * b, 1) + sum(x, 1))"},
	{&layers.Finite{Values: []float64{-1, 0, 2}, Base: "-abs(x)"}, " + 0.3 * sum(x, 1)^2"},
	{&layers.Real{}, " + sum(0.25 * x^4, 1) + 0.5 * sum(x, 1)^2"},
	{&layers.TruncatedGaussian{}, " + log(1 + sum(x, 1)^2)"},
}

// Sampler runs a sampler on those of several tiny models that it accepts, which must be at least one, and compares
// the chains' first and second moments with sums over every state, or over a grid.
func Sampler(s samplers.Sampler) error {
	accepted := false
	for _, t := range trials {
		e, err := t.energy()
		if err != nil {
			return err
		}
		if s.Accepts(e, 0) != nil {
			continue
		}
		accepted = true
		if err := checkChain(e, s); err != nil {
			return fmt.Errorf("on %T units with E = %s: %w", t.family, e.Spec().Formula, err)
		}
	}
	if !accepted {
		return errors.New("it accepts none of the trial models")
	}
	return nil
}

func (t trial) energy() (*objectives.Energy, error) {
	e, err := objectives.NewEnergy(objectives.Spec{
		Views:  []layers.Block{{Name: "x", Family: t.family, Size: 2}},
		Hidden: &layers.Block{Family: &layers.Bernoulli{}, Size: 2},
		Parameters: []layers.Declaration{
			{Name: "W", Shape: []string{"x", "hidden"}, Values: []float64{0.8, -0.6, -0.7, 0.5}},
			{Name: "b", Shape: []string{"1", "x"}, Values: []float64{-0.4, 0.3}},
		},
		Formula: "-sum((x @ W - 0.2) * h, 1) - sum(b * x, 1)" + t.extra,
	}, tensor.Float64)
	if err != nil {
		return nil, err
	}
	return e, e.Initialize(random.New(0), nil)
}

func checkChain(e *objectives.Energy, s samplers.Sampler) error {
	trial := enumerate.Trial{Energy: e, Samplers: []samplers.Sampler{s}, Chains: 4000, Sweeps: 20}
	outcome, err := trial.Run(context.Background())
	if err == nil && !outcome.Agrees() {
		err = fmt.Errorf("a moment averages %.4f over the chains, but should be %.4f, which is %.1f standard errors away",
			outcome.Average, outcome.Want, outcome.Errors)
	}
	return err
}

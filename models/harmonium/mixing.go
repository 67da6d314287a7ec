package harmonium

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

const (
	// Chains are stuck if so many of them, after so many sweeps, still have this correlation with the rows that they began at.
	// On the eight density benchmarks that were tried, it is either under 0.05 or over 0.3.
	mixingChains, mixingSweeps, stuckCorrelation = 200, 300, 0.15
	// They then restart from the data with this chance. That biases the modes' shares, so trajectory tempering begins this
	// early, to put them right. If that would leave it fewer than stuckTempered steps, it begins sooner still, up to a limit.
	stuckRestart, stuckStart, stuckTempered, earliestStart = 0.05, 0.8, 2000, 0.4
)

// unstick has the chains of o restart if those of a trial of brief are stuck, and reports whether it did.
func (o *Options) unstick(try tryFunc, brief *Options, steps int) (bool, error) {
	tt, ok := o.Solver.Part.(*optim.TrajectoryTempering)
	if !ok || tt.Restart > 0 || o.LabelView != "" || len(o.Latent) > 0 {
		return false, nil
	}
	outcomes, err := try(models.Trial{Options: brief, Judge: func(ctx context.Context, fitted models.Model, held *dataset.Data, _ models.Progress) (models.Outcome, error) {
		r, err := fitted.(*Model).autocorrelation(ctx, held)
		return models.Outcome{Low: r, High: r}, err
	}})
	if err != nil || !(outcomes[0].Low > stuckCorrelation) {
		return false, err
	}
	restarting := *tt
	soon := max(setting.TwoDigits(1-stuckTempered/float64(steps)), earliestStart)
	restarting.Restart, restarting.Start = stuckRestart, min(tt.Start, stuckStart, soon)
	o.Solver.Part = &restarting
	return true, nil
}

// autocorrelation runs chains from some rows, and returns the covariance of their ends with their starts, as a share of
// the starts' variance. Chains that mix give 0. It is NaN if every row has a missing cell.
func (m *Model) autocorrelation(ctx context.Context, data *dataset.Data) (float64, error) {
	rows, err := m.matrices(data, "")
	if err != nil {
		return 0, err
	}
	stream := random.New(0)
	starts := wholeRows(rows, mixingChains, stream)
	if starts == nil {
		return math.NaN(), nil
	}
	c := samplers.NewChain(layers.NewCircuit(m.energy.Dtype(), new(layers.Memory)), m.energy, m.samplers)
	var from, to []*gorgonia.Node
	for _, x := range starts {
		from = append(from, c.Shared("start", x))
	}
	for _, x := range c.Sweeps(c.Field.Observe(from...), mixingSweeps)[:len(from)] {
		to = append(to, x[0])
	}
	machine, err := c.Compile(graph.Fast, to...)
	if err != nil {
		return 0, err
	}
	if err := machine.RunContext(ctx, stream); err != nil {
		return 0, err
	}
	var covariance, variance float64
	for k, start := range starts {
		before, after := dense.FromTensor(start), dense.FromTensor(machine.Value(to[k])).As(dense.Float64)
		centered := before.Centered(before.Statistics().Means).F64
		covariance, variance = covariance+floats.Dot(centered, after.F64), variance+floats.Dot(centered, centered)
	}
	return covariance / variance, nil
}

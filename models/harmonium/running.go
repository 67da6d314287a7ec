package harmonium

import (
	"context"
	"fmt"

	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

const (
	// The monitor finds log Z exactly if that takes a sum over at most this many states.
	summedStates = 1 << 16
	// Otherwise it follows the model with this many samples, which make this many sweeps at each link.
	followerSamples, followerSweeps = 500, 5
)

// runningPartition finds the log Z of a model in training, cheaply.
type runningPartition struct {
	trainer *trainer
	model   *Model
	cost    float64 // of a call of log, in sweeps of one row

	exact *objectives.Partition // nil if log Z is estimated
	// The estimate is the solver's, if that keeps a trajectory and has started it. It is advanced in a copy, so that
	// training takes the same course without a monitor. Until then the follower serves.
	follower, copied *samplers.Trajectory
}

func (t *trainer) newRunningPartition(m *Model) (z *runningPartition, err error) {
	z = &runningPartition{trainer: t, model: m, cost: followerSamples * (followerSweeps + 2*gradientCost)}
	if exact, inexact := objectives.NewPartition(m.energy); inexact == nil && exact.States() <= summedStates {
		z.exact, z.cost = exact, exact.States()
		return z, nil
	}
	if solver := t.steps.Trajectory(); solver != nil {
		if z.copied, err = samplers.NewTrajectory(m.energy, m.samplers, solver.Samples(), followerSweeps, new(layers.Memory)); err != nil {
			return nil, err
		}
	}
	z.follower, err = samplers.NewTrajectory(m.energy, m.samplers, followerSamples, followerSweeps, &t.follower)
	return z, err
}

func (z *runningPartition) log() (float64, error) {
	if z.exact != nil {
		return z.exact.Log(context.Background())
	}
	m, solver, stream := z.model, z.trainer.steps.Trajectory(), z.trainer.stream.Fork(fmt.Sprint("monitor ", z.trainer.LastStep))
	if err := m.needNormalizable("it has no likelihood"); err != nil {
		return 0, err
	}
	path := z.follower
	if solver != nil && solver.Started() {
		path = z.copied
		path.CopyFrom(solver)
	}
	if !path.Started() {
		if err := path.Start(context.Background(), m.energy, m.joint().MeanRows(), stream); err != nil {
			return 0, err
		}
	}
	return path.LogPartition(m.energy, stream)
}

// Package stepper is what every kind that trains by an optim.Descent does for the loop of package models: it feeds the
// batches, keeps the figures that steps report, saves the state and notices divergence.
package stepper

import (
	"context"
	"strings"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// By default, training lasts for at least this many steps, and this many epochs.
const leastSteps, leastEpochs = 2000, 20

// UsualEpochs returns the default length of training.
func UsualEpochs(stepsPerEpoch int) int {
	return max(leastEpochs, (leastSteps+stepsPerEpoch-1)/stepsPerEpoch)
}

// Setup is what a Stepper works on.
type Setup struct {
	Descent    *optim.Descent
	Optimizer  registry.Choice[optim.Optimizer]
	Parameters []*graph.Parameter // fixed ones too
	Data       []*dense.Matrix    // for each input of a step
	Batch      int                // the rows in a full one
	Stream     *random.Stream
	Minimised  string // what messages call the formula, such as "energy"
}

// Stepper has the methods Step, Store and Restore of a models.Trainer, and those that the loop's guard asks for.
type Stepper struct {
	Full     *optim.Batch    // the step for a full batch
	LastStep int             // counted from 0
	Figures  []models.Figure // the means of the steps' reports over the last epoch

	setup     Setup
	inputs    map[*optim.Batch][]*dense.Matrix
	required  int       // the cells that every checkpoint has; a short batch may add others
	reports   []float64 // summed over this epoch
	restarted bool      // the optimiser did so at a checkpoint, since it cannot save its state
	divergence
}

// New returns a Stepper at the parameters' starting values.
func New(setup Setup) *Stepper {
	s := &Stepper{setup: setup, inputs: map[*optim.Batch][]*dense.Matrix{}}
	s.Full, _ = setup.Descent.Batch(setup.Batch) // The Descent began by making it.
	s.required = len(s.cells())
	for _, name := range s.Full.Machine().Reports() {
		s.Figures, s.reports = append(s.Figures, models.Figure{Name: name}), append(s.reports, 0)
	}
	s.setLimits()
	return s
}

// Blame puts an error of optim's under its section of the config.
func Blame(err error) error {
	switch key := fault.Key(err); {
	case key == "":
		return err
	case strings.HasPrefix(key, "solver"), strings.HasPrefix(key, "optimizer"):
		return fault.At("train", err)
	}
	return fault.At("model", err)
}

// Step implements models.Trainer.
func (s *Stepper) Step(ctx context.Context, batch models.Batch) error {
	step, err := s.setup.Descent.Batch(len(batch.Rows))
	if err != nil {
		return Blame(err)
	}
	if s.inputs[step] == nil {
		for _, view := range step.Views {
			s.inputs[step] = append(s.inputs[step], dense.FromTensor(view))
		}
	}
	for k, input := range s.inputs[step] {
		input.Gather(s.setup.Data[k], batch.Rows)
	}
	s.last, s.stepped, s.LastStep = step, true, batch.Step
	if err := step.StepContext(ctx, batch.Progress, s.setup.Stream); err != nil {
		return err
	}
	for i := range s.reports {
		s.reports[i] += step.Machine().Report(i)
	}
	return s.quickCheck()
}

// CloseEpoch renews the Figures, and returns a copy of them.
func (s *Stepper) CloseEpoch() (figures []models.Figure) {
	steps := (s.setup.Data[0].Rows + s.setup.Batch - 1) / s.setup.Batch
	for i, sum := range s.reports {
		s.Figures[i].Value, s.reports[i] = sum/float64(steps), 0
	}
	return append(figures, s.Figures...)
}

func matrix(p *graph.Parameter) *dense.Matrix { return dense.FromTensor(p.Tensor()) }

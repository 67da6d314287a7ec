package optim

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/registry"
	"github.com/harmonium/harmonium/samplers"
)

// Solvers holds the ways of training an energy that train.solver can name.
var Solvers = registry.New[Solver]("solver")

// Solver is a way to train an energy. It has no state but what it keeps by Step.Recall and Step.Remember, which
// checkpoints then hold.
type Solver interface {
	// Loss returns a 1×1 node whose gradient in the parameters is that of the data term, averaged over the batch.
	// Its value need not mean anything. data has the views, and no hidden block. Loss is called once for each size
	// of batch, the full one first.
	Loss(s *Step, data objectives.State) (*gorgonia.Node, error)
}

// Step is one step of training under construction.
type Step struct {
	*samplers.Chain
	Batch int // rows in a full batch, of which this step's data may have fewer

	trainer *Trainer
	inputs  *[]*gorgonia.Node // of each view, with NaN in the missing cells; a pointer keeps a Step comparable
	pace    *gorgonia.Node    // a factor of every rate, if the solver sets one
}

func (s *Step) hasGaps(view int) bool { return slices.Contains(s.trainer.problem.Incomplete, view) }

// RecallState is Chain.RecallState, which it refuses to a model with given blocks.
func (s *Step) RecallState(name string, rows int, start objectives.State) objectives.State {
	s.needOneDistribution()
	return s.Chain.RecallState(name, rows, start)
}

// needOneDistribution fails the circuit if some block is given, since chains that outlast a step belong to no row.
func (s *Step) needOneDistribution() {
	e := s.Field.Model()
	if given := e.Having(layers.Given); given != nil {
		s.Fail(fault.Inputf("persistent chains belong to no row, but the model has another distribution for each value of %s; "+
			"use {type: cd, k: 10}, whose chains start from the rows", e.Views()[given[0]].Name))
	}
}

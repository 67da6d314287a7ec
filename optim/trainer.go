package optim

import (
	"cmp"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/registry"
	"github.com/harmonium/harmonium/samplers"
)

// Problem is an energy and how to train it. An error about a field is blamed on its name in lower case.
type Problem struct {
	Energy      *objectives.Energy
	Solver      Solver
	Optimizer   Optimizer
	Penalties   []objectives.Term
	Constraints []Constraint       // they hold from the start, and after each step
	Samplers    []samplers.Sampler // for each block; see samplers.NewChain
	Batch       int                // rows in a full batch
	Engine      graph.Engine

	// Average, if it is not 0, has a running mean of the parameters kept, over about that share of the steps so far.
	Average float64

	// Infer, if set, turns the inputs, in which NaN marks a missing cell, into the data that the solver sees.
	Infer func(s *Step, views []*gorgonia.Node) (objectives.State, error)
	// Incomplete lists the observed views that have such cells, for the solvers that must tell them from inferred ones.
	Incomplete []int
}

// Trainer is the Descent of a Problem.
type Trainer struct {
	Descent
	problem    Problem
	mean       *objectives.Energy   // see Energy
	trajectory *samplers.Trajectory // the solver's, if it keeps one
}

// NewTrainer compiles the step for a full batch.
func NewTrainer(p Problem) (*Trainer, error) {
	if p.Energy == nil || p.Solver == nil || p.Optimizer == nil || p.Batch < 1 {
		return nil, fault.Inputf("optim: a Problem needs an energy, a solver, an optimiser and a batch of at least one row")
	}
	if err := registry.Validate(p.Solver); err != nil {
		return nil, fault.At("solver", err)
	}
	t := &Trainer{problem: p}
	return t, t.start(Task{
		Dtype: p.Energy.Dtype(), Parameters: p.Energy.Trainable(), Loss: t.objective, Optimizer: p.Optimizer,
		Penalties: p.Penalties, Constraints: p.Constraints, Batch: p.Batch, Engine: p.Engine, Average: p.Average,
	})
}

// objective has the solver build the loss of a batch.
func (t *Trainer) objective(c *layers.Circuit, rows int) (_ Objective, err error) {
	p := t.problem
	s := &Step{Chain: samplers.NewChain(c, p.Energy, p.Samplers), Batch: p.Batch, trainer: t}
	s.Tune = true

	inputs := s.Field.Inputs("data", rows)
	if err := c.Err(); err != nil {
		return Objective{}, err
	}
	s.inputs = &inputs
	data := s.Field.Observe(inputs...)
	if p.Infer != nil {
		if data, err = p.Infer(s, inputs); err != nil {
			return Objective{}, err
		}
	}
	field := s.Field // The solver may leave a tempered one in its place.
	loss, err := p.Solver.Loss(s, data)
	if err = cmp.Or(err, c.Err()); err != nil {
		return Objective{}, fault.At("solver", err)
	}
	return Objective{Inputs: inputs, Loss: loss, Watch: watchOver(c.Builder, field, data, loss), Scope: field.PenaltyScope(data), Pace: s.pace}, nil
}

// Energy returns the model that training has come to: the Problem's own, or under Average one copy of it, into
// which each call loads the parameters' means.
func (t *Trainer) Energy() *objectives.Energy {
	e := t.problem.Energy
	if t.problem.Average == 0 {
		return e
	}
	if t.mean == nil {
		t.mean = e.Copy(e.Dtype())
	}
	t.CopyResult(t.mean.Trainable())
	return t.mean
}

// Trajectory returns the solver's own record of log Z, or nil if it keeps none.
func (t *Trainer) Trajectory() *samplers.Trajectory { return t.trajectory }

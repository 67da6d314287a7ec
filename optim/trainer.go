package optim

import (
	"cmp"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
	"github.com/harmonium/harmonium/samplers"
)

// Problem is an energy and how to train it. An error about a field is blamed on its name in lower case.
type Problem struct {
	Energy    *objectives.Energy
	Solver    Solver
	Optimizer Optimizer
	Penalties []objectives.Term
	Samplers  []samplers.Sampler // for each block; see samplers.NewChain
	Batch     int                // rows in a full batch
	Engine    graph.Engine

	// Average, if it is not 0, has a running mean of the parameters kept, over about that share of the steps so far.
	Average float64

	// Infer, if set, turns the inputs, in which NaN marks a missing cell, into the data that the solver sees.
	Infer func(s *Step, views []*gorgonia.Node) (objectives.State, error)
}

// Trainer builds and runs the steps of a Problem. Its caller chooses the rows and owns the loop.
type Trainer struct {
	problem Problem
	memory  layers.Memory
	batches map[int]*Batch
	mean    *objectives.Energy // see Energy

	progress   float64              // of the step under way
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
	t := &Trainer{problem: p, batches: map[int]*Batch{}}
	_, err := t.Batch(p.Batch)
	return t, err
}

// Memory returns all of t's state but the parameters: chains, step sizes and, for a Rule, the optimiser's.
func (t *Trainer) Memory() *layers.Memory { return &t.memory }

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
	hasSteps, latest := dense.FromTensor(t.memory.Cell(averageCount).Tensor()).At(0, 0) > 0, e.Trainable()
	for i, p := range t.mean.Trainable() {
		from := latest[i]
		if hasSteps {
			from = t.memory.Cell(averagePrefix + p.Name())
		}
		dense.FromTensor(p.Tensor()).CopyFrom(dense.FromTensor(from.Tensor()))
	}
	return t.mean
}

// Trajectory returns the solver's own record of log Z, or nil if it keeps none.
func (t *Trainer) Trajectory() *samplers.Trajectory { return t.trajectory }

// Batch is the step for one number of rows.
type Batch struct {
	// Views is where the caller puts the data before each Step.
	Views []*tensor.Dense

	trainer *Trainer
	descent *descent
	watch   *dense.Matrix
}

// Batch returns the step for a number of rows, compiling it on first use. All sizes share t's state.
func (t *Trainer) Batch(rows int) (_ *Batch, err error) {
	defer memory.Recover(&err)
	if b := t.batches[rows]; b != nil {
		return b, nil
	}
	p := t.problem
	c := layers.NewCircuit(p.Energy.Dtype(), &t.memory)
	d, err := newDescent(c, p.Energy.Trainable(), p.Optimizer)
	if err != nil {
		return nil, err
	}
	s := &Step{Chain: samplers.NewChain(c, p.Energy, p.Samplers), Batch: p.Batch, trainer: t}
	s.Tune = true

	inputs := s.Field.Inputs("data", rows)
	if err := c.Err(); err != nil {
		return nil, err
	}
	data := s.Field.Observe(inputs...)
	if p.Infer != nil {
		if data, err = p.Infer(s, inputs); err != nil {
			return nil, err
		}
	}
	field := s.Field // The solver may leave a tempered one in its place.
	loss, err := p.Solver.Loss(s, data)
	if err = cmp.Or(err, c.Err()); err != nil {
		return nil, fault.At("solver", err)
	}
	watch := watchOver(c.Builder, field, data, loss)
	if loss, err = d.penalize(loss, p.Penalties, field.PenaltyScope(data)); err != nil {
		return nil, err
	}
	d.average, d.pace = p.Average, s.pace
	if err := d.compile(p.Engine, loss, watch); err != nil {
		return nil, err
	}
	b := &Batch{trainer: t, descent: d, watch: dense.FromTensor(d.machine.Value(watch))}
	for _, input := range inputs {
		b.Views = append(b.Views, d.machine.Value(input))
	}
	t.batches[rows] = b
	return b, nil
}

// Step trains on what is in b.Views. progress is the share of training done, for schedules and penalties' starts.
func (b *Batch) Step(progress float64, stream *random.Stream) error {
	b.trainer.progress = progress
	return b.descent.step(progress, stream)
}

// Machine returns the compiled step, whose reports are the samplers' and the solver's.
func (b *Batch) Machine() *layers.Machine { return b.descent.machine }

// DOT returns the graph of the loss and its gradients, for Graphviz.
func (b *Batch) DOT() string { return graph.DOT(b.descent.results...) }

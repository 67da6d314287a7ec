package optim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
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

	// Infer, if set, turns the inputs, in which NaN marks a missing cell, into the data that the solver sees.
	Infer func(s *Step, views []*gorgonia.Node) (objectives.State, error)
}

// Trainer builds and runs the steps of a Problem. Its caller chooses the rows and owns the loop.
type Trainer struct {
	problem   Problem
	memory    layers.Memory
	trainable []gorgonia.ValueGrad
	batches   map[int]*Batch
}

// NewTrainer compiles the step for a full batch.
func NewTrainer(p Problem) (*Trainer, error) {
	if p.Energy == nil || p.Solver == nil || p.Optimizer == nil || p.Batch < 1 {
		return nil, errors.New("optim: a Problem needs an energy, a solver, an optimiser and a batch of at least one row")
	}
	t := &Trainer{problem: p, batches: map[int]*Batch{}}
	var names []string
	for _, parameter := range p.Energy.Trainable() {
		t.trainable, names = append(t.trainable, parameter), append(names, parameter.Name())
	}
	if rule, ok := p.Optimizer.(Rule); ok {
		for i, r := range rule.Pacing().Rates {
			if !slices.ContainsFunc(names, r.covers) {
				return nil, fault.Atf(fmt.Sprintf("optimizer.rates.%d.of", i), "no parameter is named %q; there are %s", r.Of, strings.Join(names, ", "))
			}
		}
	}
	_, err := t.Batch(p.Batch)
	return t, err
}

// Memory returns all of t's state but the parameters: chains, step sizes and, for a Rule, the optimiser's.
func (t *Trainer) Memory() *layers.Memory { return &t.memory }

// Batch is the step for one number of rows.
type Batch struct {
	// Views is where the caller puts the data before each Step.
	Views []*tensor.Dense

	trainer *Trainer
	circuit *layers.Circuit
	machine *layers.Machine
	results []*gorgonia.Node // the loss and its gradients
	watch   *dense.Matrix
	dials   []dial
}

// dial is a 1×1 input that follows the share of training done.
type dial struct {
	node    *gorgonia.Node
	storage *dense.Matrix
	at      func(progress float64) float64
}

// Batch returns the step for a number of rows, compiling it on first use. All sizes share t's state.
func (t *Trainer) Batch(rows int) (_ *Batch, err error) {
	defer memory.Recover(&err)
	if b := t.batches[rows]; b != nil {
		return b, nil
	}
	p := t.problem
	c := layers.NewCircuit(p.Energy.Dtype(), &t.memory)
	b := &Batch{trainer: t, circuit: c}
	s := &Step{Chain: samplers.NewChain(c, p.Energy, p.Samplers), Batch: p.Batch}
	s.Tune = true

	inputs := s.Field.Inputs("data", rows)
	data, err := s.Field.Observe(inputs...), error(nil)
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
	if loss, err = b.penalize(field, data, loss); err != nil {
		return nil, err
	}
	b.descend(loss)
	if b.machine, err = c.Compile(p.Engine, watch); err != nil {
		return nil, err
	}
	for _, input := range inputs {
		b.Views = append(b.Views, b.machine.Value(input))
	}
	for i := range b.dials {
		b.dials[i].storage = dense.FromTensor(b.machine.Value(b.dials[i].node))
	}
	b.watch = dense.FromTensor(b.machine.Value(watch))
	t.batches[rows] = b
	return b, nil
}

func (b *Batch) dial(name string, at func(progress float64) float64) *gorgonia.Node {
	node := b.circuit.Input(name, 1, 1)
	b.dials = append(b.dials, dial{node: node, at: at})
	return node
}

func (b *Batch) penalize(f *objectives.Field, data objectives.State, loss *gorgonia.Node) (*gorgonia.Node, error) {
	c, scope := b.circuit, f.PenaltyScope(data)
	for i, term := range b.trainer.problem.Penalties {
		value, err := term.Build(c.Builder, scope)
		if err != nil {
			return nil, fault.At(fmt.Sprint("penalties.", i), err)
		}
		weight := c.Scalar(term.Weight)
		if term.Start > 0 {
			weight = b.dial("weight", func(progress float64) float64 {
				if progress < term.Start {
					return 0
				}
				return term.Weight
			})
		}
		loss = c.Add(loss, c.Mul(weight, c.Mean(value, graph.All)))
	}
	return loss, nil
}

// descend adds the gradient to the circuit, and the optimiser's step too if that is a Rule.
func (b *Batch) descend(loss *gorgonia.Node) {
	c, parameters := b.circuit, b.trainer.problem.Energy.Trainable()
	var values []*gorgonia.Node
	for _, p := range parameters {
		values = append(values, c.Param(p))
	}
	gradients := c.Grad(loss, values...)
	b.results = append([]*gorgonia.Node{loss}, gradients...)

	rule, ok := b.trainer.problem.Optimizer.(Rule)
	if !ok {
		for i, p := range parameters {
			c.Assign(c.Shared("gradient."+p.Name(), p.Gradient()), gradients[i])
		}
		return
	}
	pace := rule.Pacing()
	for i, p := range parameters {
		base := pace.RateOf(p.Name())
		rate := c.Scalar(base)
		if !pace.steady() {
			rate = b.dial("rate."+p.Name(), func(progress float64) float64 { return base * pace.Schedule.Part.Factor(progress) })
		}
		c.Assign(values[i], rule.Next(c, p.Name(), values[i], gradients[i], rate))
	}
}

// Step trains on what is in b.Views. progress is the share of training done, for schedules and penalties' starts.
func (b *Batch) Step(progress float64, stream *random.Stream) error {
	for _, d := range b.dials {
		d.storage.Set(0, 0, d.at(progress))
	}
	if err := b.machine.Run(stream); err != nil {
		return err
	}
	if _, done := b.trainer.problem.Optimizer.(Rule); done {
		return nil
	}
	return b.trainer.problem.Optimizer.Step(b.trainer.trainable)
}

// Machine returns the compiled step, whose reports are the samplers' and the solver's.
func (b *Batch) Machine() *layers.Machine { return b.machine }

// DOT returns the graph of the loss and its gradients, for Graphviz.
func (b *Batch) DOT() string { return graph.DOT(b.results...) }

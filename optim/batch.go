package optim

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// Batch is the step for one number of rows.
type Batch struct {
	// Views is where the caller puts the data before each Step.
	Views []*tensor.Dense

	descent *Descent
	circuit *layers.Circuit
	machine *layers.Machine
	watch   *dense.Matrix

	results   []*gorgonia.Node // the loss and its gradients
	scheduled []scheduledInput
}

// scheduledInput is a 1×1 input that follows the share of training done.
type scheduledInput struct {
	storage *dense.Matrix
	at      func(progress float64) float64
}

// compile adds the penalties and the gradient to the circuit, and the optimiser's step too if that is a Rule.
func (b *Batch) compile(o Objective) error {
	c, task := b.circuit, b.descent.task
	if o.Watch == nil {
		o.Watch = c.Abs(o.Loss)
	}
	loss, err := b.penalize(o.Loss, o.Scope)
	if err != nil {
		return err
	}
	var values []*gorgonia.Node
	for _, p := range task.Parameters {
		values = append(values, c.Param(p))
	}
	gradients := c.Grad(loss, values...)
	b.results = append([]*gorgonia.Node{loss}, gradients...)

	if task.Average > 0 {
		b.descent.keepMeans(c)
	}
	for i, p := range task.Parameters {
		if rule, ok := task.Optimizer.(Rule); ok {
			rate := b.rate(rule.Pacing(), p.Name())
			if o.Pace != nil {
				rate = c.Mul(rate, o.Pace)
			}
			c.Assign(values[i], rule.Next(c, p.Name(), values[i], gradients[i], rate))
		} else {
			c.Assign(c.Shared("gradient."+p.Name(), p.Gradient()), gradients[i])
		}
	}
	if b.machine, err = c.Compile(task.Engine, o.Watch); err != nil {
		return err
	}
	b.watch = dense.FromTensor(b.machine.Value(o.Watch))
	for _, input := range o.Inputs {
		b.Views = append(b.Views, b.machine.Value(input))
	}
	return nil
}

// schedule returns a node that has the value of at in each step.
func (b *Batch) schedule(name string, at func(progress float64) float64) *gorgonia.Node {
	storage := dense.New(dense.PrecisionOf(b.circuit.Dtype()), 1, 1)
	b.scheduled = append(b.scheduled, scheduledInput{storage, at})
	return b.circuit.Shared(name, storage.Tensor())
}

// penalize returns loss with the weighted terms added.
func (b *Batch) penalize(loss *gorgonia.Node, scope objectives.Scope) (*gorgonia.Node, error) {
	c := b.circuit
	scope.Circuit = c
	for i, term := range b.descent.task.Penalties {
		value, err := term.Build(c.Builder, scope)
		factor, factorErr := term.Factor(c.Builder, c.Progress())
		if err = cmp.Or(err, factorErr, registry.Validate(term)); err != nil {
			return nil, fault.At(fmt.Sprint("penalties.", i), err)
		}
		weight := c.Scalar(term.Weight)
		if term.Start > 0 {
			weight = b.schedule("weight", func(progress float64) float64 {
				if progress < term.Start {
					return 0
				}
				return term.Weight
			})
		}
		loss = c.Add(loss, c.Mul(c.Mul(weight, factor), c.Mean(value, graph.All)))
	}
	return loss, nil
}

// rate returns the learning rate of the named parameter.
func (b *Batch) rate(pace *Pace, name string) *gorgonia.Node {
	base := pace.rateAmong(namesOf(b.descent.task.Parameters), name)
	if pace.steady() {
		return b.circuit.Scalar(base)
	}
	return b.schedule("rate."+name, func(progress float64) float64 { return base * pace.Schedule.Part.Factor(progress) })
}

// Step trains on what is in b.Views. progress is the share of training done, for schedules and penalties' starts.
func (b *Batch) Step(progress float64, stream *random.Stream) error {
	return b.StepContext(context.Background(), progress, stream)
}

// StepContext is Step, but may give up during a long chain once ctx is done. It then leaves everything as it was, the stream too.
func (b *Batch) StepContext(ctx context.Context, progress float64, stream *random.Stream) error {
	d, before := b.descent, random.Stream{}
	if d.ctx, d.progress = ctx, progress; stream != nil {
		before = *stream
	}
	b.circuit.SetProgress(progress)
	for _, input := range b.scheduled {
		input.storage.Set(0, 0, input.at(progress))
	}
	if err := b.machine.RunContext(ctx, stream); err != nil {
		if stream != nil && errors.Is(err, ctx.Err()) {
			*stream = before
		}
		return err
	}
	if _, done := d.task.Optimizer.(Rule); !done {
		if err := d.task.Optimizer.Step(d.model); err != nil {
			return err
		}
	}
	return d.projector.Project()
}

// Watch returns a measure of the size of the parameters that the last Step started from. It soars or turns NaN
// when training diverges, and costs no pass over a large matrix.
func (b *Batch) Watch() float64 { return b.watch.At(0, 0) }

// CheckFinite slowly repeats the last Step's loss and gradients, with the same data and noise, and returns an error
// that points at the sub-expression where a NaN or an infinity arises. First put the parameters and the
// trainer's Memory back as that Step found them.
func (b *Batch) CheckFinite() error { return b.circuit.CheckFinite(b.results...) }

// Machine returns the compiled step, whose reports are the samplers' and the solver's.
func (b *Batch) Machine() *layers.Machine { return b.machine }

// DOT returns the graph of the loss and its gradients, for Graphviz.
func (b *Batch) DOT() string { return graph.DOT(b.results...) }

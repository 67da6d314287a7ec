package optim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// descent is the optimiser's half of a step. Given a loss in its circuit, it adds the penalties, the gradient and the
// update of the parameters. It knows nothing of energies or samplers.
type descent struct {
	circuit   *layers.Circuit
	optimizer Optimizer
	model     []gorgonia.ValueGrad // each is a *graph.Parameter
	average   float64              // as in Problem
	pace      *gorgonia.Node       // as in Step

	machine   *layers.Machine
	results   []*gorgonia.Node // the loss and its gradients
	scheduled []scheduledInput
}

// scheduledInput is a 1×1 input that follows the share of training done.
type scheduledInput struct {
	storage *dense.Matrix
	at      func(progress float64) float64
}

func newDescent(c *layers.Circuit, parameters []*graph.Parameter, optimizer Optimizer) (*descent, error) {
	if err := registry.Validate(optimizer); err != nil {
		return nil, fault.At("optimizer", err)
	}
	d := &descent{circuit: c, optimizer: optimizer}
	for _, p := range parameters {
		d.model = append(d.model, p)
	}
	if rule, ok := optimizer.(Rule); ok {
		names := namesOf(d.model)
		for i, r := range rule.Pacing().Rates {
			if !slices.ContainsFunc(names, func(name string) bool { return r.covers(names, name) }) {
				return nil, fault.Atf(fmt.Sprintf("optimizer.rates.%d.of", i), "no parameter is named %q; there are %s", r.Of, strings.Join(names, ", "))
			}
		}
	}
	return d, nil
}

// schedule returns a node that has the value of at in each step.
func (d *descent) schedule(name string, at func(progress float64) float64) *gorgonia.Node {
	storage := dense.New(dense.PrecisionOf(d.circuit.Dtype()), 1, 1)
	d.scheduled = append(d.scheduled, scheduledInput{storage, at})
	return d.circuit.Shared(name, storage.Tensor())
}

// penalize returns loss with the weighted terms added.
func (d *descent) penalize(loss *gorgonia.Node, terms []objectives.Term, scope objectives.Scope) (*gorgonia.Node, error) {
	c := d.circuit
	for i, term := range terms {
		value, err := term.Build(c.Builder, scope)
		if err = cmp.Or(err, registry.Validate(term)); err != nil {
			return nil, fault.At(fmt.Sprint("penalties.", i), err)
		}
		weight := c.Scalar(term.Weight)
		if term.Start > 0 {
			weight = d.schedule("weight", func(progress float64) float64 {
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

// compile adds the gradient of loss to the circuit, and the optimiser's step too if that is a Rule. The machine also
// computes outputs.
func (d *descent) compile(engine graph.Engine, loss *gorgonia.Node, outputs ...*gorgonia.Node) (err error) {
	c, names := d.circuit, namesOf(d.model)
	var values []*gorgonia.Node
	for _, p := range d.model {
		values = append(values, c.Param(p.(*graph.Parameter)))
	}
	gradients := c.Grad(loss, values...)
	d.results = append([]*gorgonia.Node{loss}, gradients...)

	if d.average > 0 {
		d.keepMeans(names, values)
	}
	for i, name := range names {
		if rule, ok := d.optimizer.(Rule); ok {
			rate := d.rate(rule.Pacing(), names, name)
			if d.pace != nil {
				rate = c.Mul(rate, d.pace)
			}
			c.Assign(values[i], rule.Next(c, name, values[i], gradients[i], rate))
		} else {
			c.Assign(c.Shared("gradient."+name, d.model[i].(*graph.Parameter).Gradient()), gradients[i])
		}
	}
	d.machine, err = c.Compile(engine, outputs...)
	return err
}

// The cells that hold the parameters' means, and the number of steps in them.
const averagePrefix, averageCount = "average.", "average-steps"

// keepMeans adds polynomial-decay averaging (Shamir and Zhang, 2013): step t enters with the weight
// 1 / (1 + average × (t − 1)), so the window grows with training and needs no length to be known.
func (d *descent) keepMeans(names []string, values []*gorgonia.Node) {
	c := d.circuit
	count := c.Recall(averageCount, 1, 1, 0)
	c.Remember(averageCount, c.Add(count, c.Scalar(1)))
	weight := c.Div(c.Scalar(1), c.Add(c.Scalar(1), c.Scale(count, d.average)))
	for i, name := range names {
		rows, cols := graph.Shape(values[i])
		mean := c.Recall(averagePrefix+name, rows, cols, 0)
		c.Remember(averagePrefix+name, c.Add(mean, c.Mul(weight, c.Sub(values[i], mean))))
	}
}

// rate returns the learning rate of one of the named parameters.
func (d *descent) rate(pace *Pace, names []string, name string) *gorgonia.Node {
	base := pace.rateAmong(names, name)
	if pace.steady() {
		return d.circuit.Scalar(base)
	}
	return d.schedule("rate."+name, func(progress float64) float64 { return base * pace.Schedule.Part.Factor(progress) })
}

// step runs the machine once, and then an optimiser whose step is not part of it.
func (d *descent) step(progress float64, stream *random.Stream) error {
	for _, input := range d.scheduled {
		input.storage.Set(0, 0, input.at(progress))
	}
	if err := d.machine.Run(stream); err != nil {
		return err
	}
	if _, done := d.optimizer.(Rule); done {
		return nil
	}
	return d.optimizer.Step(d.model)
}

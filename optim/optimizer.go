package optim

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/registry"
)

// Optimizers holds the optimisers that train.optimizer can name.
var Optimizers = registry.New[Optimizer]("optimizer")

// Optimizer moves parameters against their gradients: any gorgonia.Solver will do. One that is not a [Rule]
// is checkpointed only if it is an encoding.BinaryMarshaler and an encoding.BinaryUnmarshaler.
type Optimizer interface{ gorgonia.Solver }

// Rule is an Optimizer that can build its step as nodes, which then run in one program with the gradient.
// Embed a [Pace] to get Pacing, and call its Apply for Step.
type Rule interface {
	Optimizer
	Pacing() *Pace
	// Next returns a parameter's value after a step. It keeps its state in c, under names that end with the parameter's.
	Next(c *layers.Circuit, name string, value, gradient, rate *gorgonia.Node) *gorgonia.Node
}

// Pace holds the learning rates of a Rule.
type Pace struct {
	Rate     *float64                  `option:"rate" help:"for gradients averaged over the batch; if left out, it is chosen from the data and the model, and so are the rates" min:"0"`
	Rates    []ParameterRate           `option:"rates" help:"rates for single parameters"`
	Schedule registry.Choice[Schedule] `option:"schedule" help:"how the rates change over training"`

	progress float64
	applied  map[gorgonia.ValueGrad]*application
}

// ParameterRate is the learning rate of one parameter.
type ParameterRate struct {
	Of   string  `option:"of,required" help:"a parameter; a bare W or b stands for every view's"`
	Rate float64 `option:"rate,required" help:"its rate; 0 holds it still" min:"0"`
}

// fallbackRate serves a Pace that was given none.
const fallbackRate = 0.01

// Pacing returns p.
func (p *Pace) Pacing() *Pace { return p }

// RateOf returns the named parameter's rate, before the schedule. Its own name wins over a bare one, such as W for W_x.
// It does not know the other parameters, so it takes a name for bare if that has no underscore.
func (p *Pace) RateOf(name string) float64 { return p.rateAmong(nil, name) }

// rateAmong is RateOf for one of the named parameters.
func (p *Pace) rateAmong(names []string, name string) float64 {
	rate := fallbackRate
	if p.Rate != nil {
		rate = *p.Rate
	}
	for _, r := range p.Rates {
		if r.Of == name {
			return r.Rate
		}
		if covers(r.Of, names, name) {
			rate = r.Rate
		}
	}
	return rate
}

func (p *Pace) steady() bool {
	_, constant := p.Schedule.Part.(*Constant)
	return constant || p.Schedule.Part == nil
}

func (p *Pace) factor() float64 {
	if p.steady() {
		return 1
	}
	return p.Schedule.Part.Factor(p.progress)
}

// SetProgress tells Apply the share of training that is done, for the schedule.
func (p *Pace) SetProgress(progress float64) { p.progress = progress }

// application is a Rule compiled for one parameter of a plain Gorgonia program.
type application struct {
	machine                     *layers.Machine
	value, gradient, rate, next *dense.Matrix
}

// Apply does a Step of rule on parameters of any shape, and then clears their gradients, as Gorgonia's own solvers do.
// State is kept for each element of model, so pass the same ones each time.
func (p *Pace) Apply(rule Rule, model []gorgonia.ValueGrad) error {
	if p.applied == nil {
		if err := registry.Validate(rule); err != nil {
			return err
		}
		p.applied = map[gorgonia.ValueGrad]*application{}
	}
	names := namesOf(model)
	for i, parameter := range model {
		name := names[i]
		grad, err := parameter.Grad()
		if err != nil {
			return fmt.Errorf("optim: the gradient of %q: %w", name, err)
		}
		value, gradient := dense.FromValue(parameter.Value()), dense.FromValue(grad)
		if value == nil || gradient == nil || value.Cols != gradient.Cols {
			return fault.Inputf("optim: %q needs a contiguous float value, and a gradient of its size", name)
		}
		a := p.applied[parameter]
		if a == nil || a.value.Cols != value.Cols {
			if a, err = newApplication(rule, name, value); err != nil {
				return err
			}
			p.applied[parameter] = a
		}
		a.value.CopyFrom(value)
		a.gradient.CopyFrom(gradient)
		a.rate.Set(0, 0, p.rateAmong(names, name)*p.factor())
		if err := a.machine.Run(nil); err != nil {
			return err
		}
		value.CopyFrom(a.next)
		clear(gradient.F32)
		clear(gradient.F64)
	}
	return nil
}

// namesOf gives "" to a parameter without a name.
func namesOf[P gorgonia.ValueGrad](model []P) []string {
	names := make([]string, len(model))
	for i, parameter := range model {
		if named, ok := any(parameter).(gorgonia.Namer); ok {
			names[i] = named.Name()
		}
	}
	return names
}

func newApplication(rule Rule, name string, like *dense.Matrix) (*application, error) {
	c := layers.NewCircuit(like.Precision().Dtype(), nil)
	value, gradient, rate := c.Input("value", 1, like.Cols), c.Input("gradient", 1, like.Cols), c.Input("rate", 1, 1)
	next := rule.Next(c, name, value, gradient, rate)
	m, err := c.Compile(graph.Fast, next)
	if err != nil {
		return nil, err
	}
	storage := func(node *gorgonia.Node) *dense.Matrix { return dense.FromTensor(m.Value(node)) }
	return &application{m, storage(value), storage(gradient), storage(rate), storage(next)}, nil
}

package optim

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/registry"
)

func init() {
	Optimizers.Register("momentum", "gradient descent with momentum", func() Optimizer {
		return &Momentum{Pace: Pace{Schedule: registry.Choice[Schedule]{Name: "constant", Part: &Constant{}}}, Momentum: 0.9}
	})
}

// Momentum is the heavy-ball method: u ← Momentum·u − rate·gradient, then θ ← θ + u.
type Momentum struct {
	Pace     `option:",inline"`
	Momentum float64 `option:"momentum" help:"the share of the last step that is kept; 0 is plain gradient descent" min:"0" below:"1"`
}

var _ Rule = (*Momentum)(nil)

// NewMomentum returns a Momentum with one constant rate.
func NewMomentum(rate, momentum float64) *Momentum { return &Momentum{Pace{Rate: &rate}, momentum} }

// Next implements Rule.
func (m *Momentum) Next(c *layers.Circuit, name string, value, gradient, rate *gorgonia.Node) *gorgonia.Node {
	if m.Momentum == 0 {
		return c.Sub(value, c.Mul(rate, gradient))
	}
	rows, cols := graph.Shape(value)
	velocity := c.Sub(c.Scale(c.Recall("velocity."+name, rows, cols, 0), m.Momentum), c.Mul(rate, gradient))
	c.Remember("velocity."+name, velocity)
	return c.Add(value, velocity)
}

// Step implements gorgonia.Solver.
func (m *Momentum) Step(model []gorgonia.ValueGrad) error { return m.Apply(m, model) }

package optim

import (
	"cmp"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/registry"
)

// defaultAdamEpsilon is also what a zero Epsilon stands for.
const defaultAdamEpsilon = 1e-8

func init() {
	Optimizers.Register("adam", "steps scaled by each gradient's recent size", func() Optimizer { return NewAdam(0.003) })
}

// Adam (Kingma and Ba, 2015) moves by −rate · m̂ / (√v̂ + Epsilon), where m̂ and v̂ are unbiased running means of
// the gradient and its square. Its steps ignore the gradient's scale, and with it the way that a closed
// switch slows its weights, so it finds a harmonium's structure less well than Momentum does.
type Adam struct {
	Pace    `option:",inline"`
	Beta1   float64 `option:"beta1" help:"the memory of the gradient's mean" min:"0" below:"1"`
	Beta2   float64 `option:"beta2" help:"the memory of its square's mean" min:"0" below:"1"`
	Epsilon float64 `option:"epsilon" help:"keeps the divisor from 0" above:"0"`
}

var _ Rule = (*Adam)(nil)

// NewAdam returns an Adam with one constant rate, and the paper's other settings.
func NewAdam(rate float64) *Adam {
	return &Adam{Pace{Rate: &rate, Schedule: registry.Choice[Schedule]{Name: "constant", Part: &Constant{}}}, 0.9, 0.999, defaultAdamEpsilon}
}

// Next implements Rule.
func (a *Adam) Next(c *layers.Circuit, name string, value, gradient, rate *gorgonia.Node) *gorgonia.Node {
	average := func(kind string, x *gorgonia.Node, beta float64) *gorgonia.Node {
		rows, cols := graph.Shape(x)
		mean := c.Add(c.Scale(c.Recall(kind+name, rows, cols, 0), beta), c.Scale(x, 1-beta))
		c.Remember(kind+name, mean)
		return mean
	}
	// The running mean of 1 is 1 − βᵗ, with all its digits even in float32.
	one := c.Scalar(1)
	first := c.Mul(average("first.", gradient, a.Beta1), c.Div(rate, average("first-weight.", one, a.Beta1)))
	second := c.Div(average("second.", c.Square(gradient), a.Beta2), average("second-weight.", one, a.Beta2))
	return c.Sub(value, c.Div(first, c.Add(c.Sqrt(second), c.Scalar(cmp.Or(a.Epsilon, defaultAdamEpsilon)))))
}

// Step implements gorgonia.Solver.
func (a *Adam) Step(model []gorgonia.ValueGrad) error { return a.Apply(a, model) }

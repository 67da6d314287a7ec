package graph

import (
	"errors"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// A Parameter is a named matrix and its gradient. It can be in many graphs at once, which all see one value.
// Gorgonia's solvers accept it in place of a node, whose gradient only Gorgonia itself can set.
type Parameter struct {
	name            string
	value, gradient *tensor.Dense
}

var _ gorgonia.ValueGrad = (*Parameter)(nil)

// NewParameter returns a Parameter whose storage is the matrix value.
func NewParameter(name string, value *tensor.Dense) *Parameter {
	return &Parameter{name: name, value: value}
}

// Name returns the name that formulas and saved models use.
func (p *Parameter) Name() string { return p.name }

// Tensor returns the storage of the value.
func (p *Parameter) Tensor() *tensor.Dense { return p.value }

// Gradient returns the storage of the gradient, which is made, as zeros, on first use.
func (p *Parameter) Gradient() *tensor.Dense {
	if p.gradient == nil {
		p.gradient = tensor.New(tensor.Of(p.value.Dtype()), tensor.WithShape(p.value.Shape()...))
	}
	return p.gradient
}

// Value is Tensor, for gorgonia.ValueGrad.
func (p *Parameter) Value() gorgonia.Value { return p.value }

// Grad is Gradient, for gorgonia.ValueGrad.
func (p *Parameter) Grad() (gorgonia.Value, error) { return p.Gradient(), nil }

// Param returns the input whose storage is p's value.
func (b *Builder) Param(p *Parameter) *gorgonia.Node {
	if p == nil {
		return b.Fail(errors.New("a parameter is nil"))
	}
	return b.Shared(p.name, p.value)
}

// Backward returns the updates that store the gradient of cost in each parameter, ready for a gorgonia.Solver.
func (b *Builder) Backward(cost *gorgonia.Node, params ...*Parameter) []Update {
	nodes := make([]*gorgonia.Node, len(params))
	for i, p := range params {
		nodes[i] = b.Param(p)
	}
	var updates []Update
	for i, grad := range b.Grad(cost, nodes...) {
		if grad != nil {
			updates = append(updates, Update{Input: b.Shared("∂"+params[i].name, params[i].Gradient()), Value: grad})
		}
	}
	return updates
}

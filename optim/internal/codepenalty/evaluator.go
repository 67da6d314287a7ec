// Package codepenalty gives the sparse solvers what they need of the penalties on codes or atoms: values and
// one-sided slopes, taken from the graph, and the shape of their sum.
package codepenalty

import (
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
)

// nudge stands in for a coefficient of 0 when slopes are taken. The derivative of abs at 0 is 0,
// which hides the very kink that keeps codes sparse; just beside 0 it is ±1.
const nudge = 1e-100

// Evaluator computes the weighted sum of an objective's penalties for one code, or one dictionary, at a time.
// It implements lasso.Penalty, and serves one thread.
type Evaluator struct {
	program           graph.Program
	code, right, left []float64 // the inputs; left is nil if the penalty is even
	outputs           []*gorgonia.Node
}

// NewEvaluator compiles the penalties that build makes of an operand of the given size. If even is set, they are taken
// to depend on |a| alone, which saves one gradient.
func NewEvaluator(build func(*graph.Builder, *gorgonia.Node) (*gorgonia.Node, error), rows, columns int, even bool) (*Evaluator, error) {
	b := graph.NewBuilder(tensor.Float64)
	names := []string{"a", "right", "left"}
	if even {
		names = names[:2]
	}
	e := &Evaluator{}
	inputs := make([]*gorgonia.Node, len(names))
	for i, name := range names {
		inputs[i] = b.Input(name, rows, columns)
		out, err := build(b, inputs[i])
		if err != nil {
			return nil, err
		}
		if i > 0 {
			slopes := b.Grad(out, inputs[i])
			if b.Err() != nil {
				return nil, b.Err()
			}
			out = slopes[0]
		}
		e.outputs = append(e.outputs, out)
	}
	var err error
	if e.program, err = b.Compile(graph.Fast, e.outputs); err != nil {
		return nil, err
	}
	e.code, e.right = e.values(inputs[0]), e.values(inputs[1])
	if !even {
		e.left = e.values(inputs[2])
	}
	return e, nil
}

func (e *Evaluator) values(node *gorgonia.Node) []float64 { return e.program.Value(node).Float64s() }

// Evaluate returns the penalty, and its slopes as each coefficient grows and as it shrinks.
func (e *Evaluator) Evaluate(code, up, down []float64) (float64, error) {
	copy(e.code, code)
	displace(e.right, code, nudge)
	displace(e.left, code, -nudge)
	if err := e.program.RunAll(); err != nil {
		return 0, err
	}
	copy(up, e.values(e.outputs[1]))
	for j, slope := range e.values(e.outputs[len(e.outputs)-1]) {
		down[j] = -slope
		if e.left == nil && code[j] == 0 {
			down[j] = slope
		}
	}
	return e.values(e.outputs[0])[0], nil
}

func displace(dst, code []float64, zero float64) {
	for j := range dst {
		dst[j] = code[j]
		if code[j] == 0 {
			dst[j] = zero
		}
	}
}

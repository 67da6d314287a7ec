package main

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/objectives"
)

// pseudoHuber is Σ δ²(√(1 + (x/δ)²) − 1). Its gradient is derived from the nodes.
type pseudoHuber struct {
	Delta float64 `option:"delta" help:"where the square gives way to a line" above:"0"`
}

func (p *pseudoHuber) Build(b *graph.Builder, of objectives.Operand) (*gorgonia.Node, error) {
	one := b.Scalar(1)
	each := b.Sub(b.Sqrt(b.Add(one, b.Square(b.Scale(of.Node, 1/p.Delta)))), one)
	return b.Scale(b.Sum(each, of.Axis()), p.Delta*p.Delta), nil
}

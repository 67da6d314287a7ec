package main

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

// swish is a function for formulas: x σ(x).
type swish struct{}

func (swish) Arity() int { return 1 }

func (swish) Build(b *graph.Builder, args []*gorgonia.Node) *gorgonia.Node {
	return b.Mul(args[0], b.Sigmoid(args[0]))
}

package formula_test

import (
	"fmt"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
)

// clip is the function clip(x, low, high).
type clip struct{}

func (clip) Arity() int { return 3 }

func (clip) Build(b *graph.Builder, args []*gorgonia.Node) *gorgonia.Node {
	return b.Minimum(b.Maximum(args[0], args[1]), args[2])
}

func init() {
	formula.Functions.Register("clip", "x, held between two bounds", func() formula.Function { return clip{} })
}

func ExampleFunction() {
	b := graph.NewBuilder(tensor.Float64)
	x := b.Shared("x", tensor.New(tensor.WithShape(1, 3), tensor.WithBacking([]float64{-3, 0.5, 3})))
	f, _ := formula.Parse("clip(x, -1, 1)^2")
	y, _ := f.Build(b, formula.Scope{Values: map[string]*gorgonia.Node{"x": x}})
	slope := b.Abs(b.Grad(b.Sum(y, graph.All), x)[0])

	program, _ := b.Compile(graph.Fast, []*gorgonia.Node{y, slope})
	_ = program.RunAll()
	fmt.Println(program.Value(y).Float64s(), program.Value(slope).Float64s())
	// Output: [1 0.25 1] [0 1 0]
}

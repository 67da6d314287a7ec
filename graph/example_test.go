package graph_test

import (
	"fmt"
	"log"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
)

// Least squares by gradient descent, with the whole step as one Program.
func Example() {
	b := graph.NewBuilder(tensor.Float64)
	x, y, w := b.Input("x", 3, 2), b.Input("y", 3, 1), b.Input("w", 2, 1)
	loss := b.Mean(b.Square(b.Sub(b.MatMul(x, w), y)), graph.All)
	step := graph.Update{Input: w, Value: b.Sub(w, b.Scale(b.Grad(loss, w)[0], 0.4))}

	program, err := b.Compile(graph.Fast, []*gorgonia.Node{loss}, step)
	if err != nil {
		log.Fatal(err)
	}
	copy(program.Value(x).Float64s(), []float64{1, 0, 0, 1, 1, 1})
	copy(program.Value(y).Float64s(), []float64{2, -1, 1})
	for range 100 {
		if err := program.RunAll(); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%.3f\n", program.Value(w).Float64s())
	// Output: [2.000 -1.000]
}

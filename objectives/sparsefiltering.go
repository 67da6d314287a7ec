package objectives

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

// SparseFiltering returns the loss of sparse filtering (Ngiam, Koh, Chen, Bhaskar and Ng 2011) for a
// batch of activations z, such as x @ W:
//
//	f = √(z² + ε),   g = f / ‖its column‖₂,   loss = the mean over rows of ‖g‖₁ / ‖g‖₂.
//
// It lies between 1, with one active feature in each row, and the square root of the number of features.
// The columns' norms couple the rows, so the batch should be all of them.
func SparseFiltering(b *graph.Builder, z *gorgonia.Node, epsilon float64) *gorgonia.Node {
	f := b.Sqrt(b.Add(b.Square(z), b.Scalar(epsilon)))
	g := b.Div(f, b.Norm2(f, 0))
	return b.Mean(b.Div(b.Sum(g, 1), b.Norm2(g, 1)), graph.All)
}

package objectives_test

import (
	"math"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/objectives"
)

func TestSparseFiltering(t *testing.T) {
	b := graph.NewBuilder(tensor.Float64)
	// The columns become (0.6, 0.8) and (0.8, 0.6), so each row has ‖g‖₁ = 1.4 and ‖g‖₂ = 1.
	z := b.Shared("z", dense.Of(2, 2, []float64{3, -40, -4, 30}).Tensor())
	loss := objectives.SparseFiltering(b, z, 1e-12)
	program, err := b.Compile(graph.Fast, []*gorgonia.Node{loss})
	if err == nil {
		err = program.RunAll()
	}
	if err != nil {
		t.Fatal(err)
	}
	if got := program.Value(loss).Float64s()[0]; math.Abs(got-1.4) > 1e-9 {
		t.Errorf("the loss is %g, want 1.4", got)
	}
	if _, err := graph.CheckGradient(b, loss, z); err != nil {
		t.Error(err)
	}
}

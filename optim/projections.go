package optim

import (
	"cmp"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

func init() {
	Constraints.Register("non-negative", "no element is below 0", func() Projection { return &NonNegative{} })
	Constraints.Register("max-norm", "no column, or no row, is longer than a bound", func() Projection { return &MaxNorm{Norm: 1, Groups: "columns"} })
	Constraints.Register("symmetric", "a square matrix equals its transpose, and has a zero diagonal", func() Projection { return &Symmetric{Block: 1} })
}

// NonNegative sets negative elements to 0.
type NonNegative struct{}

// Project implements Projection.
func (*NonNegative) Project(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return b.Relu(x) }

// MaxNorm shortens each column or row whose 2-norm is above Norm. A column of W holds one hidden unit's weights.
// A zero Norm stands for 1.
type MaxNorm struct {
	Norm   float64 `option:"norm" help:"the largest 2-norm" above:"0"`
	Groups string  `option:"groups" help:"what is measured" choices:"columns,rows"`
}

// Project implements Projection.
func (m *MaxNorm) Project(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	axis := 0
	if m.Groups == "rows" {
		axis = 1
	}
	// Within the bound the divisor is exactly 1, so that rounding cannot shrink a parameter from step to step.
	return b.Div(x, b.Maximum(b.Scale(b.Norm2(x, axis), 1/cmp.Or(m.Norm, 1)), b.Scalar(1)))
}

// Symmetric suits the couplings J of a view with itself, as in x @ J * x. It averages J with its transpose, and clears
// the couplings of each variable with itself.
type Symmetric struct {
	Block int `option:"block" help:"the side of the blocks on the diagonal that are held at 0: the classes of categorical units; 0 leaves the diagonal free" min:"0"`
}

// Project implements Projection.
func (s *Symmetric) Project(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	side, cols := graph.Shape(x)
	switch {
	case side != cols:
		return b.Fail(fault.Inputf("it is %d×%d, and only a square matrix can be symmetric", side, cols))
	case s.Block > 0 && side%s.Block != 0:
		return b.Fail(fault.Inputf("its side, %d, is no multiple of block, which is %d", side, s.Block))
	}
	x = b.Scale(b.Add(x, b.T(x)), 0.5)
	if s.Block == 0 {
		return x
	}
	variable := dense.New(dense.Float64, 1, side)
	for j := range side {
		variable.Set(0, j, float64(j/s.Block))
	}
	across := b.Constant("variable", variable.Tensor())
	return b.Mul(x, b.Sub(b.Scalar(1), b.Equal(across, b.T(across))))
}

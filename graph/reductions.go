package graph

import (
	"fmt"
	"math"

	"gorgonia.org/gorgonia"
)

// All is the axis that reduces a matrix to 1×1. Axis 0 reduces it to one row, and axis 1 to one column.
const All = -1

// Sum adds the elements of x along axis.
func (b *Builder) Sum(x *gorgonia.Node, axis int) *gorgonia.Node {
	return b.once(request{verb: fmt.Sprint("sum", axis), x: x}, func() *gorgonia.Node { return b.reduce(gorgonia.Sum, x, axis) })
}

// Mean averages the elements of x along axis.
func (b *Builder) Mean(x *gorgonia.Node, axis int) *gorgonia.Node {
	sum := b.Sum(x, axis)
	if sum == nil {
		return nil
	}
	return b.Div(sum, b.Scalar(float64(b.flat(x).DataSize()/sum.DataSize())))
}

// Max returns the largest element of x along axis. Tied elements share the derivative equally.
func (b *Builder) Max(x *gorgonia.Node, axis int) *gorgonia.Node {
	return b.reduce(gorgonia.Max, x, axis)
}

// LogSumExp returns log Σ eˣ along axis, without overflow. Gorgonia's own has a wrong formula.
func (b *Builder) LogSumExp(x *gorgonia.Node, axis int) *gorgonia.Node {
	// Any shift gives the same function. A finite one keeps ∞ − ∞ out where every element is −∞.
	shift := b.Minimum(b.Maximum(b.Max(x, axis), b.Scalar(-b.largest())), b.Scalar(b.largest()))
	shift = b.Stop(shift)
	return b.Add(b.Log(b.Sum(b.Exp(b.Sub(x, shift)), axis)), shift)
}

// Softmax returns eˣ / Σeˣ along axis, without overflow.
func (b *Builder) Softmax(x *gorgonia.Node, axis int) *gorgonia.Node {
	return b.Exp(b.Sub(x, b.LogSumExp(x, axis)))
}

// Norm1 returns Σ|x| along axis. Its subgradient at 0 is 0.
func (b *Builder) Norm1(x *gorgonia.Node, axis int) *gorgonia.Node { return b.Sum(b.Abs(x), axis) }

// Norm2 returns √Σx² along axis. Its subgradient at 0 is 0.
func (b *Builder) Norm2(x *gorgonia.Node, axis int) *gorgonia.Node {
	// Masking the root afterwards is not enough, since its derivative would be 0 × ∞. The root must never see 0.
	squares := b.Sum(b.Square(x), axis)
	zero := b.Equal(squares, b.Scalar(0))
	return b.Mul(b.Sqrt(b.Add(squares, zero)), b.Sub(b.Scalar(1), zero))
}

func (b *Builder) largest() float64 {
	return [...]float64{math.MaxFloat32, math.MaxFloat64}[b.precision]
}

func (b *Builder) reduce(f func(*gorgonia.Node, ...int) (*gorgonia.Node, error), x *gorgonia.Node, axis int) *gorgonia.Node {
	if x = b.matrix(x); x == nil {
		return nil
	}
	shape := x.Shape()
	var axes []int
	for a, size := range shape {
		if size > 1 && (axis == a || axis == All) {
			axes, shape[a] = append(axes, a), 1
		}
	}
	switch {
	case axis < All || axis > 1:
		return b.failf("the axis must be 0 or 1, not %d", axis)
	case len(axes) == 0:
		return x
	}
	return b.reshape(b.unary(func(x *gorgonia.Node) (*gorgonia.Node, error) { return f(x, axes...) }, x), shape...)
}

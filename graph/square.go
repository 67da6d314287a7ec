package graph

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph/internal/stock"
	"github.com/harmonium/harmonium/internal/dense"
)

// Eye returns the identity matrix with the given side.
func (b *Builder) Eye(side int) *gorgonia.Node {
	eye := b.Input("eye", side, side)
	for i := 0; eye != nil && i < side; i++ {
		dense.FromValue(eye.Value()).Set(0, i*side+i, 1)
	}
	return eye
}

// Diag returns the diagonal matrix of a row or a column, or the diagonal of a square matrix as a row.
func (b *Builder) Diag(x *gorgonia.Node) *gorgonia.Node {
	switch rows, cols := Shape(x); {
	case rows == cols:
		return b.Sum(b.Mul(x, b.Eye(rows)), 0)
	case rows == 1 || cols == 1:
		return b.Mul(x, b.Eye(rows*cols))
	}
	return b.failf("cannot take the diagonal of %s: it needs a square matrix, one row or one column", shapeText(x))
}

// LogDet returns log |det x|. It and its derivative each cost a factorisation, and allocate.
func (b *Builder) LogDet(x *gorgonia.Node) *gorgonia.Node {
	switch rows, cols := Shape(x); {
	case rows != cols:
		return b.failf("cannot take the determinant of %s, which is not square", shapeText(x))
	case rows == 1:
		return b.Log(b.Abs(x))
	}
	return b.apply(stock.LogDet, b.matrix(x))
}

// squarePullback is pullback for the logarithm of x's determinant, or for x's inverse.
func (b *Builder) squarePullback(n, x, grad *gorgonia.Node) *gorgonia.Node {
	inverse := b.T(b.apply(stock.Inverse, x))
	if n.Op() == stock.LogDet {
		return b.Mul(grad, inverse)
	}
	return b.Neg(b.MatMul(b.MatMul(inverse, grad), inverse))
}

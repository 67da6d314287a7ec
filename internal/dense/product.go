package dense

import "github.com/harmonium/harmonium/internal/kernel"

// Product returns a × b in float64, with either transposed first.
func Product(a *Matrix, transposeA bool, b *Matrix, transposeB bool) *Matrix {
	rows, inner, cols := a.Rows, a.Cols, b.Cols
	if transposeA {
		rows, inner = inner, rows
	}
	if transposeB {
		cols = b.Rows
	}
	c := New(Float64, rows, cols)
	kernel.Gemm(transposeA, transposeB, rows, cols, inner, 1, Values[float64](a), a.Cols, Values[float64](b), b.Cols, 0, c.F64, cols)
	return c
}

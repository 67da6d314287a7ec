package factor

import (
	"math"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

func zeros(rows, cols int) *dense.Matrix { return dense.New(dense.Float64, rows, cols) }

func row(m *dense.Matrix, i int) []float64 { return m.F64[i*m.Cols:][:m.Cols] }

// invert replaces a positive definite k × k matrix by its inverse, and returns the log determinant of that. A fit
// inverts thousands of small matrices in a step, for which Gauss–Jordan elimination in place is several times as fast
// as gonum's Cholesky.
func invert(a []float64, k int) (logDet float64) {
	for j := range k {
		pivotRow := a[j*k:][:k]
		pivot := pivotRow[j]
		logDet -= math.Log(pivot)
		pivotRow[j] = 1
		kernel.Scale(1/pivot, pivotRow)
		for i := range k {
			if multiple := a[i*k+j]; i != j {
				a[i*k+j] = 0
				kernel.Axpy(-multiple, pivotRow, a[i*k:][:k])
			}
		}
	}
	return logDet
}

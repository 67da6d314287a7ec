package kernel

// SolveLower replaces x by L⁻¹x. The lower triangular L has its rows ld apart, and inverse holds the
// reciprocals of its diagonal; only the cells left of the diagonal are read.
func SolveLower(l []float64, ld int, inverse, x []float64) {
	Operand[float64]{Data: l, Stride: ld}.mustHold(len(x), max(0, len(x)-1))
	active.solveLower(x, l, head(inverse, len(x)), ld)
}

// SolveLowerT is like SolveLower for L⁻ᵀx.
func SolveLowerT(l []float64, ld int, inverse, x []float64) {
	Operand[float64]{Data: l, Stride: ld}.mustHold(len(x), max(0, len(x)-1))
	active.solveLowerT(x, l, head(inverse, len(x)), ld)
}

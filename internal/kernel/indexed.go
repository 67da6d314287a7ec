package kernel

// SubtractRows sets dst = base − Σ coef[i]·row(index[i]), where row r starts at matrix[r*stride].
func SubtractRows[T Float](dst, base, matrix []T, stride int, index []int32, coef []T) {
	last := len(matrix) - len(dst)
	for _, row := range index {
		if start := int(row) * stride; start < 0 || start > last {
			panic("kernel: row outside the matrix")
		}
	}
	current[T]().subtractRows(dst, head(base, len(dst)), matrix, stride, index, head(coef, len(index)))
}

// FindBelow returns each j with x[j] < limit, in increasing order. The result uses the memory of
// found, whose capacity must be at least len(x). NaN is never found.
func FindBelow[T Float](found []int32, x []T, limit T) []int32 {
	return found[:current[T]().findBelow(found[:len(x)], x, limit)]
}

// NonZeros lists each j with x[j] ≠ 0 at the start of found, which must be as long as x, and returns
// their number. NaN is not zero.
func NonZeros[T Float](found []int32, x []T) int {
	return current[T]().findNonzero(head(found, len(x)), x)
}

// LaneMaxima finds, for each l, the largest excess max(x[j], mirror·x[j]) − limit[j] among the j
// with j%16 = l, and the first j that has it; without one above −Inf they are −Inf and l. The length
// of x is a multiple of 16, and no excess is NaN.
func LaneMaxima(x, limit []float32, mirror float32, best *[16]float32, at *[16]int32) {
	active.laneMaxima(x[:len(x)&^15], head(limit, len(x)), mirror, best, at)
}

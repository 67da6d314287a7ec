package kernel

// CombineRows sets dst = base + Σ coef[i]·row(index[i]), where row r starts at matrix[r*stride].
func CombineRows[T Float](dst, base, matrix []T, stride int, index []int32, coef []T) {
	last := len(matrix) - len(dst)
	for _, row := range index {
		if start := int(row) * stride; start < 0 || start > last {
			panic("kernel: row outside the matrix")
		}
	}
	current[T]().combineRows(dst, head(base, len(dst)), matrix, stride, index, head(coef, len(index)))
}

// FindExceeding returns each j with |x[j]| > limits[j], in increasing order. The result uses the
// memory of found, whose capacity must be at least len(x). NaN is never found.
func FindExceeding[T Float](found []int32, x, limits []T) []int32 {
	return found[:current[T]().findExceeding(found[:len(x)], x, head(limits, len(x)))]
}

// FindBelow is like FindExceeding for each j with x[j] < limit.
func FindBelow[T Float](found []int32, x []T, limit T) []int32 {
	return found[:current[T]().findBelow(found[:len(x)], x, limit)]
}

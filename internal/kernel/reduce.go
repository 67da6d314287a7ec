package kernel

// Dot returns Σ x[i]·y[i], over the elements of x.
func Dot[T Float](x, y []T) T { return current[T]().dot(x, head(y, len(x))) }

// Sum returns Σ x[i]. Long slices are summed by halves, so that rounding errors grow slowly.
func Sum[T Float](x []T) T {
	const run = 4096
	if len(x) > run {
		return Sum(x[:len(x)/2]) + Sum(x[len(x)/2:])
	}
	return current[T]().sum(x)
}

// Max returns the largest element of x, or −Inf if there is none.
func Max[T Float](x []T) T { return current[T]().largest(x) }

// AllFinite reports whether x is free of NaN and infinities.
func AllFinite[T Float](x []T) bool { return current[T]().residual(x) == 0 }

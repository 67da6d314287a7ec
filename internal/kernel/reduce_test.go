package kernel

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestReductionsMatchGonum(t *testing.T) {
	onEveryPath(t, testReductions[float32], testReductions[float64])
}

func testReductions[T Float](t *testing.T) {
	rng := seeded()
	if got := Max[T](nil); !math.IsInf(float64(got), -1) || !AllFinite[T](nil) || Sum[T](nil) != 0 {
		t.Errorf("wrong result for an empty slice")
	}
	for _, n := range lengths[1:] {
		x, y := fenced(t, noise[T](rng, n)), noise[T](rng, n)
		checkClose(t, "Sum", Sum(x), floats.Sum(widen(x)), float64(n))
		checkClose(t, "Dot", Dot(x, y), floats.Dot(widen(x), widen(y)), float64(n))
		ZipRight(Sub, x, x, 2) // A zero from beyond the end would now be the largest.
		if Max(x) != slices.Max(x) || !AllFinite(x) {
			t.Fatalf("Max = %v and AllFinite = %v for %v", Max(x), AllFinite(x), x)
		}
		for i, kept := range x {
			for _, odd := range []T{T(math.NaN()), T(math.Inf(1))} {
				x[i] = odd
				if AllFinite(x) || !identical(Max(x), odd) || !identical(Sum(x), odd) {
					t.Fatalf("%v at %d of %d went unnoticed", odd, i, n)
				}
			}
			x[i] = kept
		}
	}
}

func TestLongSumKeepsItsPrecision(t *testing.T) {
	const n = 1 << 20
	checkClose(t, "mean", Sum(slices.Repeat([]float32{0.1}, n))/n, 0.1, 4)
}

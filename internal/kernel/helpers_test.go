package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// onEveryPath runs a test for each element type that has one, on each path that the processor has.
func onEveryPath(t *testing.T, single, double func(*testing.T)) {
	defer func(before *path) { active = before }(active)
	for _, active = range paths {
		if single != nil {
			t.Run(Name()+"/float32", single)
		}
		if double != nil {
			t.Run(Name()+"/float64", double)
		}
	}
}

func withThreads(t testing.TB, n int) {
	before := Threads()
	t.Cleanup(func() { SetThreads(before) })
	SetThreads(n)
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func noise[T Float](rng *rand.Rand, n int) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = T(2*rng.Float64() - 1)
	}
	return x
}

func epsilon[T Float]() float64 {
	if sizeOf[T]() == 4 {
		return 0x1p-23
	}
	return 0x1p-52
}

// identical reports whether a and b have the same bits, counting all NaNs as one.
func identical[T Float](a, b T) bool {
	x, y := float64(a), float64(b)
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

// checkClose fails unless got is within some units of roundoff of want, at a scale of one.
func checkClose[T Float](t *testing.T, what string, got T, want, units float64) {
	if !(math.Abs(float64(got)-want) <= units*epsilon[T]()) {
		t.Helper()
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func widen[T Float](x []T) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}

func panicOf(f func()) (recovered any) {
	defer func() { recovered = recover() }()
	f()
	return nil
}

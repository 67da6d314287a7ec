package kernel

import (
	"math"
	"slices"
	"testing"
)

// lengths reaches every loop of a routine, and every size of a partial vector.
var lengths = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 31, 32, 33, 47, 48, 64, 65, 127, 255}

// awkward returns limits and special values, followed by numbers of every size.
func awkward[T Float](n int) []T {
	rng, x := seeded(), []T{T(math.NaN())}
	for _, v := range []float64{0, 1, 0.5, 2, 1e-8, 1e-20, 1e-40, 5e-324, 1e-310, 17, 86.9, 88.7, 88.8, 104, 707, 709.7, 709.8, 750, 3e38, 1e308, math.Inf(1)} {
		x = append(x, T(v), T(-v))
	}
	for len(x) < n {
		exponent := []int{0, 1, 3, 6, rng.IntN(60) - 50, rng.IntN(240) - 120}[len(x)%6]
		x = append(x, T(math.Ldexp(2*rng.Float64()-1, exponent)))
	}
	return x
}

// near reports whether got is within some units of roundoff of want. Results at the edge of the
// subnormal range may be flushed to zero.
func near[T Float](got T, want, units float64) bool {
	floor := map[int]float64{4: 0x1p-125, 8: 0x1p-1021}[sizeOf[T]()]
	if rounded := T(want); got == rounded || identical(got, rounded) {
		return true
	}
	return !math.IsInf(want, 0) && math.Abs(float64(got)-want) <= max(units*epsilon[T]()*math.Abs(want), floor)
}

// The references avoid math.Exp near overflow and math.Log of subnormal numbers, which amd64 gets wrong.
func referenceExp(x float64) float64 {
	if x > 700 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

func referenceLog(x float64) float64 {
	if x < 1e-300 {
		return math.Log(x*0x1p100) - 100*math.Ln2
	}
	return math.Log(x)
}

var unaryReferences = map[Unary]func(x float64) float64{
	Neg: func(x float64) float64 { return -x }, Abs: math.Abs, Sqrt: math.Sqrt,
	Sign:    func(x float64) float64 { return max(-1, min(1, x*1e300*1e300)) },
	Square:  func(x float64) float64 { return x * x },
	Inverse: func(x float64) float64 { return 1 / x },
	Exp:     referenceExp, Log: referenceLog, Log1p: math.Log1p, Tanh: math.Tanh, Sin: math.Sin, Cos: math.Cos,
	Sigmoid: func(x float64) float64 { return math.Exp(min(x, 0)) / (1 + math.Exp(-math.Abs(x))) },
	Softplus: func(x float64) float64 {
		if x > 40 {
			return x
		}
		return math.Log1p(math.Exp(x))
	},
}

func TestMapMatchesMath(t *testing.T) { onEveryPath(t, testMap[float32], testMap[float64]) }

func testMap[T Float](t *testing.T) {
	x := awkward[T](6000)
	y := make([]T, len(x))
	for op := range unaryCount {
		Map(op, y, x)
		for i, v := range x {
			if want := unaryReferences[op](float64(v)); !near(y[i], want, 3) {
				t.Fatalf("function %d of %v = %v, want %v", op, v, y[i], want)
			}
		}
		checkTiling(t, y, x, func(dst, x []T, _ int) { Map(op, dst, x) })
	}
}

// checkTiling checks that run, given a piece of x in place, reproduces that piece of whole exactly.
func checkTiling[T Float](t *testing.T, whole, x []T, run func(dst, x []T, start int)) {
	t.Helper()
	for start, n := range lengths {
		piece := fenced(t, x[start:start+n])
		run(piece, piece, start)
		if !slices.EqualFunc(piece, whole[start:start+n], identical) {
			t.Fatalf("%d elements from %d: got %v, want %v", n, start, piece, whole[start:start+n])
		}
	}
}

func referenceBinary(op Binary, a, b float64) float64 {
	holds, compares := map[Binary]bool{
		Less: a < b, LessEqual: a <= b, Greater: a > b, GreaterEqual: a >= b, Equal: a == b, NotEqual: a != b,
	}[op]
	switch {
	case op == Pow:
		return math.Pow(a, b)
	case math.IsNaN(a) || math.IsNaN(b):
		return math.NaN()
	case compares:
		return map[bool]float64{true: 1}[holds]
	}
	return [...]float64{Add: a + b, Sub: a - b, Mul: a * b, Div: a / b, Minimum: math.Min(a, b), Maximum: math.Max(a, b)}[op]
}

func TestZipMatchesMath(t *testing.T) { onEveryPath(t, testZip[float32], testZip[float64]) }

func testZip[T Float](t *testing.T) {
	x := awkward[T](300)
	y := make([]T, len(x))
	for op := range binaryCount {
		for _, s := range []T{x[0], 0, -1, 0.3, T(math.Inf(1))} {
			same := slices.Repeat([]T{s}, len(x))
			check := func(order func(v float64) (a, b float64)) {
				for i, v := range x {
					if a, b := order(float64(v)); !near(y[i], referenceBinary(op, a, b), 0) {
						t.Fatalf("function %d of %v and %v = %v", op, a, b, y[i])
					}
				}
			}
			ZipRight(op, y, x, s)
			check(func(v float64) (a, b float64) { return v, float64(s) })
			checkTiling(t, y, x, func(dst, x []T, _ int) { ZipRight(op, dst, x, s) })
			checkTiling(t, y, x, func(dst, x []T, _ int) { Zip(op, dst, x, same) })
			ZipLeft(op, y, s, x)
			check(func(v float64) (a, b float64) { return float64(s), v })
			checkTiling(t, y, x, func(dst, x []T, _ int) { ZipLeft(op, dst, s, x) })
		}
	}
}

func TestMultiplyAdds(t *testing.T) {
	onEveryPath(t, testMultiplyAdds[float32], testMultiplyAdds[float64])
}

func testMultiplyAdds[T Float](t *testing.T) {
	rng := seeded()
	x, b, c := noise[T](rng, 300), noise[T](rng, 300), noise[T](rng, 300)
	for name, form := range map[string]struct {
		run  func(dst, x []T, at int)
		want func(i int) T
	}{
		"MulAdd":    {func(dst, x []T, at int) { MulAdd(dst, x, b[at:], c[at:]) }, func(i int) T { return x[i]*b[i] + c[i] }},
		"AddScaled": {func(dst, x []T, at int) { AddScaled(dst, x, 0.3, b[at:]) }, func(i int) T { return x[i] + 0.3*b[i] }},
		"Affine":    {func(dst, x []T, _ int) { Affine(dst, x, 0.3, -1) }, func(i int) T { return 0.3*x[i] - 1 }},
		"Axpby":     {func(dst, x []T, at int) { Axpby(dst, 0.3, x, -0.7, b[at:]) }, func(i int) T { return 0.3*x[i] - 0.7*b[i] }},
		"Axpy":      {func(dst, _ []T, at int) { Axpy(0.3, b[at:][:len(dst)], dst) }, func(i int) T { return x[i] + 0.3*b[i] }},
		"Scale":     {func(dst, _ []T, _ int) { Scale(0.3, dst) }, func(i int) T { return 0.3 * x[i] }},
		"Fill":      {func(dst, _ []T, _ int) { Fill(dst, 7) }, func(int) T { return 7 }},
	} {
		y := slices.Clone(x)
		form.run(y, x, 0)
		for i := range y {
			checkClose(t, name, y[i], float64(form.want(i)), 2)
		}
		checkTiling(t, y, x, form.run)
	}
}

func TestNarrow(t *testing.T) {
	onEveryPath(t, nil, func(t *testing.T) {
		src := awkward[float64](300)
		for _, n := range lengths {
			dst := fenced(t, make([]float32, n))
			Narrow(dst, src)
			if !slices.EqualFunc(dst, src[:n], func(a float32, b float64) bool { return identical(a, float32(b)) }) {
				t.Fatalf("got %v for %v", dst, src[:n])
			}
		}
	})
}

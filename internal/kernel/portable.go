package kernel

import "math"

const (
	portablePanelWidth    = 4
	portableSparseColumns = 64
)

func portablePath() *path {
	return &path{
		name:       "portable",
		f32:        portableRoutines[float32](portableBlocking),
		f64:        portableRoutines[float64](portableBlocking),
		randomBits: randomBitsGo,
		laneMaxima: laneMaximaGo, narrow: narrowGo, solveLower: solveLowerGo, solveLowerT: solveLowerTGo,
	}
}

// portableRoutines returns plain Go loops, which are also the definition of what the assembly does.
func portableRoutines[T Float](b blocking) routines[T] {
	r := routines[T]{
		blocking: b, lanes: 1, panelWidth: portablePanelWidth, sparseColumns: portableSparseColumns,
		mulAdd: mulAddGo[T], addScaled: addScaledGo[T], affine: affineGo[T], axpby: axpbyGo[T],
		fill: fillGo[T],
		dot:  dotGo[T], sum: sumGo[T], largest: largestGo[T], residual: residualGo[T],
		subtractRows: subtractRowsGo[T],
		findBelow:    findBelowGo[T], findNonzero: findNonzeroGo[T],
		markLevels: markLevelsGo[T], tabulate: tabulateGo[T], lookUp: lookUpGo[T], mergeSums: mergeSumsGo[T],
		markNonzeros: markNonzerosGo[T], sparse: sparseGo[T], pack: packGo[T], transpose: transposeGo[T],
		uniform: uniformGo[T], boxMuller: boxMullerGo[T],
	}
	for op, f := range unaryFunctions {
		r.unary[op] = func(dst, x []T) {
			for i, v := range x {
				dst[i] = T(f(float64(v)))
			}
		}
	}
	for op := range binaryCount {
		r.zip[op] = func(dst, a, b []T) { zipGo(op, dst, a, b, 1, 1) }
		r.zipRight[op] = func(dst, a []T, s T) { zipGo(op, dst, a, []T{s}, 1, 0) }
		r.zipLeft[op] = func(dst, b []T, s T) { zipGo(op, dst, []T{s}, b, 0, 1) }
	}
	for i := range r.strip {
		r.strip[i] = stripGo[T](i + 1)
	}
	return r
}

var unaryFunctions = [unaryCount]func(float64) float64{
	Neg:      func(x float64) float64 { return -x },
	Abs:      math.Abs,
	Sign:     func(x float64) float64 { return truth(x > 0, x, 0) - truth(x < 0, x, 0) },
	Square:   func(x float64) float64 { return x * x },
	Sqrt:     math.Sqrt,
	Inverse:  func(x float64) float64 { return 1 / x },
	Exp:      expGo,
	Log:      logGo,
	Log1p:    math.Log1p,
	Sigmoid:  func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	Softplus: func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) },
	Tanh:     math.Tanh,
	Sin:      math.Sin,
	Cos:      math.Cos,
}

// expGo avoids the last third of a binade, where math.Exp overflows too early on amd64.
func expGo(x float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// logGo avoids subnormal numbers, which math.Log misreads on amd64.
func logGo(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p52) - 52*math.Ln2
	}
	return math.Log(x)
}

// truth returns the outcome of comparing a with b as a number.
func truth[T Float](holds bool, a, b T) T {
	switch {
	case math.IsNaN(float64(a)) || math.IsNaN(float64(b)):
		return a + b
	case holds:
		return 1
	}
	return 0
}

// zipGo steps through a and b by 1, or by 0 for a scalar.
func zipGo[T Float](op Binary, dst, a, b []T, stepA, stepB int) {
	for i := range dst {
		x, y := a[i*stepA], b[i*stepB]
		switch op {
		case Add:
			dst[i] = x + y
		case Sub:
			dst[i] = x - y
		case Mul:
			dst[i] = x * y
		case Div:
			dst[i] = x / y
		case Minimum:
			dst[i] = min(x, y)
		case Maximum:
			dst[i] = max(x, y)
		case Less:
			dst[i] = truth(x < y, x, y)
		case LessEqual:
			dst[i] = truth(x <= y, x, y)
		case Greater:
			dst[i] = truth(x > y, x, y)
		case GreaterEqual:
			dst[i] = truth(x >= y, x, y)
		case Equal:
			dst[i] = truth(x == y, x, y)
		case NotEqual:
			dst[i] = truth(x != y, x, y)
		case Pow:
			dst[i] = T(math.Pow(float64(x), float64(y)))
		}
	}
}

func mulAddGo[T Float](dst, a, b, c []T) {
	for i := range dst {
		dst[i] = a[i]*b[i] + c[i]
	}
}

func addScaledGo[T Float](dst, a, b []T, s T) {
	for i := range dst {
		dst[i] = a[i] + s*b[i]
	}
}

func affineGo[T Float](dst, x []T, s, t T) {
	for i := range dst {
		dst[i] = s*x[i] + t
	}
}

func axpbyGo[T Float](dst, x, y []T, s, t T) {
	for i := range dst {
		dst[i] = s*x[i] + t*y[i]
	}
}

func fillGo[T Float](dst []T, s T) {
	for i := range dst {
		dst[i] = s
	}
}

func dotGo[T Float](x, y []T) T {
	var sum float64
	for i, v := range x {
		sum += float64(v) * float64(y[i])
	}
	return T(sum)
}

func sumGo[T Float](x []T) T {
	var sum float64
	for _, v := range x {
		sum += float64(v)
	}
	return T(sum)
}

func largestGo[T Float](x []T) T {
	largest := T(math.Inf(-1))
	for _, v := range x {
		largest = max(largest, v)
	}
	return largest
}

func residualGo[T Float](x []T) (sum T) {
	for _, v := range x {
		sum += v * 0
	}
	return sum
}

func subtractRowsGo[T Float](dst, base, matrix []T, stride int, index []int32, coef []T) {
	copy(dst, base)
	for i, row := range index {
		addScaledGo(dst, dst, matrix[int(row)*stride:], -coef[i])
	}
}

// findGo lists the indices of found for which wanted holds.
func findGo(found []int32, wanted func(j int) bool) (n int) {
	for j := range found {
		if wanted(j) {
			found[n] = int32(j)
			n++
		}
	}
	return n
}

func findBelowGo[T Float](found []int32, x []T, limit T) int {
	return findGo(found, func(j int) bool { return x[j] < limit })
}

func findNonzeroGo[T Float](found []int32, x []T) int {
	return findGo(found, func(j int) bool { return x[j] != 0 })
}

func laneMaximaGo(x, limit []float32, mirror float32, best *[16]float32, at *[16]int32) {
	for l := range best {
		best[l], at[l] = float32(math.Inf(-1)), int32(l)
	}
	for j, v := range x {
		if excess := max(v, mirror*v) - limit[j]; excess > best[j%16] {
			best[j%16], at[j%16] = excess, int32(j)
		}
	}
}

func narrowGo(dst []float32, src []float64) {
	for i, v := range src {
		dst[i] = float32(v)
	}
}

func solveLowerGo(x, l, inverse []float64, ld int) {
	for i := range x {
		x[i] = (x[i] - dotGo(x[:i], l[i*ld:])) * inverse[i]
	}
}

func solveLowerTGo(x, l, inverse []float64, ld int) {
	for i := len(x) - 1; i >= 0; i-- {
		x[i] *= inverse[i]
		addScaledGo(x[:i], x, l[i*ld:], -x[i])
	}
}

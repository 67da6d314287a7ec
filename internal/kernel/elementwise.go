package kernel

// Unary is a function of one element.
type Unary int

// The functions that Map applies.
const (
	Neg Unary = iota
	Abs
	Sign // −1, 0 or 1
	Square
	Sqrt
	Inverse // 1/x
	Exp
	Log
	Log1p
	Sigmoid
	Softplus // log(1 + exp(x))
	Tanh
	Sin
	Cos
	unaryCount
)

// Binary is a function of two elements.
type Binary int

// The functions that Zip applies. A comparison gives 1 or 0, or NaN if either side is NaN.
const (
	Add Binary = iota
	Sub
	Mul
	Div
	Minimum
	Maximum
	Less
	LessEqual
	Greater
	GreaterEqual
	Equal
	NotEqual
	Pow
	binaryCount
)

// Map sets dst[i] = op(x[i]).
func Map[T Float](op Unary, dst, x []T) { current[T]().unary[op](dst, head(x, len(dst))) }

// Zip sets dst[i] = op(a[i], b[i]).
func Zip[T Float](op Binary, dst, a, b []T) {
	current[T]().zip[op](dst, head(a, len(dst)), head(b, len(dst)))
}

// ZipRight sets dst[i] = op(a[i], s).
func ZipRight[T Float](op Binary, dst, a []T, s T) {
	current[T]().zipRight[op](dst, head(a, len(dst)), s)
}

// ZipLeft sets dst[i] = op(s, b[i]).
func ZipLeft[T Float](op Binary, dst []T, s T, b []T) {
	current[T]().zipLeft[op](dst, head(b, len(dst)), s)
}

// MulAdd sets dst[i] = a[i]·b[i] + c[i].
func MulAdd[T Float](dst, a, b, c []T) {
	current[T]().mulAdd(dst, head(a, len(dst)), head(b, len(dst)), head(c, len(dst)))
}

// AddScaled sets dst[i] = a[i] + s·b[i].
func AddScaled[T Float](dst, a []T, s T, b []T) {
	current[T]().addScaled(dst, head(a, len(dst)), head(b, len(dst)), s)
}

// Affine sets dst[i] = s·x[i] + t.
func Affine[T Float](dst, x []T, s, t T) { current[T]().affine(dst, head(x, len(dst)), s, t) }

// Axpby sets dst[i] = s·x[i] + t·y[i].
func Axpby[T Float](dst []T, s T, x []T, t T, y []T) {
	current[T]().axpby(dst, head(x, len(dst)), head(y, len(dst)), s, t)
}

// Axpy adds alpha·x[i] to y[i], for each element of x.
func Axpy[T Float](alpha T, x, y []T) {
	y = head(y, len(x))
	current[T]().addScaled(y, y, x, alpha)
}

// Scale multiplies x by alpha.
func Scale[T Float](alpha T, x []T) { current[T]().zipRight[Mul](x, x, alpha) }

// Fill sets every element of dst to s.
func Fill[T Float](dst []T, s T) { current[T]().fill(dst, s) }

// Narrow rounds src to float32.
func Narrow(dst []float32, src []float64) { active.narrow(dst, head(src, len(dst))) }

package formula

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/registry"
)

// Functions holds the functions that a formula can call. One that is registered here can be named in any formula,
// those of a config included, and in a saved model that a program with the same function opens.
var Functions = registry.New[Function]("function")

// A Function is what a call in a formula stands for. Its derivatives, and whether it is affine or mixes the rows of a
// batch, are read from the nodes that it builds. For what no method of the builder gives, use graph.Builder.Apply.
type Function interface {
	// Arity returns the number of arguments.
	Arity() int
	// Build returns the result for that many matrices. It reports a fault by b.Fail.
	Build(b *graph.Builder, args []*gorgonia.Node) *gorgonia.Node
}

var operators = map[string]binary{
	"+": (*graph.Builder).Add,
	"-": (*graph.Builder).Sub,
	"*": (*graph.Builder).Mul,
	"/": (*graph.Builder).Div,
	"^": (*graph.Builder).Pow,
	"@": (*graph.Builder).MatMul,
}

func init() {
	add := func(name, summary string, f Function) {
		Functions.Register(name, summary, func() Function { return f })
	}
	add("T", "the transpose", unary((*graph.Builder).T))
	add("abs", "the absolute value of each element", unary((*graph.Builder).Abs))
	add("sign", "−1, 0 or 1 for each element", unary((*graph.Builder).Sign))
	add("sqrt", "the square root of each element", unary((*graph.Builder).Sqrt))
	add("exp", "e to the power of each element", unary((*graph.Builder).Exp))
	add("log", "the natural logarithm of each element", unary((*graph.Builder).Log))
	add("log1p", "log(1 + x), accurately for small x", unary((*graph.Builder).Log1p))
	add("sigmoid", "1 / (1 + exp(-x))", unary((*graph.Builder).Sigmoid))
	add("softplus", "log(1 + exp(x)), without overflow", unary((*graph.Builder).Softplus))
	add("tanh", "the hyperbolic tangent of each element", unary((*graph.Builder).Tanh))
	add("relu", "maximum(0, x)", unary((*graph.Builder).Relu))
	add("sin", "the sine of each element", unary((*graph.Builder).Sin))
	add("cos", "the cosine of each element", unary((*graph.Builder).Cos))
	add("lgamma", "the logarithm of the gamma function of each element", unary((*graph.Builder).Lgamma))
	add("erfc", "the complementary error function of each element", unary((*graph.Builder).Erfc))
	add("stop", "x, with no derivative passing through", unary((*graph.Builder).Stop))
	add("minimum", "the smaller of each pair of elements", binary((*graph.Builder).Minimum))
	add("maximum", "the larger of each pair of elements", binary((*graph.Builder).Maximum))
	add("sum", "the sum, of all elements or along an axis", reduction((*graph.Builder).Sum))
	add("mean", "the mean, of all elements or along an axis", reduction((*graph.Builder).Mean))
	add("max", "the largest, of all elements or along an axis", reduction((*graph.Builder).Max))
	add("logsumexp", "log(sum(exp(x))) without overflow, of all elements or along an axis", reduction((*graph.Builder).LogSumExp))
	add("norm1", "the 1-norm, of all elements or along an axis", reduction((*graph.Builder).Norm1))
	add("norm2", "the 2-norm, of all elements or along an axis", reduction((*graph.Builder).Norm2))
	add("softmax", "exp(x) / sum(exp(x)) without overflow, along each row or along an axis", rowwise((*graph.Builder).Softmax))
	add("diag", "the diagonal matrix of a row or a column, or the diagonal of a square matrix as a row", unary((*graph.Builder).Diag))
	add("logdet", "the logarithm of the absolute determinant of a square matrix", unary((*graph.Builder).LogDet))
	add("eye", "eye(n) is the identity matrix with the side n", identity{})
	add("concat", "matrices side by side, or with a last argument of 0, one above the next", joining{})
	add("normal", "standard normal noise of x's shape, drawn anew at each step", noise(Noise.Normal))
	add("uniform", "noise from 0 to 1 of x's shape, drawn anew at each step", noise(Noise.Uniform))
	add("row", "row(x, k) is row k, counted from 0", part((*graph.Builder).SliceRows))
	add("column", "column(x, k) is column k, counted from 0", part((*graph.Builder).SliceCols))
	add("stat", "stat(x, k) is sufficient statistic k of the block x, counted from 1", statistic{})
}

// These are the kinds of function that are built in. All but the first two need what only a formula can give them: a
// literal number, a size or a source of noise. Their Build methods do without it, as far as they can.
type (
	unary     func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node
	binary    func(b *graph.Builder, x, y *gorgonia.Node) *gorgonia.Node
	reduction func(b *graph.Builder, x *gorgonia.Node, axis int) *gorgonia.Node
	part      func(b *graph.Builder, x *gorgonia.Node, from, to int) *gorgonia.Node
	rowwise   func(b *graph.Builder, x *gorgonia.Node, axis int) *gorgonia.Node
	noise     func(source Noise, like *gorgonia.Node) *gorgonia.Node
	statistic struct{}
	identity  struct{}
	joining   struct{}
)

func (unary) Arity() int     { return 1 }
func (binary) Arity() int    { return 2 }
func (reduction) Arity() int { return 1 }
func (part) Arity() int      { return 1 }
func (statistic) Arity() int { return 1 }
func (rowwise) Arity() int   { return 1 }
func (noise) Arity() int     { return 1 }
func (identity) Arity() int  { return 1 }
func (joining) Arity() int   { return 2 }

func (f unary) Build(b *graph.Builder, x []*gorgonia.Node) *gorgonia.Node   { return f(b, x[0]) }
func (f binary) Build(b *graph.Builder, x []*gorgonia.Node) *gorgonia.Node  { return f(b, x[0], x[1]) }
func (f part) Build(b *graph.Builder, x []*gorgonia.Node) *gorgonia.Node    { return f(b, x[0], 0, 1) }
func (statistic) Build(_ *graph.Builder, x []*gorgonia.Node) *gorgonia.Node { return x[0] }
func (f rowwise) Build(b *graph.Builder, x []*gorgonia.Node) *gorgonia.Node { return f(b, x[0], 1) }
func (joining) Build(b *graph.Builder, x []*gorgonia.Node) *gorgonia.Node   { return b.Concat(1, x...) }
func (identity) Build(b *graph.Builder, x []*gorgonia.Node) *gorgonia.Node {
	_, side := graph.Shape(x[0])
	return b.Eye(side)
}
func (noise) Build(b *graph.Builder, _ []*gorgonia.Node) *gorgonia.Node {
	return b.Fail(errors.New("this draws noise, which only a loss or a penalty on a model's parameters may do; an energy, features and codes must be the same each time"))
}
func (f reduction) Build(b *graph.Builder, x []*gorgonia.Node) *gorgonia.Node {
	return f(b, x[0], graph.All)
}

// checkCall examines the arguments of a call of f.
func checkCall(f Function, e *expr) error {
	count := len(e.args)
	switch f.(type) {
	case reduction, rowwise:
		if count != 1 && count != 2 {
			return e.at.errorf("%s takes a matrix and perhaps an axis, not %d arguments", e.word, count)
		}
		if axis := e.args[count-1]; count == 2 && !axis.is(0) && !axis.is(1) {
			hint := ""
			if e.word == "max" {
				hint = "; the larger of two values is maximum(x, y)"
			}
			return axis.at.errorf("the axis must be 0 (down the rows) or 1 (along each row)%s", hint)
		}
	case joining:
		if len(matrices(f, e)) < 2 {
			return e.at.errorf("concat takes two or more matrices and perhaps an axis, as in concat(x, y) or concat(x, y, 0)")
		}
	case part:
		if count != 2 || !e.args[1].isWhole(0) {
			return e.at.errorf("%s takes a matrix and a whole number from 0, as in %[1]s(x, 0)", e.word)
		}
	case statistic:
		if count != 2 || e.args[0].kind != name || !e.args[1].isWhole(1) {
			return e.at.errorf("stat takes a block's name and a whole number from 1, as in stat(x, 2)")
		}
	default:
		if count != f.Arity() {
			wanted := map[int]string{1: "one argument", 2: "two arguments"}[f.Arity()]
			return e.at.errorf("%s takes %s, not %d", e.word, cmp.Or(wanted, fmt.Sprint(f.Arity(), " arguments")), count)
		}
	}
	return nil
}

// matrices returns the arguments of a call of f that are built as nodes. Any that follow are literal.
func matrices(f Function, e *expr) []*expr {
	switch f.(type) {
	case identity:
		return nil
	case joining:
		if last := len(e.args) - 1; last >= 0 && (e.args[last].is(0) || e.args[last].is(1)) {
			return e.args[:last]
		}
		return e.args
	}
	return e.args[:f.Arity()]
}

func (e *expr) is(value float64) bool { return e.kind == number && e.value == value }

func (e *expr) isWhole(least float64) bool {
	return e.kind == number && e.value >= least && e.value < math.MaxInt32 && e.value == math.Floor(e.value)
}

// stable rewrites the logarithms that overflow or lose their digits when taken as written.
func stable(e *expr) *expr {
	if e.kind != call || e.word != "log" && e.word != "log1p" {
		return e
	}
	wrap := func(kind exprKind, word string, arg *expr) *expr {
		return &expr{kind: kind, word: word, args: []*expr{arg}, at: e.at}
	}
	switch x := e.args[0]; {
	case e.word == "log1p" && x.kind == call && x.word == "exp":
		return wrap(call, "softplus", x.args[0])
	case e.word == "log" && x.kind == call && x.word == "sigmoid":
		return wrap(operator, "-", wrap(call, "softplus", wrap(operator, "-", x.args[0])))
	case e.word == "log" && x.kind == operator && x.word == "+":
		for i, arg := range x.args {
			if arg.is(1) {
				return stable(wrap(call, "log1p", x.args[1-i]))
			}
		}
	}
	return e
}

package formula

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

type binaryFunc func(b *graph.Builder, x, y *gorgonia.Node) *gorgonia.Node

// function has one field set, or none for stat, which the scope answers.
type function struct {
	unary  func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node
	binary binaryFunc
	reduce func(b *graph.Builder, x *gorgonia.Node, axis int) *gorgonia.Node
	part   func(b *graph.Builder, x *gorgonia.Node, index int) *gorgonia.Node
}

var operators = map[string]binaryFunc{
	"+": (*graph.Builder).Add,
	"-": (*graph.Builder).Sub,
	"*": (*graph.Builder).Mul,
	"/": (*graph.Builder).Div,
	"^": (*graph.Builder).Pow,
	"@": (*graph.Builder).MatMul,
}

var functions = map[string]function{
	"T":         {unary: (*graph.Builder).T},
	"abs":       {unary: (*graph.Builder).Abs},
	"sign":      {unary: (*graph.Builder).Sign},
	"sqrt":      {unary: (*graph.Builder).Sqrt},
	"exp":       {unary: (*graph.Builder).Exp},
	"log":       {unary: (*graph.Builder).Log},
	"log1p":     {unary: (*graph.Builder).Log1p},
	"sigmoid":   {unary: (*graph.Builder).Sigmoid},
	"softplus":  {unary: (*graph.Builder).Softplus},
	"tanh":      {unary: (*graph.Builder).Tanh},
	"relu":      {unary: (*graph.Builder).Relu},
	"sin":       {unary: (*graph.Builder).Sin},
	"cos":       {unary: (*graph.Builder).Cos},
	"lgamma":    {unary: (*graph.Builder).Lgamma},
	"stop":      {unary: (*graph.Builder).Stop},
	"minimum":   {binary: (*graph.Builder).Minimum},
	"maximum":   {binary: (*graph.Builder).Maximum},
	"sum":       {reduce: (*graph.Builder).Sum},
	"mean":      {reduce: (*graph.Builder).Mean},
	"max":       {reduce: (*graph.Builder).Max},
	"logsumexp": {reduce: (*graph.Builder).LogSumExp},
	"norm1":     {reduce: (*graph.Builder).Norm1},
	"norm2":     {reduce: (*graph.Builder).Norm2},
	"row":       {part: func(b *graph.Builder, x *gorgonia.Node, k int) *gorgonia.Node { return b.SliceRows(x, k, k+1) }},
	"column":    {part: func(b *graph.Builder, x *gorgonia.Node, k int) *gorgonia.Node { return b.SliceCols(x, k, k+1) }},
	"stat":      {},
}

// check examines the arguments of a call of f.
func (f function) check(e *expr) error {
	count := len(e.args)
	switch {
	case f.unary != nil:
		if count != 1 {
			return e.at.errorf("%s takes one argument, not %d", e.word, count)
		}
	case f.binary != nil:
		if count != 2 {
			return e.at.errorf("%s takes two arguments, not %d", e.word, count)
		}
	case f.reduce != nil:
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
	case f.part != nil:
		if count != 2 || !e.args[1].isWhole(0) {
			return e.at.errorf("%s takes a matrix and a whole number from 0, as in %[1]s(x, 0)", e.word)
		}
	case count != 2 || e.args[0].kind != name || !e.args[1].isWhole(1):
		return e.at.errorf("stat takes a block's name and a whole number from 1, as in stat(x, 2)")
	}
	return nil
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

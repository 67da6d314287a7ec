package ir

import (
	"math"

	"github.com/harmonium/harmonium/internal/kernel"
)

// class says along which axes a node varies. The class of a broadcast is the bitwise or.
type class int

const (
	scalar class = iota
	row
	column
	full
)

func classOf(n *Node) class { return class(min(n.Cols-1, 1) + 2*min(n.Rows-1, 1)) }

// term is a rows×cols value, held as the broadcast product of a number and at most one node of each class.
type term struct {
	rows, cols int
	number     float64
	factors    [4]*Node
}

func termOf(n *Node, rows, cols int) term {
	x := term{rows: rows, cols: cols, number: 1}
	switch {
	case n == nil:
	case n.Op == Const:
		x.number = n.Value
	default:
		x.factors[classOf(n)] = n
	}
	return x
}

func (x term) constant() bool { return x.factors == [4]*Node{} }

// compact multiplies x out, smallest factors first, without repeating it along an axis where it is constant.
func (t table) compact(x term) *Node {
	small, f := x.factors[scalar], x.factors
	if x.number != 1 || x.constant() {
		small = t.times(small, t.constant(x.number))
	}
	if f[row] != nil {
		return t.times(t.times(f[full], t.times(f[row], small)), f[column])
	}
	return t.times(f[full], t.times(f[column], small))
}

// whole multiplies x out in its own shape.
func (t table) whole(x term) *Node { return t.expand(t.compact(x), x.rows, x.cols) }

func (t table) mul(x, y term) term {
	z := term{rows: max(x.rows, y.rows), cols: max(x.cols, y.cols), number: x.number * y.number}
	if z.number != 0 {
		for c := range z.factors {
			z.factors[c] = t.times(x.factors[c], y.factors[c])
		}
	}
	return z
}

// div divides one factor of x and leaves the others outside. It uses no reciprocal where x has a factor to divide,
// so that 41/41 stays exactly 1.
func (t table) div(x, y term) term {
	x.rows, x.cols = max(x.rows, y.rows), max(x.cols, y.cols)
	divisor := t.compact(y)
	for c := full; c >= scalar; c-- {
		if x.factors[c] != nil && c|classOf(divisor) == c {
			x.factors[c] = t.zip(kernel.Div, x.factors[c], divisor)
			return x
		}
	}
	if divisor.Op == Const {
		x.number /= divisor.Value
		return x
	}
	return t.mul(x, termOf(t.unary(kernel.Inverse, divisor), 1, 1))
}

// add keeps what x and y have in common outside the sum.
func (t table) add(x, y term) term {
	common := term{rows: max(x.rows, y.rows), cols: max(x.cols, y.cols), number: 1}
	switch {
	case x.number == 0:
		return t.mul(common, y)
	case y.number == 0:
		return t.mul(common, x)
	}
	for c, factor := range x.factors {
		if factor == y.factors[c] {
			common.factors[c], x.factors[c], y.factors[c] = factor, nil, nil
		}
	}
	if x.constant() && y.constant() {
		return t.mul(common, term{number: x.number + y.number})
	}
	if size := math.Abs(x.number); size == math.Abs(y.number) && !math.IsInf(size, 0) {
		common.number, x.number, y.number = size, x.number/size, y.number/size
	}
	if x.number < 0 {
		x, y = y, x
	}
	if x.number < 0 {
		common.number, x.number, y.number = -common.number, -x.number, -y.number
	}
	fn := kernel.Add
	if y.number < 0 && !y.constant() {
		fn, y.number = kernel.Sub, -y.number
	}
	return t.mul(common, termOf(t.zip(fn, t.compact(x), t.compact(y)), 1, 1))
}

func (x term) negated() term {
	x.number = -x.number
	return x
}

func (t table) transposed(x term) term {
	f := x.factors
	x.rows, x.cols = x.cols, x.rows
	x.factors = [4]*Node{f[scalar], t.transpose(f[column]), t.transpose(f[row]), t.transpose(f[full])}
	return x
}

func (t table) reshaped(x term, rows, cols int) term {
	switch {
	case x.rows == rows && x.cols == cols:
		return x
	case x.rows == cols && min(rows, cols) == 1:
		return t.transposed(x)
	case x.constant():
		return term{rows: rows, cols: cols, number: x.number}
	}
	return termOf(t.view(t.whole(x), 0, rows, cols), rows, cols)
}

// sum reduces x to rows×cols. Factors that are constant along the summed axes stay outside.
func (t table) sum(x term, rows, cols int) term {
	var summed class
	if rows < x.rows {
		summed |= column
	}
	if cols < x.cols {
		summed |= row
	}
	if summed == full && x.factors[full] == nil {
		return t.sum(t.sum(x, 1, x.cols), 1, 1)
	}
	outside, inside := x, term{number: 1}
	outside.rows, outside.cols = rows, cols
	for c := range x.factors {
		if class(c)&summed != 0 {
			inside.factors[c], outside.factors[c] = x.factors[c], nil
		}
	}
	if inside.constant() {
		outside.number *= float64(x.rows * x.cols / (rows * cols))
		return outside
	}
	if pair := inside.factors[full]; summed == column && inside.factors[column] == nil && pair.is(kernel.Mul) {
		for i, arg := range pair.Args {
			if dots, ok := t.columnDots(arg, pair.Args[1-i], 4); ok && arg.SameShape(pair) {
				return t.mul(outside, dots)
			}
		}
	}
	return t.mul(outside, termOf(t.reduce(Sum, t.compact(inside), rows, cols), 1, 1))
}

// columnDots returns the column sums of w∘y, if y is vᵀ·g, or a short sum of such, and v·w exists already: they are
// then those of g∘(v·w). So the derivative of a gate in v·(w∘gate) needs no stored weight gradient.
func (t table) columnDots(w, y *Node, depth int) (_ term, ok bool) {
	switch {
	case depth == 0 || !y.SameShape(w):
	case y.is(kernel.Add) || y.is(kernel.Sub):
		left, leftOK := t.columnDots(w, y.Args[0], depth-1)
		right, rightOK := t.columnDots(w, y.Args[1], depth-1)
		if y.is(kernel.Sub) {
			right = right.negated()
		}
		return t.add(left, right), leftOK && rightOK
	case y.Op == Product:
		a, g := t.operands(y)
		v, weights := t.transpose(a), (*Node)(nil)
		if v.is(kernel.Mul) && classOf(v.Args[1]) == column && v.Args[0].SameShape(v) {
			v, weights = v.Args[0], v.Args[1]
		}
		if drive := t[keyOf(productOf(summand{t.constant(1), v, w}))]; drive != nil && v.Rows < v.Cols {
			return termOf(t.reduce(Sum, t.times(t.times(drive, g), weights), 1, w.Cols), 1, w.Cols), true
		}
	}
	return term{}, false
}

// matMulTerms returns x·y with all factors outside, but for those along the inner axis, which join the smaller
// matrix.
func (t table) matMulTerms(x, y term) term {
	if x.cols == 1 {
		return t.mul(x, y)
	}
	outside := t.mul(
		term{x.rows, 1, x.number, [4]*Node{scalar: x.factors[scalar], column: x.factors[column]}},
		term{1, y.cols, y.number, [4]*Node{scalar: y.factors[scalar], row: y.factors[row]}})
	a, b := x.factors[full], y.factors[full]
	inner := t.times(x.factors[row], t.transpose(y.factors[column]))
	var core term
	switch {
	case a == nil && (b == nil || inner == nil):
		core = t.sum(t.mul(termOf(b, y.rows, y.cols), termOf(t.transpose(inner), 1, 1)), 1, y.cols)
	case b == nil && inner == nil:
		core = t.sum(termOf(a, x.rows, x.cols), x.rows, 1)
	case a == nil:
		core = termOf(t.matMul(inner, b), 1, 1)
	case b == nil:
		core = termOf(t.matMul(a, t.transpose(inner)), 1, 1)
	case a.Size() <= b.Size():
		core = termOf(t.matMul(t.times(a, inner), b), 1, 1)
	default:
		core = termOf(t.matMul(a, t.times(b, t.transpose(inner))), 1, 1)
	}
	return t.mul(outside, core)
}

package ir

import (
	"math"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph/internal/stock"
	"github.com/harmonium/harmonium/internal/kernel"
)

// An Update overwrites an input with a value.
type Update struct{ Input, Value *gorgonia.Node }

// Lower returns a Store for each output and then for each update. Nodes whose elements are not dt are left to
// their ops.
func Lower(dt tensor.Dtype, outputs []*gorgonia.Node, updates []Update) []*Node {
	l := &lowering{table: table{}, dtype: dt, terms: map[*gorgonia.Node]term{}, funcs: map[any]*stock.Func{}}
	var stores []*Node
	store := func(target, value *Node) {
		stores = append(stores, l.node(Attributes{Op: Store, Rows: target.Rows, Cols: target.Cols, Target: target}, value))
	}
	for i, n := range outputs {
		value := l.whole(l.lower(n))
		store(l.node(Attributes{Op: Output, Rows: value.Rows, Cols: value.Cols, Fn: i}), value)
	}
	for _, u := range updates {
		value := l.whole(l.lower(u.Value))
		if base, _ := value.Base(); slices.ContainsFunc(updates, func(other Update) bool { return other.Input == base.Source }) {
			value = l.elementwise(Attributes{Op: Copy}, value) // Two inputs may be trading values.
		}
		store(l.foreign(Input, u.Input), value)
	}
	return l.joinArithmetic(l.stackProducts(stores))
}

type lowering struct {
	table
	dtype tensor.Dtype
	terms map[*gorgonia.Node]term
	funcs map[any]*stock.Func
}

var (
	unaryKernels = map[string]kernel.Unary{
		"abs": kernel.Abs, "sign": kernel.Sign, "square": kernel.Square, "sqrt": kernel.Sqrt, "inv": kernel.Inverse,
		"exp": kernel.Exp, "ln": kernel.Log, "log1p": kernel.Log1p, "sigmoid": kernel.Sigmoid,
		"softplus": kernel.Softplus, "tanh": kernel.Tanh, "sin": kernel.Sin, "cos": kernel.Cos,
	}
	binaryKernels = map[string]kernel.Binary{
		"^": kernel.Pow, "min": kernel.Minimum, "max": kernel.Maximum, "<": kernel.Less, "<=": kernel.LessEqual,
		">": kernel.Greater, ">=": kernel.GreaterEqual, "==": kernel.Equal, "!=": kernel.NotEqual,
	}
	unaryFuncs = map[string]func(float64) float64{
		"floor": math.Floor, "ceil": math.Ceil, "log2": math.Log2, "expm1": math.Expm1,
	}
)

// lower visits only the children whose values are read. The derivative of a sum takes its size from the sum's
// operand, which would otherwise keep whole products alive.
func (l *lowering) lower(n *gorgonia.Node) term {
	x, done := l.terms[n]
	if done {
		return x
	}
	rows, cols := stock.Extent(n)
	op, children := stock.Describe(n), stock.Children(n)
	native := n.Dtype() == l.dtype && !slices.ContainsFunc(children, func(child *gorgonia.Node) bool { return child.Dtype() != l.dtype })
	if value, ok := stock.Number(n); ok && native {
		x = term{rows: 1, cols: 1, number: value}
	} else if op.Kind == stock.Input || op.Kind == stock.Constant {
		x = termOf(l.foreign(Input, n), rows, cols)
	} else if x, ok = l.known(n, op, children, native); ok {
		x = l.reshaped(x, rows, cols)
	} else {
		args := make([]*Node, len(children))
		for i, child := range children {
			args[i] = l.whole(l.lower(child))
		}
		x = termOf(l.foreign(Foreign, n, args...), rows, cols)
	}
	l.terms[n] = x
	return x
}

func (l *lowering) foreign(op Op, n *gorgonia.Node, args ...*Node) *Node {
	rows, cols := stock.Extent(n)
	return l.node(Attributes{Op: op, Rows: rows, Cols: cols, Source: n, Opaque: n.Dtype() != l.dtype}, args...)
}

// known lowers an op that has a kernel. The result has n's elements, perhaps in another shape.
func (l *lowering) known(n *gorgonia.Node, op stock.Op, children []*gorgonia.Node, native bool) (x term, ok bool) {
	if !native {
		return x, false
	}
	rows, cols := stock.Extent(n)
	switch op.Kind {
	case stock.Identity, stock.Stop, stock.Reshape:
		return l.lower(children[0]), true
	case stock.Unary, stock.Binary, stock.Function:
		args := make([]term, len(children))
		for i, child := range children {
			if args[i] = l.lower(child); args[i].rows*args[i].cols > 1 {
				args[i] = l.reshaped(args[i], rows, cols) // Gorgonia lets a vector meet a column.
			}
		}
		x, ok = l.pointwise(n, op, args)
		x.rows, x.cols = rows, cols
		return x, ok
	case stock.MatMul, stock.MatVec, stock.Dot, stock.Outer:
		return l.linear(op, l.lower(children[0]), l.lower(children[1])), true
	case stock.Other, stock.Softmax:
		return x, false
	}
	if n.Dims() > 2 || children[0].Dims() > 2 {
		return x, false
	}
	return l.structural(n, op, children)
}

func (l *lowering) pointwise(n *gorgonia.Node, op stock.Op, args []term) (term, bool) {
	x, y := args[0], args[len(args)-1]
	switch op.Name {
	case "neg":
		return x.negated(), true
	case "cube":
		return l.mul(x, termOf(l.unary(kernel.Square, l.compact(x)), 1, 1)), true
	case "invSqrt":
		return termOf(l.unary(kernel.Inverse, l.unary(kernel.Sqrt, l.compact(x))), 1, 1), true
	case "+":
		return l.add(x, y), true
	case "-":
		return l.add(x, y.negated()), true
	case "*":
		return l.mul(x, y), true
	case "/":
		return l.div(x, y), true
	}
	if fn, ok := unaryKernels[op.Name]; ok {
		return termOf(l.unary(fn, l.compact(x)), 1, 1), true
	}
	if fn, ok := binaryKernels[op.Name]; ok {
		return termOf(l.zip(fn, l.compact(x), l.compact(y)), 1, 1), true
	}
	f, ok := n.Op().(*stock.Func)
	if eval := unaryFuncs[op.Name]; eval != nil {
		f = &stock.Func{Name: op.Name, Owner: op.Name, Eval: func(args []float64) float64 { return eval(args[0]) }}
	} else if !ok {
		return x, false
	}
	if l.funcs[f.Owner] == nil {
		l.funcs[f.Owner] = f
	}
	nodes := make([]*Node, len(args))
	for i, arg := range args {
		nodes[i] = l.compact(arg)
	}
	return termOf(l.elementwise(Attributes{Op: Call, Func: l.funcs[f.Owner]}, nodes...), 1, 1), true
}

func (l *lowering) linear(op stock.Op, x, y term) term {
	switch op.Kind {
	case stock.Dot:
		return l.matMulTerms(l.reshaped(x, 1, x.rows*x.cols), l.reshaped(y, y.rows*y.cols, 1))
	case stock.Outer:
		return l.mul(l.reshaped(x, x.rows*x.cols, 1), l.reshaped(y, 1, y.rows*y.cols))
	case stock.MatVec:
		y, op.TransB = l.reshaped(y, y.rows*y.cols, 1), false
	}
	if op.TransA {
		x = l.transposed(x)
	}
	if op.TransB {
		y = l.transposed(y)
	}
	return l.matMulTerms(x, y)
}

// structural lowers the ops that name an axis, on operands of at most two dimensions.
func (l *lowering) structural(n *gorgonia.Node, op stock.Op, children []*gorgonia.Node) (x term, ok bool) {
	first := children[0]
	rows, cols := stock.Extent(first)
	shape := [2]int{rows, cols}
	var axes []int // As those of a matrix, in which a vector is a row.
	for _, axis := range op.Axes {
		if axis >= first.Dims() {
			return x, false
		}
		axes = append(axes, axis+2-first.Dims())
	}
	switch op.Kind {
	case stock.Transpose:
		return l.transposed(l.lower(first)), true
	case stock.Sum, stock.Max:
		for _, axis := range axes {
			shape[axis] = 1
		}
		if op.Kind == stock.Sum {
			return l.sum(l.lower(first), shape[0], shape[1]), true
		}
		return termOf(l.reduce(Max, l.compact(l.lower(first)), shape[0], shape[1]), shape[0], shape[1]), true
	case stock.Repeat:
		x = l.lower(first)
		x.rows, x.cols = stock.Extent(n)
		return x, shape[axes[0]] == 1
	case stock.Concat:
		parts := make([]term, len(children))
		for i, child := range children {
			parts[i] = l.lower(child)
		}
		return l.concat(axes[0], parts...), true
	}
	axis, length := axes[0], shape[axes[0]]
	if op.Step == 0 {
		op.To = length
	}
	if op.Step > 1 || op.From < 0 || op.To > length || op.From >= op.To {
		return x, false
	}
	band := func(width int) term {
		shape[axis] = width
		return term{rows: shape[0], cols: shape[1]}
	}
	part := band(op.To - op.From)
	if op.Kind == stock.Unslice {
		return l.concat(axis, band(op.From), l.reshaped(l.lower(children[1]), part.rows, part.cols), band(length-op.To)), true
	}
	return l.slice(l.lower(first), axis, op.From, part.rows, part.cols), true
}

// slice cuts each factor of x that varies along axis.
func (l *lowering) slice(x term, axis, from, rows, cols int) term {
	out := term{rows: rows, cols: cols, number: x.number}
	for _, f := range x.factors {
		switch {
		case f == nil:
		case axis == 0 && f.Rows > 1:
			f = l.view(f, from*f.Cols, rows, f.Cols)
		case axis == 1 && classOf(f) == row:
			f = l.view(f, from, 1, cols)
		case axis == 1 && classOf(f) == full && cols < f.Cols:
			f = l.node(Attributes{Op: Columns, Rows: rows, Cols: cols, Fn: from}, f)
		}
		out = l.mul(out, termOf(f, 1, 1))
	}
	return out
}

func (l *lowering) concat(axis int, parts ...term) term {
	parts = slices.DeleteFunc(parts, func(x term) bool { return x.rows*x.cols == 0 })
	if len(parts) == 1 {
		return parts[0]
	}
	shape := [2]int{parts[0].rows, parts[0].cols}
	shape[axis] = 0
	args := make([]*Node, len(parts))
	for i, part := range parts {
		args[i] = l.whole(part)
		shape[axis] += [2]int{part.rows, part.cols}[axis]
	}
	return termOf(l.node(Attributes{Op: Concat, Rows: shape[0], Cols: shape[1], Fn: axis}, args...), shape[0], shape[1])
}

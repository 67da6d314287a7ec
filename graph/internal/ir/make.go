package ir

import "github.com/harmonium/harmonium/internal/kernel"

func (t table) constant(x float64) *Node {
	return t.node(Attributes{Op: Const, Rows: 1, Cols: 1, Value: x})
}

// elementwise makes a node with the shape that args broadcast to.
func (t table) elementwise(attributes Attributes, args ...*Node) *Node {
	for _, arg := range args {
		attributes.Rows, attributes.Cols = max(attributes.Rows, arg.Rows), max(attributes.Cols, arg.Cols)
	}
	return t.node(attributes, args...)
}

func (t table) unary(fn kernel.Unary, x *Node) *Node {
	if x.Op == Const {
		value := []float64{x.Value}
		kernel.Map(fn, value, value)
		return t.constant(value[0])
	}
	return t.elementwise(Attributes{Op: Map, Fn: int(fn)}, x)
}

func (t table) zip(fn kernel.Binary, x, y *Node) *Node {
	if x.Op == Const && y.Op == Const {
		value := []float64{x.Value}
		kernel.ZipRight(fn, value, value, y.Value)
		return t.constant(value[0])
	}
	// Where the order is free, the larger operand comes first.
	if (fn == kernel.Add || fn == kernel.Mul) && (x.Size() < y.Size() || x.Size() == y.Size() && x.ID > y.ID) {
		x, y = y, x
	}
	return t.elementwise(Attributes{Op: Zip, Fn: int(fn)}, x, y)
}

func (n *Node) is(fn kernel.Binary) bool { return n.Op == Zip && n.Fn == int(fn) }

// times multiplies two nodes, of which nil stands for 1. A transpose stays outermost, where a product can take it
// as a flag.
func (t table) times(x, y *Node) *Node {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	case x.Op == Transpose && (y.Op == Transpose || classOf(y) != full):
		return t.transpose(t.times(x.Args[0], t.transpose(y)))
	case y.Op == Transpose && classOf(x) != full:
		return t.times(y, x)
	}
	return t.zip(kernel.Mul, x, y)
}

func (t table) transpose(x *Node) *Node {
	switch {
	case x == nil:
		return nil
	case x.Op == Transpose:
		return x.Args[0]
	case classOf(x) != full:
		return t.view(x, 0, x.Cols, x.Rows)
	}
	return t.node(Attributes{Op: Transpose, Rows: x.Cols, Cols: x.Rows}, x)
}

func (t table) view(x *Node, offset, rows, cols int) *Node {
	x, start := x.Base()
	if x.Rows == rows && x.Cols == cols {
		return x
	}
	return t.node(Attributes{Op: View, Rows: rows, Cols: cols, Fn: start + offset}, x)
}

// expand broadcasts x, in memory.
func (t table) expand(x *Node, rows, cols int) *Node {
	if x.Rows == rows && x.Cols == cols {
		return x
	}
	return t.node(Attributes{Op: Copy, Rows: rows, Cols: cols}, x)
}

// reduce takes x to at most the given shape.
func (t table) reduce(op Op, x *Node, rows, cols int) *Node {
	rows, cols = min(rows, x.Rows), min(cols, x.Cols)
	switch {
	case x.Rows == rows && x.Cols == cols:
		return x
	case x.Op == Transpose:
		return t.transpose(t.reduce(op, x.Args[0], cols, rows))
	}
	return t.node(Attributes{Op: op, Rows: rows, Cols: cols}, x)
}

// summand is alpha·a·b, where a and b may be Transpose nodes.
type summand struct{ alpha, a, b *Node }

func productOf(summands ...summand) (Attributes, []*Node) {
	attributes := Attributes{Op: Product, Rows: summands[0].a.Rows, Cols: summands[0].b.Cols}
	var args []*Node
	for _, s := range summands {
		args = append(args, s.alpha)
		for _, operand := range []*Node{s.a, s.b} {
			form := "N"
			if operand.Op == Transpose {
				form, operand = "T", operand.Args[0]
			}
			attributes.Forms += form
			args = append(args, operand)
		}
	}
	return attributes, args
}

func (t table) product(summands ...summand) *Node {
	attributes, args := productOf(summands...)
	return t.node(attributes, args...)
}

// matMul returns a·b, as (bᵀ·aᵀ)ᵀ if that product exists already.
func (t table) matMul(a, b *Node) *Node {
	one := t.constant(1)
	if twin := t[keyOf(productOf(summand{one, t.transpose(b), t.transpose(a)}))]; twin != nil && classOf(twin) == full {
		return t.transpose(twin)
	}
	return t.product(summand{one, a, b})
}

// operands returns the two matrices of a Product of one term.
func (t table) operands(product *Node) (a, b *Node) {
	term := product.Terms()[0]
	a, b = term.A, term.B
	if term.TransA {
		a = t.transpose(a)
	}
	if term.TransB {
		b = t.transpose(b)
	}
	return a, b
}

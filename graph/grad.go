package graph

import (
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph/internal/stock"
)

// Grad returns the derivative of cost, which has one element, with respect to each of wrt, in that node's shape.
// They may be any nodes; the derivative is zero for one that cost does not use. Results can be differentiated in
// turn. After an error they are all nil.
//
// gorgonia.Grad is not used: it caches a derivative on each node, so that a second call gives wrong answers.
func (b *Builder) Grad(cost *gorgonia.Node, wrt ...*gorgonia.Node) []*gorgonia.Node {
	out := make([]*gorgonia.Node, len(wrt))
	if !b.usable(cost) || !b.usable(wrt...) {
		return out
	}
	if rows, cols := Shape(cost); rows*cols != 1 {
		b.failf("only a single number has a gradient, and the cost is %s", shapeText(cost))
		return out
	}
	active := map[*gorgonia.Node]bool{}
	for _, n := range wrt {
		if _, constant := stock.Number(n); constant {
			b.failf("cannot differentiate with respect to a constant: use an Alias of it")
			return out
		}
		active[n] = true
	}
	order := stock.Sorted(differentiable, cost)
	isActive := func(n *gorgonia.Node) bool { return active[n] }
	for _, n := range order {
		active[n] = active[n] || slices.ContainsFunc(differentiable(n), isActive)
	}

	defer func(outer origin) { b.origin = outer }(b.origin)
	grads := map[*gorgonia.Node]*gorgonia.Node{cost: b.filled(1, cost)}
	for _, n := range slices.Backward(order) {
		children := differentiable(n)
		if grads[n] == nil || !slices.ContainsFunc(children, isActive) {
			continue
		}
		b.origin = origin{place: b.origins[n].place, derivative: true}
		pullback := b.pullback(n, grads[n])
		for i, child := range children {
			if !active[child] {
				continue
			}
			if part := pullback(i); part != nil {
				grads[child] = b.accumulate(grads[child], b.shapedAs(part, child))
			}
		}
		if b.err != nil {
			b.err = fmt.Errorf("cannot differentiate %s: %w", b.Describe(n), b.err)
			return out
		}
	}
	for i, n := range wrt {
		if out[i] = grads[n]; out[i] == nil {
			out[i] = b.filled(0, n)
		}
	}
	return out
}

// differentiable returns n's children, with nil for those that a derivative does not reach. An op that cannot say
// keeps them all, so that it is refused and not taken for a constant.
func differentiable(n *gorgonia.Node) []*gorgonia.Node {
	children := stock.Operands(n)
	if op, ok := n.Op().(gorgonia.SDOp); ok && len(children) > 0 && stock.Describe(n).Kind != stock.Unslice {
		reaches := op.DiffWRT(len(children))
		for i := range children {
			if i >= len(reaches) || !reaches[i] {
				children[i] = nil
			}
		}
	}
	return children
}

func (b *Builder) accumulate(sum, part *gorgonia.Node) *gorgonia.Node {
	if sum == nil {
		return part
	}
	return b.binary(gorgonia.Add, sum, part)
}

// pullback returns the function that gives the share of grad, the derivative with respect to n, that goes to n's
// i-th child. It is the op's SymDiff, except where that is wrong.
func (b *Builder) pullback(n, grad *gorgonia.Node) func(i int) *gorgonia.Node {
	children := stock.Children(n)
	x := children[0]
	only := func(part *gorgonia.Node) func(int) *gorgonia.Node {
		return func(int) *gorgonia.Node { return part }
	}
	switch op := stock.Describe(n); {
	case op.Kind == stock.Function:
		f := n.Op().(*stock.Func).Owner.(*Function)
		return func(i int) *gorgonia.Node { return b.functionPullback(f, n, grad, i) }
	case n.Op() == stock.LogDet || n.Op() == stock.Inverse:
		return only(b.squarePullback(n, x, grad))
	case op.Name == "log2":
		return only(b.Div(b.flat(grad), b.Scale(b.flat(x), math.Ln2)))
	case op.Name == "invSqrt":
		return only(b.Mul(b.flat(grad), b.Scale(b.Pow(b.flat(n), b.Scalar(3)), -0.5)))
	case op.Name == "^":
		// SymDiff lowers the exponent for ever, and so reaches 0 × x⁻¹, which is NaN at 0.
		if p, ok := stock.Number(children[1]); ok {
			if p == 0 {
				return only(nil)
			}
			return only(b.Mul(b.flat(grad), b.Scale(b.Pow(b.flat(x), b.Scalar(p-1)), p)))
		}
	case op.Kind == stock.Outer:
		// SymDiff swaps the two results.
		return func(i int) *gorgonia.Node {
			if i == 0 {
				return b.MatMul(grad, b.T(children[1]))
			}
			return b.MatMul(x, grad)
		}
	case op.Kind == stock.Softmax && n.Dims() <= 2:
		// SymDiff's op has no derivative of its own.
		axis := op.Axes[0] + 2 - n.Dims()
		if op.Name == "log" {
			return only(b.Sub(grad, b.Mul(b.Exp(n), b.Sum(grad, axis))))
		}
		return only(b.Mul(n, b.Sub(grad, b.Sum(b.Mul(grad, n), axis))))
	case op.Kind == stock.Max:
		// SymDiff gives every tied element the whole derivative, which is no subgradient.
		ties := b.sumAxes(b.symDiff(n, b.filled(1, n))(0), op.Axes)
		return b.symDiff(n, b.binary(gorgonia.HadamardDiv, grad, b.shapedAs(b.Stop(ties), n)))
	case op.Kind == stock.Concat && n.Dims() == 2:
		// SymDiff's slices merge when their bounds are equal modulo 256.
		return func(i int) *gorgonia.Node {
			axis, from := op.Axes[0], 0
			for _, earlier := range children[:i] {
				from += earlier.Shape()[axis]
			}
			return b.slice(grad, axis, from, from+children[i].Shape()[axis])
		}
	}
	return b.symDiff(n, grad)
}

// sumAxes sums x, of any number of dimensions, along axes.
func (b *Builder) sumAxes(x *gorgonia.Node, axes []int) *gorgonia.Node {
	return b.call(func(in gorgonia.Nodes) (*gorgonia.Node, error) { return gorgonia.Sum(in[0], axes...) }, x)
}

func (b *Builder) symDiff(n, grad *gorgonia.Node) func(i int) *gorgonia.Node {
	return b.borrow(func(in gorgonia.Nodes) (gorgonia.Nodes, error) {
		op, ok := n.Op().(gorgonia.SDOp)
		if !ok {
			return nil, fmt.Errorf("the op %v has no SymDiff", n.Op())
		}
		return op.SymDiff(in[2:], in[0], in[1])
	}, append([]*gorgonia.Node{n, grad}, stock.Children(n)...)...)
}

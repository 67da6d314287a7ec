package ir

import "github.com/harmonium/harmonium/internal/kernel"

// joinArithmetic makes one node of an addition and the multiplications that only it uses.
func (t table) joinArithmetic(roots []*Node) []*Node {
	j := &joiner{table: t, uses: countUses(Sorted(roots)), done: map[*Node]*Node{}}
	return replaceAll(roots, j.rewrite)
}

type joiner struct {
	table
	uses map[*Node]int
	done map[*Node]*Node
}

func (j *joiner) rewrite(n *Node) *Node {
	if j.done[n] == nil {
		if j.done[n] = j.join(n); j.done[n] == nil {
			j.done[n] = j.rebuild(n, j.rewrite)
		}
	}
	return j.done[n]
}

func (j *joiner) join(n *Node) *Node {
	if !n.is(kernel.Add) && !n.is(kernel.Sub) || n.Size() == 1 {
		return nil
	}
	private := func(x *Node) bool { return x.is(kernel.Mul) && j.uses[x] == 1 && x.SameShape(n) }
	// The kernels take a slice for each row, which a column or a scalar cannot give.
	spans := func(x *Node) bool { return x.Cols == n.Cols && x.Size() > 1 }

	var matrices, scales [2]*Node
	worthwhile := false
	for i, arg := range n.Args {
		matrices[i], scales[i] = arg, j.constant(1)
		if private(arg) && arg.Args[1].Size() == 1 {
			matrices[i], scales[i] = arg.Args[0], j.rewrite(arg.Args[1])
		}
		// Adding a product to a matrix is written with scales, so that the product can accumulate into it.
		worthwhile = worthwhile || matrices[i] != arg || arg.Op == Product && n.Args[1-i].SameShape(n)
	}
	if n.is(kernel.Sub) {
		scales[1] = j.unary(kernel.Neg, scales[1])
	}
	if worthwhile && spans(matrices[0]) && spans(matrices[1]) {
		return j.elementwise(Attributes{Op: Axpby}, j.rewrite(matrices[0]), j.rewrite(matrices[1]), scales[0], scales[1])
	}
	for i, arg := range n.Args {
		switch other := n.Args[1-i]; {
		case worthwhile && other.Size() == 1:
			shift := j.zip(kernel.Mul, j.rewrite(other), scales[1-i])
			return j.elementwise(Attributes{Op: Affine}, j.rewrite(matrices[i]), scales[i], shift)
		case n.is(kernel.Add) && private(arg) && spans(arg.Args[0]) && spans(arg.Args[1]) && spans(other):
			return j.elementwise(Attributes{Op: MulAdd}, j.rewrite(arg.Args[0]), j.rewrite(arg.Args[1]), j.rewrite(other))
		}
	}
	return nil
}

package graph

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph/internal/stock"
)

// MixesRows returns nil if each element of n is computed from at most one sample. The nodes of batch have a row for
// each sample, and there must be at least two. Otherwise it returns the innermost node that brings samples together or
// picks some out, for Builder.Describe: mean(x, 0), x @ T(x) and row(x, 0) all do. What comes of such a node depends on
// which rows happen to share a batch.
//
// Like NotAffine, it reads the graph's structure, so a term that cancels still counts.
func MixesRows(n *gorgonia.Node, batch ...*gorgonia.Node) *gorgonia.Node {
	operands := func(m *gorgonia.Node) []*gorgonia.Node {
		if slices.Contains(batch, m) {
			return nil
		}
		return stock.Operands(m)
	}
	layouts := map[*gorgonia.Node]layout{}
	for _, m := range stock.Sorted(operands, n) {
		if slices.Contains(batch, m) {
			rows, cols := Shape(m)
			layouts[m] = layout{samples: rows, stride: cols}
		}
		for i, child := range operands(m) {
			before, varies := layouts[child]
			if !varies {
				continue
			}
			after, kept := before.through(m, i, child)
			if other, known := layouts[m]; !kept || known && other != after {
				return m
			}
			layouts[m] = after
		}
	}
	return nil
}

// A layout says where the samples lie in a node. In row-major order, element i comes from sample i / stride % samples.
type layout struct{ samples, stride int }

// through returns the layout that n gets from its i-th operand x, which has the layout l, or false if n mixes samples.
func (l layout) through(n *gorgonia.Node, i int, x *gorgonia.Node) (layout, bool) {
	rows, cols := Shape(x)
	switch op := stock.Describe(n); op.Kind {
	case stock.Transpose:
		return l.transposed(rows, cols)
	case stock.MatMul:
		kept := true
		if i == 0 && op.TransA || i == 1 && op.TransB {
			l, kept = l.transposed(rows, cols)
			rows, cols = cols, rows
		}
		// A product sums along the rows of its left operand, and down the columns of its right one.
		l, alone := l.across([]int{rows, cols}, 1-i, n)
		return l, kept && alone
	case stock.Sum, stock.Max, stock.Softmax, stock.Repeat, stock.Slice, stock.Unslice, stock.Concat:
		shape := x.Shape()
		if op.Kind == stock.Unslice && len(shape) < n.Dims() { // A slice of length 1 has lost its axis.
			shape = slices.Insert(shape, op.Axes[0], 1)
		}
		if len(op.Axes) != 1 { // A reduction of the whole.
			return l, false
		}
		return l.across(shape, op.Axes[0], n)
	}
	return l, product(n.Shape()) == rows*cols
}

// transposed returns the layout of the transpose of a rows×cols matrix.
func (l layout) transposed(rows, cols int) (layout, bool) {
	if l.stride%cols == 0 { // Each row belongs to one sample.
		return layout{l.samples, l.stride / cols}, true
	}
	return layout{l.samples, l.stride * rows}, cols%(l.stride*l.samples) == 0
}

// across returns the layout of n, which an op has made by joining, dropping or repeating elements along one axis
// of the given shape. It reports false if the sample changes along that axis.
func (l layout) across(shape []int, axis int, n *gorgonia.Node) (layout, bool) {
	step := product(shape[axis+1:])
	span := step * shape[axis]
	if l.stride%span == 0 { // All of the axis lies within one sample's stretch, which grows or shrinks with it.
		return layout{l.samples, product(n.Shape()) / (product(shape) / l.stride)}, true
	}
	return l, step%(l.stride*l.samples) == 0
}

func product(sizes []int) int {
	total := 1
	for _, size := range sizes {
		total *= size
	}
	return total
}

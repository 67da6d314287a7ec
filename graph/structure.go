package graph

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph/internal/stock"
)

// DependsOn reports whether the value of n is computed from that of any node of on. Stop does not hide a
// dependence, and borrowing a node's shape does not make one.
func DependsOn(n *gorgonia.Node, on ...*gorgonia.Node) bool {
	return slices.ContainsFunc(stock.Sorted(stock.Operands, n), func(m *gorgonia.Node) bool {
		return slices.Contains(on, m)
	})
}

// Sources returns all the nodes on which n depends, in the sense of DependsOn.
func Sources(n *gorgonia.Node) map[*gorgonia.Node]bool {
	sources := map[*gorgonia.Node]bool{}
	for _, m := range stock.Sorted(stock.Operands, n) {
		sources[m] = true
	}
	return sources
}

// NotAffine returns nil if n is an affine function of the nodes of in, taken together. Otherwise it returns the
// innermost node at which that is lost, for Builder.Describe.
//
// The answer comes from the graph's structure and errs one way only: x*x − x*x counts as not affine. So does
// Stop(x), whose derivative does not give its slope.
func NotAffine(n *gorgonia.Node, in ...*gorgonia.Node) *gorgonia.Node {
	varies := map[*gorgonia.Node]bool{}
	for _, m := range in {
		varies[m] = m != nil
	}
	operands := func(m *gorgonia.Node) []*gorgonia.Node {
		if slices.Contains(in, m) {
			return nil
		}
		return stock.Operands(m)
	}
	for _, m := range stock.Sorted(operands, n) {
		var varying []int
		for i, child := range operands(m) {
			if varies[child] {
				varying = append(varying, i)
			}
		}
		if len(varying) == 0 {
			continue
		}
		if !affineIn(m, varying) {
			return m
		}
		varies[m] = true
	}
	return nil
}

// affineIn reports whether n's op is affine in the listed operands together.
func affineIn(n *gorgonia.Node, operands []int) bool {
	op := stock.Describe(n)
	switch op.Kind {
	case stock.Identity, stock.Sum, stock.Repeat, stock.Reshape, stock.Transpose, stock.Slice, stock.Unslice, stock.Concat:
		return true
	case stock.MatMul, stock.MatVec, stock.Dot, stock.Outer:
		return len(operands) == 1
	case stock.Function:
		return n.Op().(*stock.Func).Selects && operands[0] != 0
	}
	switch op.Name {
	case "neg", "+", "-":
		return true
	case "*":
		return len(operands) == 1
	case "/":
		return slices.Equal(operands, []int{0})
	}
	return false
}

// AlwaysFinite reports whether n is finite wherever its inputs are, as long as no sum or product overflows. It is not if
// it has a logarithm, a root or an exponential, a power or a quotient that may be undefined, or a function of its own.
func AlwaysFinite(n *gorgonia.Node) bool {
	return !slices.ContainsFunc(stock.Sorted(stock.Operands, n), func(m *gorgonia.Node) bool {
		op := stock.Describe(m)
		if op.Name == "/" {
			divisor, constant := stock.Number(stock.Children(m)[1])
			return !constant || divisor == 0
		}
		partial := []string{"ln", "log2", "log1p", "sqrt", "invSqrt", "inv", "exp", "expm1", "^"}
		return op.Kind == stock.Function || op.Kind == stock.Other || slices.Contains(partial, op.Name)
	})
}

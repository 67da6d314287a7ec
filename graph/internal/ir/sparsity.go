package ir

import (
	"slices"

	"github.com/harmonium/harmonium/internal/kernel"
)

// Expectation says how likely a matrix is to have some pattern that makes a product with it cheaper. The product looks
// for itself, so a wrong guess costs only time.
type Expectation int

// The degrees of Expectation.
const (
	Unlikely Expectation = iota
	Unknown              // It comes from outside, as data do.
	Likely               // It comes from a comparison, as sampled binary states do.
)

func (n *Node) isFromOutside() bool { return n.Op == Input || n.Op == Foreign || n.Op == Call }
func (n *Node) compares() bool {
	return n.Op == Zip && n.Fn >= int(kernel.Less) && n.Fn <= int(kernel.NotEqual)
}

func (n *Node) rearranges() bool {
	return n.Op == View || n.Op == Transpose || n.Op == Columns || n.Op == Concat || n.Op == Copy
}

// TwoValued judges, for each node of a sorted list, whether each of its columns holds just two values. Any function
// of one such matrix does, if its other arguments are the same in every row, as centres and gates are.
func TwoValued(order []*Node) map[*Node]Expectation {
	out := map[*Node]Expectation{}
	for _, n := range order {
		varying := slices.DeleteFunc(slices.Clone(n.Args), func(arg *Node) bool { return arg.Rows == 1 && n.Rows > 1 })
		switch {
		case n.compares():
			out[n] = Likely
		case n.isFromOutside():
			out[n] = Unknown
		case n.rearranges(), n.Elementwise() && len(varying) == 1:
			for _, arg := range varying {
				out[n] = max(out[n], out[arg])
			}
		}
	}
	return out
}

// Sparsities judges, for each node of a sorted list, whether it holds many zeros.
func Sparsities(order []*Node) map[*Node]Expectation {
	out := map[*Node]Expectation{}
	for _, n := range order {
		switch {
		case n.isFromOutside():
			out[n] = Unknown
		case n.compares(),
			n.is(kernel.Maximum) && (isZero(n.Args[0]) || isZero(n.Args[1])):
			out[n] = Likely
		case n.is(kernel.Mul), n.rearranges():
			for _, arg := range n.Args {
				if !n.is(kernel.Mul) || arg.SameShape(n) {
					out[n] = max(out[n], out[arg])
				}
			}
		case n.is(kernel.Div):
			out[n] = out[n.Args[0]]
		}
	}
	return out
}

func isZero(n *Node) bool { return n.Op == Const && n.Value == 0 }

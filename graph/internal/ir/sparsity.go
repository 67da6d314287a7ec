package ir

import "github.com/harmonium/harmonium/internal/kernel"

// Sparsity says whether a matrix can be expected to hold many zeros.
type Sparsity int

// The degrees of Sparsity.
const (
	Dense   Sparsity = iota
	Unknown          // It comes from outside, as data do.
	Likely           // It comes from a comparison, as sampled binary states do, or from a rectifier.
)

// Sparsities judges each node of a sorted list.
func Sparsities(order []*Node) map[*Node]Sparsity {
	out := map[*Node]Sparsity{}
	for _, n := range order {
		switch {
		case n.Op == Input, n.Op == Foreign, n.Op == Call:
			out[n] = Unknown
		case n.Op == Zip && n.Fn >= int(kernel.Less) && n.Fn <= int(kernel.NotEqual),
			n.is(kernel.Maximum) && (isZero(n.Args[0]) || isZero(n.Args[1])):
			out[n] = Likely
		case n.is(kernel.Mul), n.Op == View, n.Op == Transpose, n.Op == Columns, n.Op == Concat, n.Op == Copy:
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

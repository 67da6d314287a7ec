package ir

import "github.com/harmonium/harmonium/internal/kernel"

// leastUncentredRows is the smallest batch for which skipping zeros can repay the two products of one row that
// taking the centre out costs.
const leastUncentredRows = 48

// binaryCentres returns the rows that are subtracted from sampled binary states. Whatever else they are subtracted
// from is the data of the same units, and so as likely to hold zeros.
func binaryCentres(order []*Node) map[*Node]bool {
	centres, sparsity, twoValued := map[*Node]bool{}, Sparsities(order), TwoValued(order)
	for _, n := range order {
		if x, centre := splitCentre(n); centre != nil && max(sparsity[x], twoValued[x]) == Likely {
			centres[centre] = true
		}
	}
	return centres
}

func splitCentre(n *Node) (x, centre *Node) {
	if n.is(kernel.Sub) && n.Rows >= leastUncentredRows && n.Args[0].SameShape(n) && classOf(n.Args[1]) == row {
		return n.Args[0], n.Args[1]
	}
	return nil, nil
}

// pushUncentred is push for a left operand x − μ or its transpose, whose zeros the centre μ has filled in. It uses
//
//	(x − μ)·b = x·b − μ·b    and    (x − μ)ᵀ·b = xᵀ·b − μᵀ·(the column sums of b).
//
// Both phases of a step share each correction. The second also puts two values into each column of xᵀ.
func (s *stacker) pushUncentred(c *combination, a, b *Node, weight term) (done bool) {
	stored := a
	if a.Op == Transpose {
		stored = a.Args[0]
	}
	x, centre := splitCentre(stored)
	switch {
	case !s.centres[centre] || classOf(b) != full:
		return false
	case b.Op == Transpose:
		return false // The correction would have to rearrange all of b for the sake of one row.
	case stored == a:
		s.push(c, x, b, weight)
		c.rest = s.add(c.rest, s.mul(weight.negated(), termOf(s.matMul(centre, b), 1, 1)))
	default:
		s.push(c, s.transpose(x), b, weight)
		s.push(c, s.transpose(centre), s.reduce(Sum, b, 1, b.Cols), weight.negated())
	}
	return true
}

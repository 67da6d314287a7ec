package ir

import (
	"slices"

	"github.com/harmonium/harmonium/internal/kernel"
)

// stackProducts rewrites each linear combination of products that nothing else uses as one Product of several
// terms. Scalars become its alphas, transposes its flags, and row or column factors move into an operand that is
// smaller than the result. A weight gradient then needs no pass of its own over a matrix of the weights' size.
func (t table) stackProducts(roots []*Node) []*Node {
	order := Sorted(roots)
	s := &stacker{table: t, uses: countUses(order), centres: binaryCentres(order), carries: map[*Node]bool{}, done: map[*Node]*Node{}}
	for _, n := range order {
		s.carries[n] = n.Op == Product || slices.ContainsFunc(linearArgs(n), s.absorbs(n))
	}
	return replaceAll(roots, s.rewrite)
}

func replaceAll(nodes []*Node, replace func(*Node) *Node) []*Node {
	out := make([]*Node, len(nodes))
	for i, n := range nodes {
		out[i] = replace(n)
	}
	return out
}

type stacker struct {
	table
	uses    map[*Node]int
	centres map[*Node]bool
	carries map[*Node]bool // The node is linear in a product that only it uses, or is a product.
	done    map[*Node]*Node
}

// linearArgs returns the arguments that n only adds, transposes, or scales by something smaller.
func linearArgs(n *Node) []*Node {
	switch {
	case n.Op == Transpose, n.is(kernel.Add), n.is(kernel.Sub):
		return n.Args
	case n.is(kernel.Mul) && n.Args[1].Size() < n.Size():
		return n.Args[:1]
	}
	return nil
}

func (s *stacker) absorbs(n *Node) func(arg *Node) bool {
	return func(arg *Node) bool { return s.carries[arg] && s.uses[arg] == 1 && arg.Size() == n.Size() }
}

// combination is rest plus each stack's products times that stack's factors.
type combination struct {
	rest   term
	stacks []stack
}

type stack struct {
	factors  [4]*Node
	summands []summand
}

func (s *stacker) rewrite(n *Node) *Node {
	if s.done[n] != nil {
		return s.done[n]
	}
	if !s.carries[n] {
		s.done[n] = s.rebuild(n, s.rewrite)
		return s.done[n]
	}
	c := &combination{rest: term{rows: n.Rows, cols: n.Cols}}
	s.collect(c, n, term{rows: n.Rows, cols: n.Cols, number: 1}, false)
	for _, st := range c.stacks {
		product := termOf(s.product(st.summands...), n.Rows, n.Cols)
		c.rest = s.add(c.rest, s.mul(product, term{number: 1, factors: st.factors}))
	}
	s.done[n] = s.whole(c.rest)
	return s.done[n]
}

// collect adds weight × n to c, with n transposed if flip is set.
func (s *stacker) collect(c *combination, n *Node, weight term, flip bool) {
	oriented := func(x *Node) term {
		x = s.rewrite(x)
		if flip {
			x = s.transpose(x)
		}
		return termOf(x, 1, 1)
	}
	switch {
	case n.Op == Product:
		a, b := s.operands(s.rebuild(n, s.rewrite))
		if flip {
			a, b = s.transpose(b), s.transpose(a)
		}
		if !s.pushUncentred(c, a, b, weight) {
			s.push(c, a, b, weight)
		}
	case n.Op == Transpose:
		s.collect(c, n.Args[0], weight, !flip)
	case n.is(kernel.Mul):
		s.collect(c, n.Args[0], s.mul(weight, oriented(n.Args[1])), flip)
	default:
		for i, arg := range n.Args {
			if i == 1 && n.is(kernel.Sub) {
				weight = weight.negated()
			}
			if s.absorbs(n)(arg) {
				s.collect(c, arg, weight, flip)
			} else {
				c.rest = s.add(c.rest, s.mul(weight, oriented(arg)))
			}
		}
	}
}

// push adds weight × a·b to c.
func (s *stacker) push(c *combination, a, b *Node, weight term) {
	outside := weight.factors
	alpha := s.compact(term{number: weight.number, factors: [4]*Node{scalar: outside[scalar]}})
	outside[scalar] = nil
	if a.Cols < a.Rows {
		b, outside[row] = s.times(b, outside[row]), nil
	}
	if b.Rows < b.Cols {
		a, outside[column] = s.times(a, outside[column]), nil
	}
	i := slices.IndexFunc(c.stacks, func(st stack) bool { return st.factors == outside })
	if i < 0 {
		i, c.stacks = len(c.stacks), append(c.stacks, stack{factors: outside})
	}
	summands := c.stacks[i].summands
	for k, other := range summands {
		// Terms with an operand in common need one product between them.
		switch {
		case other.a == a:
			summands[k] = summand{s.constant(1), a, s.blend(other.alpha, other.b, alpha, b)}
			return
		case other.b == b:
			summands[k] = summand{s.constant(1), s.blend(other.alpha, other.a, alpha, a), b}
			return
		}
	}
	c.stacks[i].summands = append(c.stacks[i].summands, summand{alpha, a, b})
}

// blend returns α·x + β·y.
func (s *stacker) blend(alpha, x, beta, y *Node) *Node {
	if x.Op == Transpose && y.Op == Transpose {
		return s.transpose(s.blend(alpha, x.Args[0], beta, y.Args[0]))
	}
	scaled := func(factor, x *Node) term { return s.mul(termOf(factor, 1, 1), termOf(x, x.Rows, x.Cols)) }
	return s.whole(s.add(scaled(alpha, x), scaled(beta, y)))
}

// Package ir turns Gorgonia nodes into a smaller graph of matrix operations that computes the same values with
// less work.
//
// Lowering holds every value as a product of a number, a scalar, a row, a column and a full matrix (term.go).
// Broadcasts then cost nothing, and factors fall out of matrix products, so that products which differ only by them
// are found equal. Once it is known what is used more than once, sums of products are stacked (stack.go) and
// multiplications are joined with additions (peephole.go).
package ir

import (
	"encoding/binary"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph/internal/stock"
)

// Op is what a Node does.
type Op int

// The ops. From Map on they are elementwise, and an argument with one row or one column is broadcast.
const (
	Input     Op = iota // The value of Source.
	Output              // The storage of output number Fn.
	Const               // The 1×1 matrix Value.
	View                // The memory of the argument from element Fn on.
	Product             // Σ α·A·B, over the arguments in threes; see Terms.
	Transpose           // Of a matrix that is no vector.
	Columns             // Those of the argument from column Fn on.
	Concat              // Along axis Fn.
	Foreign             // The Do of Source's op.
	Sum                 // To the node's shape.
	Max                 // To the node's shape.
	Map                 // kernel.Unary(Fn).
	Zip                 // kernel.Binary(Fn).
	MulAdd              // x·y + z.
	Affine              // s·x + t, from (x, s, t), with s and t 1×1.
	Axpby               // s·x + t·y, from (x, y, s, t), with s and t 1×1.
	Call                // Func.
	Copy                // The argument, broadcast.
	Store               // Writes the argument into Target.
)

// A Node is a row-major matrix and the way to compute it. Equal nodes are one pointer.
type Node struct {
	ID   int
	Args []*Node
	Attributes
}

// Attributes is all that tells apart two nodes with the same arguments.
type Attributes struct {
	Op         Op
	Rows, Cols int
	Fn         int
	Value      float64
	Forms      string // Product: N or T for each A and B in turn, as in BLAS.
	Source     *gorgonia.Node
	Opaque     bool // Input or Foreign: its elements are of another type, and only Foreign nodes use it.
	Func       *stock.Func
	Target     *Node
}

// Size returns the number of elements.
func (n *Node) Size() int { return n.Rows * n.Cols }

// Elementwise reports whether an element of n needs only the matching elements of its arguments.
func (n *Node) Elementwise() bool { return n.Op >= Map }

// Reduces reports whether n is a Sum or a Max.
func (n *Node) Reduces() bool { return n.Op == Sum || n.Op == Max }

// SameShape reports whether n and m have one shape.
func (n *Node) SameShape(m *Node) bool { return n.Rows == m.Rows && n.Cols == m.Cols }

// Base returns the node whose memory n uses, and n's offset in it.
func (n *Node) Base() (base *Node, offset int) {
	for ; n.Op == View; n = n.Args[0] {
		offset += n.Fn
	}
	return n, offset
}

// A Term is one summand of a Product: Alpha·op(A)·op(B), with inner size K.
type Term struct {
	Alpha, A, B    *Node
	TransA, TransB bool
	K              int
}

// Terms returns the summands of a Product.
func (n *Node) Terms() []Term {
	terms := make([]Term, len(n.Args)/3)
	for i := range terms {
		a := n.Args[3*i+1]
		terms[i] = Term{n.Args[3*i], a, n.Args[3*i+2], n.Forms[2*i] == 'T', n.Forms[2*i+1] == 'T', a.Size() / n.Rows}
	}
	return terms
}

// Sorted lists the nodes that roots need, each after its arguments.
func Sorted(roots []*Node) []*Node {
	var order []*Node
	seen := map[*Node]bool{}
	var visit func(nodes []*Node)
	visit = func(nodes []*Node) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n] = true
				visit(n.Args)
				order = append(order, n)
			}
		}
	}
	visit(roots)
	return order
}

// Steady returns the nodes of a sorted list that are computed from no input that varies.
func Steady(order []*Node, varies func(input *gorgonia.Node) bool) map[*Node]bool {
	steady := map[*Node]bool{}
	for _, n := range order {
		steady[n] = n.Op != Store && (n.Op != Input || !varies(n.Source)) &&
			!slices.ContainsFunc(n.Args, func(arg *Node) bool { return !steady[arg] })
	}
	return steady
}

// countUses returns how many times each node is an argument.
func countUses(order []*Node) map[*Node]int {
	uses := map[*Node]int{}
	for _, n := range order {
		for _, arg := range n.Args {
			uses[arg]++
		}
	}
	return uses
}

type key struct {
	Attributes
	args string
}

// table makes nodes, and gives an existing one where it can.
type table map[key]*Node

func keyOf(attributes Attributes, args []*Node) key {
	var ids []byte
	for _, arg := range args {
		ids = binary.AppendUvarint(ids, uint64(arg.ID))
	}
	return key{attributes, string(ids)}
}

func (t table) node(attributes Attributes, args ...*Node) *Node {
	k := keyOf(attributes, args)
	n := t[k]
	if n == nil {
		n = &Node{ID: len(t), Args: args, Attributes: attributes}
		t[k] = n
	}
	return n
}

// rebuild returns n with each argument replaced.
func (t table) rebuild(n *Node, replace func(*Node) *Node) *Node {
	args := make([]*Node, len(n.Args))
	for i, arg := range n.Args {
		args[i] = replace(arg)
	}
	return t.node(n.Attributes, args...)
}

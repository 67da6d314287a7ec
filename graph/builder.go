package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph/internal/stock"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
)

// maxElements bounds one matrix, so that an absurd shape is an error and not an exhausted machine.
const maxElements = 1<<31 - 1

// A Builder adds nodes to one graph. It is not safe for concurrent use.
type Builder struct {
	g         *gorgonia.ExprGraph
	precision dense.Precision
	err       error

	isPrivate bool           // Nobody else has had the graph.
	names     map[string]int // The last suffix of each name that is taken, or 1.
	built     map[request]*gorgonia.Node
	shared    map[*tensor.Dense]*gorgonia.Node
	origins   map[*gorgonia.Node]origin
	origin    origin // Given to each new node.
}

// NewBuilder returns a Builder on a new graph whose elements are tensor.Float32 or tensor.Float64.
func NewBuilder(dt tensor.Dtype) *Builder {
	b := On(gorgonia.NewGraph(), dt)
	b.isPrivate = true
	return b
}

// On returns a Builder that adds to g. Its methods take g's own nodes too: a scalar as 1×1, a vector as one row.
func On(g *gorgonia.ExprGraph, dt tensor.Dtype) *Builder {
	b := &Builder{g: g, names: map[string]int{}, built: map[request]*gorgonia.Node{}, shared: map[*tensor.Dense]*gorgonia.Node{}, origins: map[*gorgonia.Node]origin{}}
	switch {
	case g == nil:
		b.failf("the graph is nil")
	case dt == tensor.Float64:
		b.precision = dense.Float64
	case dt != tensor.Float32:
		b.failf("elements must be float32 or float64, not %v", dt)
	}
	return b
}

// Graph returns the graph being built.
func (b *Builder) Graph() *gorgonia.ExprGraph {
	b.isPrivate = false
	return b.g
}

// Dtype returns the type of the elements.
func (b *Builder) Dtype() tensor.Dtype { return b.precision.Dtype() }

// Err returns the first error met.
func (b *Builder) Err() error { return b.err }

// Fail records err unless there is an earlier error, and returns nil, as a failed method does.
func (b *Builder) Fail(err error) *gorgonia.Node {
	if b.err == nil {
		b.err = err
	}
	return nil
}

func (b *Builder) failf(format string, args ...any) *gorgonia.Node {
	return b.Fail(fmt.Errorf(format, args...))
}

// Shape returns the size of n as a matrix, or zeros if n is nil.
func Shape(n *gorgonia.Node) (rows, cols int) {
	if n == nil {
		return 0, 0
	}
	return stock.Extent(n)
}

func shapeText(n *gorgonia.Node) string {
	rows, cols := Shape(n)
	return fmt.Sprintf("%d×%d", rows, cols)
}

// Input returns a new input with zeroed storage of its own, which Program.Value gives. A name already taken gets
// a suffix: Gorgonia would merge the two nodes.
func (b *Builder) Input(name string, rows, cols int) *gorgonia.Node {
	if !b.fits(name, rows, cols) {
		return nil
	}
	storage, err := dense.Allocate(b.precision, rows, cols, name)
	if err != nil {
		b.Fail(err)
		return nil
	}
	return b.Shared(name, storage.Tensor())
}

// Shared returns the input whose storage is the matrix t, which other graphs may use too. Asking again for the
// same t gives the same node. Inputs that a Program updates must not overlap others in memory.
func (b *Builder) Shared(name string, t *tensor.Dense) *gorgonia.Node {
	if !b.isMatrix(name, t) {
		return nil
	}
	if n := b.shared[t]; n != nil {
		return n
	}
	if t.Dtype() != b.Dtype() {
		return b.failf("%s holds %v, and the graph %v", name, t.Dtype(), b.Dtype())
	}
	n := gorgonia.NewMatrix(b.g, b.Dtype(), gorgonia.WithShape(t.Shape()...), gorgonia.WithName(b.unique(name)), gorgonia.WithValue(t))
	b.shared[t] = n
	return n
}

// unique returns name, with a suffix if an input has it already.
func (b *Builder) unique(name string) string {
	unique := name
	// Gorgonia's search goes through every node, so it is kept for a graph that others may add to.
	for unique == "" || b.names[unique] > 0 || !b.isPrivate && len(b.g.ByName(unique)) > 0 {
		b.names[name] = max(b.names[name], 1) + 1
		unique = name + "#" + strconv.Itoa(b.names[name])
	}
	b.names[unique]++
	return unique
}

// Constant returns a node that holds a copy of the matrix t, in the graph's precision. It is a named input,
// since Gorgonia merges tensor constants that print alike.
func (b *Builder) Constant(name string, t *tensor.Dense) *gorgonia.Node {
	if !b.isMatrix(name, t) {
		return nil
	}
	own, err := dense.Allocate(b.precision, t.Shape()[0], t.Shape()[1], name)
	if err != nil {
		return b.Fail(err)
	}
	own.CopyFrom(dense.FromValue(t))
	return b.Shared(name, own.Tensor())
}

// Scalar returns the 1×1 constant x.
func (b *Builder) Scalar(x float64) *gorgonia.Node { return b.reshape(b.number(x), 1, 1) }

// number returns x as a constant of Gorgonia's scalar type.
func (b *Builder) number(x float64) *gorgonia.Node {
	if b.err != nil {
		return nil
	}
	var value any = x
	if b.precision == dense.Float32 {
		value = float32(x)
	}
	// Constants merge by name, so the name tells the type too. Joining the graph at once lets two constants be
	// an op's only operands.
	return b.g.AddNode(gorgonia.NewConstant(value, gorgonia.WithName(fmt.Sprintf("%T(%[1]v)", value))))
}

func (b *Builder) fits(name string, rows, cols int) bool {
	if rows < 1 || cols < 1 || rows > maxElements/cols {
		b.Fail(fault.Inputf("%s cannot be %d×%d: a matrix holds from 1 to %d elements", name, rows, cols, maxElements))
	}
	return b.err == nil
}

func (b *Builder) isMatrix(name string, t *tensor.Dense) bool {
	if t == nil || t.Dims() != 2 || len(dense.Elements[float32](t))+len(dense.Elements[float64](t)) != t.Size() {
		b.failf("%s must be a contiguous matrix of floats", name)
		return false
	}
	return b.fits(name, t.Shape()[0], t.Shape()[1])
}

// usable reports whether building can go on with these nodes.
func (b *Builder) usable(nodes ...*gorgonia.Node) bool {
	for _, n := range nodes {
		switch {
		case b.err != nil:
		case n == nil:
			b.failf("an operand is nil")
		case n.Graph() != nil && n.Graph() != b.g:
			b.failf("%s belongs to another graph", stock.Label(n))
		case n.Type() == nil:
			b.failf("%s is a statement, which has no value", stock.Label(n))
		}
	}
	return b.err == nil
}

// matrix returns x with two dimensions.
func (b *Builder) matrix(x *gorgonia.Node) *gorgonia.Node {
	switch {
	case !b.usable(x):
		return nil
	case x.Dims() > 2 || x.Dtype() != b.Dtype():
		return b.failf("%s is a %v of shape %v, and not a %v matrix", stock.Label(x), x.Dtype(), x.Shape(), b.Dtype())
	}
	rows, cols := Shape(x)
	return b.reshape(x, rows, cols)
}

// request is a method of the builder with its operands.
type request struct {
	verb string
	x, y *gorgonia.Node
}

// once returns what build returned for the same request before. Gorgonia would find the same node, but a hundred times as
// slowly, and an energy is built again for every state.
func (b *Builder) once(r request, build func() *gorgonia.Node) *gorgonia.Node {
	if b.built[r] == nil || b.err != nil {
		b.built[r] = build()
	}
	return b.built[r]
}

// apply is gorgonia.ApplyOp with a guard. Gorgonia takes nodes with equal 32-bit hashes for the same, whatever
// their children, and hashes a slice's bounds modulo 256. An alias of the first child gives another hash.
func (b *Builder) apply(op gorgonia.Op, children ...*gorgonia.Node) *gorgonia.Node {
	children = slices.Clone(children)
	for i, child := range children {
		if child != nil && child.Graph() == nil {
			children[i] = b.g.AddNode(child)
		}
	}
	for b.usable(children...) {
		n, err := recovered(func() (*gorgonia.Node, error) { return gorgonia.ApplyOp(op, slices.Clone(children)...) })
		if err != nil {
			return b.failf("%v: %w", op, err)
		}
		if slices.Equal(stock.Children(n), children) && n.Op().String() == op.String() {
			if _, known := b.origins[n]; !known {
				b.origins[n] = b.origin
			}
			return n
		}
		children[0] = b.Alias(children[0])
	}
	return nil
}

// scratchLock is held while Gorgonia's functions run: they write to shared constant nodes.
var scratchLock sync.Mutex

// borrow calls one of Gorgonia's functions on stand-ins for operands, in a scratch graph, and returns a function
// that copies its i-th result into b's graph. So every node goes through apply, unwanted results leave nothing
// behind, and Gorgonia's rewrites see nothing to match: that of log(1 + x) frees the node 1 + x while it may
// still be in use.
func (b *Builder) borrow(f func(gorgonia.Nodes) (gorgonia.Nodes, error), operands ...*gorgonia.Node) func(i int) *gorgonia.Node {
	none := func(int) *gorgonia.Node { return nil }
	if !b.usable(operands...) {
		return none
	}
	copies := map[*gorgonia.Node]*gorgonia.Node{nil: nil}
	results, err := recovered(func() (gorgonia.Nodes, error) {
		scratchLock.Lock()
		defer scratchLock.Unlock()
		scratch := gorgonia.NewGraph()
		standIns := make(gorgonia.Nodes, len(operands))
		for i, n := range operands {
			name := gorgonia.WithName("operand " + strconv.Itoa(i))
			if n.IsScalar() {
				standIns[i] = gorgonia.NewScalar(scratch, n.Dtype(), name)
			} else {
				standIns[i] = gorgonia.NewTensor(scratch, n.Dtype(), n.Dims(), gorgonia.WithShape(n.Shape()...), name)
			}
			copies[standIns[i]] = n
		}
		return f(standIns)
	})
	if err != nil {
		b.Fail(err)
		return none
	}
	return func(i int) *gorgonia.Node {
		if i >= len(results) {
			return nil
		}
		for _, n := range stock.Sorted(stock.Children, results[i]) {
			if _, done := copies[n]; !done {
				copies[n] = b.adopt(n, copies)
			}
		}
		return copies[results[i]]
	}
}

// adopt copies one node of a scratch graph, given the copies of its children.
func (b *Builder) adopt(n *gorgonia.Node, copies map[*gorgonia.Node]*gorgonia.Node) *gorgonia.Node {
	children := stock.Children(n)
	if len(children) > 0 {
		for i, child := range children {
			children[i] = copies[child]
		}
		return b.apply(n.Op(), children...)
	}
	if x, ok := stock.Number(n); ok {
		return b.number(x)
	}
	if m := dense.FromValue(n.Value()); m != nil {
		return b.shapedAs(b.Constant(n.Name(), m.Tensor()), n)
	}
	return b.Fail(errors.New("an op's derivative has an input of its own"))
}

// call is borrow for a function with one result.
func (b *Builder) call(f func(gorgonia.Nodes) (*gorgonia.Node, error), operands ...*gorgonia.Node) *gorgonia.Node {
	return b.borrow(func(in gorgonia.Nodes) (gorgonia.Nodes, error) {
		n, err := f(in)
		return gorgonia.Nodes{n}, err
	}, operands...)(0)
}

func recovered[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = cmp.Or(memory.Refusal(r), fmt.Errorf("gorgonia panicked: %v", r))
		}
	}()
	return f()
}

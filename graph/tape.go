package graph

import (
	"fmt"
	"hash"
	"strconv"
	"strings"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph/internal/stock"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
)

// tape runs a private copy of the nodes that are needed, since a TapeMachine runs a whole graph.
type tape struct {
	machine gorgonia.VM
	inputs  [][2]*gorgonia.Node // An input and its copy.
	ops     map[*gorgonia.Node]*guardedOp
	results []result
	updates []Update

	multiplyAdds int64
	listing      strings.Builder
}

func newTape(results []result, updates []Update) (*tape, error) {
	t := &tape{ops: map[*gorgonia.Node]*guardedOp{}, results: results, updates: updates}
	var roots []*gorgonia.Node
	for _, r := range results {
		roots = append(roots, r.node)
	}
	for _, u := range updates {
		roots = append(roots, u.Value)
	}
	order := stock.Sorted(stock.Children, roots...)
	if err := needEveryValue(order); err != nil {
		return nil, err
	}
	return recovered(func() (*tape, error) {
		g := gorgonia.NewGraph()
		copies := map[*gorgonia.Node]*gorgonia.Node{}
		hashes := map[uint32]bool{}
		serial := uint32(0)
		for _, n := range order {
			var children gorgonia.Nodes
			for _, child := range stock.Children(n) {
				children = append(children, copies[child])
			}
			// The machine merges nodes by hash alone. One that collides is left unused, and another is made.
			for copies[n] == nil || hashes[copies[n].Hashcode()] {
				serial++
				options := []gorgonia.NodeConsOpt{gorgonia.In(g), gorgonia.WithType(n.Type()), gorgonia.WithShape(n.Shape()...)}
				if kind := stock.Describe(n).Kind; kind == stock.Input || kind == stock.Constant {
					copies[n] = gorgonia.NewUniqueNode(append(options, gorgonia.WithName(strconv.Itoa(int(serial))))...)
					t.inputs = append(t.inputs, [2]*gorgonia.Node{n, copies[n]})
				} else {
					t.ops[n] = &guardedOp{node: n, serial: serial}
					copies[n] = gorgonia.NewUniqueNode(append(options, gorgonia.WithOp(t.ops[n]), gorgonia.WithChildren(children))...)
				}
			}
			hashes[copies[n].Hashcode()] = true
			t.record(n)
		}
		if len(roots) > 0 {
			t.machine = gorgonia.NewTapeMachine(g)
		}
		return t, nil
	})
}

// copiesOfAValue is how many copies of each node's value there are at once when ops run by their own Do: the op's, the
// machine's, and garbage that is not yet collected.
const copiesOfAValue = 3

// needEveryValue refuses a graph whose values cannot all be held. Gorgonia allocates them without asking.
func needEveryValue(nodes []*gorgonia.Node) error {
	bytes := 0
	for _, n := range nodes {
		rows, cols := Shape(n)
		bytes += rows * cols * int(n.Dtype().Size())
	}
	return memory.Need(memory.Bytes(copiesOfAValue, bytes), "running the graph one op at a time")
}

// record adds n to the plan.
func (t *tape) record(n *gorgonia.Node) {
	op := stock.Describe(n)
	if op.Kind == stock.MatMul {
		a := stock.Children(n)[0]
		t.multiplyAdds += int64(a.DataSize()) * int64(n.Shape()[1])
	}
	if t.ops[n] != nil {
		fmt.Fprintf(&t.listing, "%s %s\n", stock.Label(n), shapeText(n))
	}
}

func (t *tape) Plan() Plan { return Plan{MultiplyAdds: t.multiplyAdds, Listing: t.listing.String()} }

func (t *tape) Run(bool) error {
	if t.machine == nil {
		return nil
	}
	before := map[*gorgonia.Node]*dense.Matrix{}
	for _, pair := range t.inputs {
		if err := stock.CheckInput(pair[0]); err != nil {
			return err
		}
		value, err := gorgonia.CloneValue(pair[0].Value())
		if err != nil {
			return err
		}
		if err := gorgonia.Let(pair[1], value); err != nil {
			return err
		}
		before[pair[0]] = dense.FromValue(value)
	}
	for _, u := range t.updates {
		if err := stock.CheckInput(u.Input); err != nil {
			return err
		}
	}
	defer t.machine.Reset() // Without it, the next RunAll would do nothing and return nil.
	if err := t.machine.RunAll(); err != nil {
		return err
	}
	valueOf := func(n *gorgonia.Node) *dense.Matrix {
		if op := t.ops[n]; op != nil {
			return dense.FromValue(op.last)
		}
		return before[n]
	}
	for _, r := range t.results {
		r.into.CopyFrom(valueOf(r.node))
	}
	for _, u := range t.updates {
		dense.FromValue(u.Input.Value()).CopyFrom(valueOf(u.Value))
	}
	return nil
}

// guardedOp shows a TapeMachine only the Do of a node's op. The machine then overwrites no value in place, and a
// panic, which nobody could recover from the machine's goroutine, becomes an error.
type guardedOp struct {
	node   *gorgonia.Node
	serial uint32
	last   gorgonia.Value
}

func (op *guardedOp) Do(in ...gorgonia.Value) (_ gorgonia.Value, err error) {
	if op.last, err = stock.Do(op.node, in...); err != nil {
		return nil, err
	}
	return gorgonia.CloneValue(op.last)
}

func (op *guardedOp) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return op.node.Shape(), nil
}
func (op *guardedOp) Arity() int            { return op.node.Op().Arity() }
func (op *guardedOp) Type() hm.Type         { return op.node.Op().Type() }
func (op *guardedOp) ReturnsPtr() bool      { return false }
func (op *guardedOp) CallsExtern() bool     { return false }
func (op *guardedOp) OverwritesInput() int  { return -1 }
func (op *guardedOp) WriteHash(h hash.Hash) { fmt.Fprint(h, op.serial) }
func (op *guardedOp) Hashcode() uint32      { return op.serial }
func (op *guardedOp) String() string        { return op.node.Op().String() }

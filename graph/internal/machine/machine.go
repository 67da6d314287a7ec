// Package machine runs a schedule.Plan on the routines of package kernel.
package machine

import (
	"cmp"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph/internal/ir"
	"github.com/harmonium/harmonium/graph/internal/schedule"
	"github.com/harmonium/harmonium/graph/internal/stock"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

// A Machine holds a plan's memory and its steps, ready to run.
type Machine[T kernel.Float] struct {
	plan    *schedule.Plan
	steps   []func() error
	outputs [][]T
	buffers [][]T
	leaves  map[*ir.Node]*[]T
	packs   map[rightOperand]*kernel.Packed[T]
	inputs  []input[T]
	opaque  map[*ir.Node]gorgonia.Value

	workers          []*worker[T]
	registers, arity int // The most that a pass needs.
}

// input is looked up before each run, since gorgonia.Let may have given it other memory.
type input[T kernel.Float] struct {
	node *ir.Node
	data *[]T
}

// place is where a matrix starts.
type place[T kernel.Float] struct {
	data   *[]T
	offset int
}

func (p place[T]) slice() []T { return (*p.data)[p.offset:] }

// New returns a Machine that writes the plan's outputs into outputs.
func New[T kernel.Float](plan *schedule.Plan, outputs [][]T) *Machine[T] {
	m := &Machine[T]{plan: plan, outputs: outputs, leaves: map[*ir.Node]*[]T{}, opaque: map[*ir.Node]gorgonia.Value{}}
	for _, size := range plan.Sizes {
		m.buffers = append(m.buffers, memory.Aligned[T](size))
	}
	m.packs = sharedPacks[T](plan)
	for _, step := range plan.Steps {
		switch {
		case step.Head == nil:
			m.steps = append(m.steps, m.newPass(step).run)
		case step.Head.Op == ir.Product:
			m.steps = append(m.steps, m.newProduct(step).run)
		case step.Head.Op == ir.Foreign:
			m.steps = append(m.steps, m.newForeign(step.Head))
		default:
			m.steps = append(m.steps, m.newMove(step.Head))
		}
	}
	return m
}

// locate returns the memory of a node that has some.
func (m *Machine[T]) locate(n *ir.Node) place[T] {
	n, offset := n.Base()
	if home := m.plan.Homes[n]; home != nil {
		n = home
	} else if n.Op == ir.Store {
		n = n.Target
	}
	switch {
	case n.Op == ir.Output:
		return place[T]{&m.outputs[n.Fn], offset}
	case n.Op != ir.Input && n.Op != ir.Const:
		return place[T]{&m.buffers[m.plan.Buffers[n]], offset}
	case m.leaves[n] == nil:
		m.leaves[n] = &[]T{T(n.Value)}
		if n.Op == ir.Input {
			m.inputs = append(m.inputs, input[T]{n, m.leaves[n]})
		}
	}
	return place[T]{m.leaves[n], offset}
}

// Run computes the outputs and applies the updates. After an error, some of those may have been applied.
// If again is set, the plan's steady values are taken from the run before.
func (m *Machine[T]) Run(again bool) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = cmp.Or(memory.Refusal(r), fmt.Errorf("graph: a function panicked: %v", r))
		}
	}()
	for _, in := range m.inputs {
		if *in.data = dense.Elements[T](in.node.Source.Value()); len(*in.data) != in.node.Size() {
			return stock.CheckInput(in.node.Source)
		}
	}
	for len(m.workers) < kernel.Threads() {
		m.workers = append(m.workers, newWorker[T](m.registers, m.arity))
	}
	for operand, pack := range m.packs {
		if !again || !m.plan.Steady[operand.node] {
			pack.Reset()
		}
	}
	for i, step := range m.steps {
		if again && m.plan.Steps[i].IsSteady {
			continue
		}
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

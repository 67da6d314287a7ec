package layers

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/random"
)

// Circuit is a graph under construction that draws noise and remembers values from one run to the next:
// a step of a Markov chain, of an optimiser, or of both.
type Circuit struct {
	*graph.Builder

	memory  *Memory
	noise   []noise
	cells   []*cell
	updates []graph.Update
	gauges  []gauge
	before  []func(*random.Stream) error
	loops   []*loop
	open    *loop // the one whose body is being built

	share    *dense.Matrix // of training that is done
	progress *tensor.Dense // over share
}

type noise struct {
	node   *gorgonia.Node
	normal bool
}

func (n noise) fill(stream *random.Stream) {
	switch {
	case n.node == nil: // The circuit has failed.
	case n.normal:
		stream.Normal(n.node.Value().(*tensor.Dense))
	default:
		stream.Uniform(n.node.Value().(*tensor.Dense))
	}
}

type cell struct {
	name          string
	input, latest *gorgonia.Node
}

type gauge struct {
	name  string
	total *gorgonia.Node
	count int
}

// Memory holds what circuits remember: chains, step sizes, velocities. Circuits that share one go on from
// each other's runs, and it is all that a checkpoint needs of them. The zero Memory is ready to use.
type Memory struct{ cells []*graph.Parameter }

// Cells returns the remembered matrices, in the order of their first use.
func (m *Memory) Cells() []*graph.Parameter { return m.cells }

// Cell returns the named matrix, or nil.
func (m *Memory) Cell(name string) *graph.Parameter {
	for _, p := range m.cells {
		if p.Name() == name {
			return p
		}
	}
	return nil
}

// NewCircuit returns an empty circuit. If memory is nil, it has its own.
func NewCircuit(dtype tensor.Dtype, memory *Memory) *Circuit {
	if memory == nil {
		memory = new(Memory)
	}
	progress := Filled("progress", dtype, 1, 1, 1).Tensor()
	return &Circuit{Builder: graph.NewBuilder(dtype), memory: memory, share: dense.FromTensor(progress), progress: progress}
}

// Memory returns where c remembers.
func (c *Circuit) Memory() *Memory { return c.memory }

// Uniform returns fresh noise on (0, 1) for each element of like, drawn anew at each run.
func (c *Circuit) Uniform(like *gorgonia.Node) *gorgonia.Node { return c.draw("uniform", like) }

// Normal returns fresh standard normal noise for each element of like, drawn anew at each run.
func (c *Circuit) Normal(like *gorgonia.Node) *gorgonia.Node { return c.draw("normal", like) }

func (c *Circuit) draw(kind string, like *gorgonia.Node) *gorgonia.Node {
	rows, cols := graph.Shape(like)
	node := c.Input(kind, rows, cols)
	c.noise = append(c.noise, noise{node, kind == "normal"})
	return node
}

// Draw fills the noise that c has so far, for a program that is not its Machine and so holds the noise still.
func (c *Circuit) Draw(stream *random.Stream) {
	for _, n := range c.noise {
		n.fill(stream)
	}
}

// Progress returns the share of training that is done. It is 1, as for a trained model, until SetProgress is called.
func (c *Circuit) Progress() *gorgonia.Node { return c.Shared("progress", c.progress) }

// SetProgress sets Progress for the runs that follow.
func (c *Circuit) SetProgress(share float64) { c.share.Set(0, 0, share) }

// Recall returns what was last given to Remember under name, in this circuit or in an earlier run.
// Before any, that is a rows × cols matrix filled with start.
func (c *Circuit) Recall(name string, rows, cols int, start float64) *gorgonia.Node {
	known := c.cell(name)
	if known == nil {
		if known = c.newCell(name, rows, cols, start); known == nil {
			return nil
		}
	}
	return c.latest(known)
}

func (c *Circuit) newCell(name string, rows, cols int, start float64) *cell {
	p := c.memory.Cell(name)
	if p == nil {
		// Input refuses a size that cannot be had, and fails the circuit.
		input := c.Input(name, rows, cols)
		if input == nil {
			return nil
		}
		p = graph.NewParameter(name, input.Value().(*tensor.Dense))
		fill(dense.FromTensor(p.Tensor()), start)
		c.memory.cells = append(c.memory.cells, p)
	}
	node := c.Param(p)
	c.cells = append(c.cells, &cell{name, node, node})
	return c.cells[len(c.cells)-1]
}

// Remember keeps value under a name that was recalled before. No gradient passes through it.
func (c *Circuit) Remember(name string, value *gorgonia.Node) {
	known := c.cell(name)
	if known == nil {
		c.Fail(fmt.Errorf("layers: %q is remembered before it is recalled", name))
		return
	}
	c.latest(known) // A loop has to carry it, even if its body never reads it.
	known.latest = c.Stop(value)
}

func (c *Circuit) cell(name string) *cell {
	for _, known := range c.cells {
		if known.name == name {
			return known
		}
	}
	return nil
}

// Assign overwrites an input, such as a parameter, with value at the end of each run.
func (c *Circuit) Assign(input, value *gorgonia.Node) {
	c.updates = append(c.updates, graph.Update{Input: input, Value: value})
}

// Report offers the mean of value to whoever runs the circuit, as a figure such as an acceptance rate.
// Reports under one name are averaged.
func (c *Circuit) Report(name string, value *gorgonia.Node) {
	mean, count := c.Mean(value, graph.All), 1
	if c.open != nil {
		mean, count = c.open.total(c, mean), c.open.times
	}
	at := slices.IndexFunc(c.gauges, func(g gauge) bool { return g.name == name })
	if at < 0 {
		c.gauges = append(c.gauges, gauge{name, mean, count})
		return
	}
	c.gauges[at].total, c.gauges[at].count = c.Add(c.gauges[at].total, mean), c.gauges[at].count+count
}

// Before has f called at the start of each run, for work that is not a graph's. It may write to Memory's cells.
func (c *Circuit) Before(f func(stream *random.Stream) error) { c.before = append(c.before, f) }

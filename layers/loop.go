package layers

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

// mostUnrolled is the most repeats that are written out. So few cost little to set up, and share work with the rest of the graph.
const mostUnrolled = 2

// loop is a part of a circuit that runs many times, before the rest. The values that it carries from one turn to the
// next are inputs of the graph, which is how the rest reads their last values.
type loop struct {
	times               int
	start, turn         []graph.Update // of the carried values
	cells               []carriedCell
	noiseFrom, noiseEnd int // its own, among the circuit's
}

type carriedCell struct {
	*cell
	carrier *gorgonia.Node
}

// Repeat returns what comes of applying body to the values start, and then to its own results, the given number of times.
// The graph holds body once, however many those are. Noise is drawn anew in each turn, and Recall, Remember and Report
// act as if every turn were written out. No gradient passes through the results.
func (c *Circuit) Repeat(times int, start []*gorgonia.Node, body func(values []*gorgonia.Node) []*gorgonia.Node) []*gorgonia.Node {
	values := slices.Clone(start)
	if times <= mostUnrolled || c.open != nil {
		for range times {
			values = body(values)
		}
		for i, x := range values {
			values[i] = c.Stop(x)
		}
		return values
	}
	l := &loop{times: times, noiseFrom: len(c.noise)}
	for i, x := range start {
		values[i] = l.carry(c, "a chain's state", x)
	}
	c.open = l
	for i, next := range body(slices.Clone(values)) {
		l.turn = append(l.turn, graph.Update{Input: values[i], Value: next})
	}
	for _, carried := range l.cells {
		if carried.latest != carried.carrier {
			l.turn = append(l.turn, graph.Update{Input: carried.carrier, Value: carried.latest})
		}
		carried.latest = carried.carrier
	}
	l.noiseEnd, c.open, c.loops = len(c.noise), nil, append(c.loops, l)
	return values
}

// CheckFinite is the builder's. Where a loop has passed on a value that is not finite, it also looks for the cause in
// that loop's first turn.
func (c *Circuit) CheckFinite(nodes ...*gorgonia.Node) error {
	err := c.Builder.CheckFinite(nodes...)
	for _, l := range c.loops {
		if err == nil {
			break
		}
		var values []*gorgonia.Node
		for _, u := range slices.Concat(l.start, l.turn) {
			values = append(values, u.Value)
		}
		if start, failed := c.Builder.Compile(graph.Fast, nil, l.start...); failed == nil && start.RunAll() == nil {
			if cause := c.Builder.CheckFinite(values...); cause != nil {
				return cause
			}
		}
	}
	return err
}

// carry returns an input that is set to start before the first turn.
func (l *loop) carry(c *Circuit, name string, start *gorgonia.Node) *gorgonia.Node {
	rows, cols := graph.Shape(start)
	carrier := c.Input(name, rows, cols)
	l.start = append(l.start, graph.Update{Input: carrier, Value: start})
	return carrier
}

// total returns the sum of x over the turns.
func (l *loop) total(c *Circuit, x *gorgonia.Node) *gorgonia.Node {
	sum := l.carry(c, "total", c.Scalar(0))
	l.turn = append(l.turn, graph.Update{Input: sum, Value: c.Add(sum, x)})
	return sum
}

// latest returns a cell's present value. An open loop begins to carry the cell when its body first touches it.
func (c *Circuit) latest(known *cell) *gorgonia.Node {
	if l := c.open; l != nil && !slices.ContainsFunc(l.cells, func(carried carriedCell) bool { return carried.cell == known }) {
		known.latest = l.carry(c, known.name, known.latest)
		l.cells = append(l.cells, carriedCell{known, known.latest})
	}
	return known.latest
}

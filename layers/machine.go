package layers

import (
	"context"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/random"
)

// Machine is a compiled Circuit.
type Machine struct {
	stages  []stage // the start and the turns of each loop, and then the rest
	before  []func(*random.Stream) error
	names   []string
	reports []*dense.Matrix
}

// stage is a program that runs some times in a row, with fresh noise each time.
type stage struct {
	program graph.Program
	noise   []noise
	times   int
}

// Compile returns a machine that computes outputs and the reports, and then updates what c remembers or assigns.
func (c *Circuit) Compile(engine graph.Engine, outputs ...*gorgonia.Node) (*Machine, error) {
	return c.compile(engine, outputs, func(outputs []*gorgonia.Node, updates []graph.Update) (graph.Program, error) {
		return c.Builder.Compile(engine, outputs, updates...)
	})
}

// CompileSweep is Compile for a machine that will be run by RunAgain. varying lists the inputs that its caller writes to
// between such runs.
func (c *Circuit) CompileSweep(engine graph.Engine, varying []*gorgonia.Node, outputs ...*gorgonia.Node) (*Machine, error) {
	varying = slices.Concat(varying, nodesOf(c.noise))
	for _, l := range c.loops {
		for _, u := range l.start {
			varying = append(varying, u.Input)
		}
	}
	return c.compile(engine, outputs, func(outputs []*gorgonia.Node, updates []graph.Update) (graph.Program, error) {
		return c.CompileLoop(engine, varying, outputs, updates...)
	})
}

func (c *Circuit) compile(engine graph.Engine, outputs []*gorgonia.Node, rest func([]*gorgonia.Node, []graph.Update) (graph.Program, error)) (*Machine, error) {
	m, drawn := &Machine{before: c.before}, 0
	for _, l := range c.loops {
		start, err := c.Builder.Compile(engine, nil, l.start...)
		if err != nil {
			return nil, err
		}
		own := c.noise[l.noiseFrom:l.noiseEnd]
		turn, err := c.CompileLoop(engine, nodesOf(own), nil, l.turn...)
		if err != nil {
			return nil, err
		}
		m.stages, drawn = append(m.stages, stage{start, c.noise[drawn:l.noiseFrom], 1}, stage{turn, own, l.times}), l.noiseEnd
	}
	updates := slices.Clone(c.updates)
	for _, known := range c.cells {
		if known.latest != known.input {
			updates = append(updates, graph.Update{Input: known.input, Value: known.latest})
		}
	}
	var reports []*gorgonia.Node
	for _, g := range c.gauges {
		reports = append(reports, c.Scale(g.total, 1/float64(g.count)))
	}
	program, err := rest(slices.Concat(outputs, reports), updates)
	if err != nil {
		return nil, err
	}
	m.stages = append(m.stages, stage{program, c.noise[drawn:], 1})
	for i, g := range c.gauges {
		m.names = append(m.names, g.name)
		m.reports = append(m.reports, dense.FromTensor(program.Value(reports[i])))
	}
	return m, nil
}

func nodesOf(all []noise) (nodes []*gorgonia.Node) {
	for _, n := range all {
		nodes = append(nodes, n.node)
	}
	return nodes
}

// Run draws the noise from stream, which may be nil if there is none, and runs the circuit once.
func (m *Machine) Run(stream *random.Stream) error { return m.RunContext(context.Background(), stream) }

// RunContext is Run, but gives up between the turns of a loop once ctx is done. Only the stream has then changed.
// A circuit that has work before each run always finishes.
func (m *Machine) RunContext(ctx context.Context, stream *random.Stream) error {
	return m.run(ctx, stream, false)
}

// RunAgain is Run, for when nothing has been written since the last run but the inputs that CompileSweep was told of.
// It keeps what it has computed from the others, such as the parameters.
func (m *Machine) RunAgain(stream *random.Stream) error {
	return m.run(context.Background(), stream, true)
}

func (m *Machine) run(ctx context.Context, stream *random.Stream, again bool) (err error) {
	defer memory.Recover(&err)
	for _, f := range m.before {
		if err := f(stream); err != nil {
			return err
		}
	}
	for i, s := range m.stages {
		for turn := range s.times {
			if turn > 0 && m.before == nil && ctx.Err() != nil {
				return ctx.Err()
			}
			if err := s.run(stream, turn > 0 || again && i == len(m.stages)-1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s stage) run(stream *random.Stream, again bool) error {
	for _, n := range s.noise {
		n.fill(stream)
	}
	if loop, ok := s.program.(graph.Loop); ok && again {
		return loop.RunAgain()
	}
	return s.program.RunAll()
}

// Value returns the storage of an output, or of an input, which is fed by writing to it.
func (m *Machine) Value(node *gorgonia.Node) *tensor.Dense { return m.Program().Value(node) }

// Reports returns the names given to Circuit.Report.
func (m *Machine) Reports() []string { return m.names }

// Report returns the last run's value of Reports()[i].
func (m *Machine) Report(i int) float64 { return m.reports[i].At(0, 0) }

// Program returns the compiled graph, but for what Circuit.Repeat has made a loop.
func (m *Machine) Program() graph.Program { return m.stages[len(m.stages)-1].program }

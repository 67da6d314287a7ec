package harmonium

import (
	"context"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// passRows is the batch in which a trained model is applied. It never varies, and so neither do a row's results.
const passRows = 256

// pass applies a graph to any number of rows, a batch at a time.
type pass struct {
	circuit         *layers.Circuit
	machine         *layers.Machine
	nodes           []*gorgonia.Node
	inputs, outputs []*dense.Matrix
}

// newPass compiles the nodes that build returns for a batch of data.
func (m *Model) newPass(rows int, incomplete bool, build func(c *samplers.Chain, data objectives.State) []*gorgonia.Node) (*pass, error) {
	return m.compilePass(rows, func(c *samplers.Chain, inputs []*gorgonia.Node) []*gorgonia.Node {
		return build(c, m.observe(c, inputs, incomplete))
	})
}

func (m *Model) compilePass(rows int, build func(c *samplers.Chain, inputs []*gorgonia.Node) []*gorgonia.Node) (*pass, error) {
	p := &pass{circuit: layers.NewCircuit(m.energy.Dtype(), nil)}
	c := samplers.NewChain(p.circuit, m.energy, m.samplers)
	inputs := c.Field.Inputs("data", rows)
	p.nodes = build(c, inputs)
	var err error
	if p.machine, err = c.Compile(m.engine(), slices.Concat(p.nodes, inputs)...); err != nil {
		return nil, err
	}
	for _, node := range inputs {
		p.inputs = append(p.inputs, dense.FromTensor(p.machine.Value(node)))
	}
	for _, node := range p.nodes {
		p.outputs = append(p.outputs, dense.FromTensor(p.machine.Value(node)))
	}
	return p, nil
}

// over runs p on every row of views. After each batch, use finds the results for count rows, from the row
// first on, at the top of p.outputs.
func (p *pass) over(ctx context.Context, views []*dense.Matrix, use func(first, count int)) error {
	stream, size := random.New(0), p.inputs[0].Rows
	for first := 0; first < views[0].Rows; first += size {
		if err := ctx.Err(); err != nil {
			return err
		}
		count := p.load(views, first)
		if err := p.machine.Run(stream); err != nil {
			return err
		}
		use(first, count)
	}
	return nil
}

// load fills p's inputs from the row first on, and returns how many rows of views that took.
func (p *pass) load(views []*dense.Matrix, first int) int {
	size := p.inputs[0].Rows
	count := min(size, views[0].Rows-first)
	for k, input := range p.inputs {
		// Repeating real rows keeps the spare ones within the formula's domain.
		for at := 0; at < size; at += count {
			input.Slice(at, size).CopyFrom(views[k].Slice(first, first+min(count, size-at)))
		}
	}
	return count
}

// explain returns an error for a result of the last batch that is not finite.
func (p *pass) explain(what string) error {
	if err := p.circuit.CheckFinite(p.nodes...); err != nil {
		return fmt.Errorf("%s is not finite: %w", what, err)
	}
	return fmt.Errorf("%s is not finite", what)
}

func (m *Model) engine() graph.Engine {
	if m.cfg.Train.Engine == "tape" {
		return graph.Tape
	}
	return graph.Fast
}

package inference

import (
	"context"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// PassRows is the batch in which a trained model is applied. It never varies, and so neither do a row's results.
const PassRows = 256

// Pass applies a graph to any number of rows, a batch at a time.
type Pass struct {
	circuit         *layers.Circuit
	machine         *layers.Machine
	nodes           []*gorgonia.Node
	inputs, Outputs []*dense.Matrix
}

// NewPass compiles the nodes that build returns for a batch of data.
func (j Joint) NewPass(rows int, incomplete bool, build func(c *samplers.Chain, data objectives.State) []*gorgonia.Node) (*Pass, error) {
	return j.compilePass(rows, func(c *samplers.Chain, inputs []*gorgonia.Node) []*gorgonia.Node {
		return build(c, j.Observe(c, inputs, incomplete))
	})
}

func (j Joint) compilePass(rows int, build func(c *samplers.Chain, inputs []*gorgonia.Node) []*gorgonia.Node) (*Pass, error) {
	p := &Pass{circuit: layers.NewCircuit(j.Energy.Dtype(), nil)}
	c := samplers.NewChain(p.circuit, j.Energy, j.Samplers)
	inputs := c.Field.Inputs("data", rows)
	p.nodes = build(c, inputs)
	var err error
	if p.machine, err = c.CompileSweep(j.Engine, inputs, slices.Concat(p.nodes, inputs)...); err != nil {
		return nil, err
	}
	for _, node := range inputs {
		p.inputs = append(p.inputs, dense.FromTensor(p.machine.Value(node)))
	}
	for _, node := range p.nodes {
		p.Outputs = append(p.Outputs, dense.FromTensor(p.machine.Value(node)))
	}
	return p, nil
}

// Over runs p on every row of views. After each batch, use finds the results for count rows, from the row
// first on, at the top of p.Outputs.
func (p *Pass) Over(ctx context.Context, views []*dense.Matrix, use func(first, count int) error) error {
	stream := random.New(0)
	return dense.Windows(ctx, p.inputs, views, func(first, count int) error {
		run := p.machine.RunAgain
		if first == 0 {
			run = p.machine.Run
		}
		if err := run(stream); err != nil {
			return err
		}
		return use(first, count)
	})
}

// cell returns the memory of a value that the graph recalls.
func (p *Pass) cell(name string) *dense.Matrix {
	return dense.FromTensor(p.circuit.Memory().Cell(name).Tensor())
}

// Explain returns an error for a result of the last batch that is not finite.
func (p *Pass) Explain(what string) error {
	if err := p.circuit.CheckFinite(p.nodes...); err != nil {
		return fmt.Errorf("%s is not finite: %w", what, err)
	}
	return fmt.Errorf("%s is not finite", what)
}

package samplers

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
)

// annealer holds three programs over the same chains. start draws them from the reference, step weighs and moves them,
// and move only moves them.
type annealer struct {
	start, step                    *layers.Machine
	move                           func() (*layers.Machine, error)
	isUnweighted                   bool // the weights are not wanted
	chains                         []*tensor.Dense
	startLogZ, before, after, gain *dense.Matrix
}

func newAnnealer(e *objectives.Energy, chosen []Sampler, like []*tensor.Dense, rows int) (*annealer, error) {
	n, first := &annealer{}, layers.NewCircuit(e.Dtype(), nil)
	hot, err := referenceLike(first, e, like)
	if err != nil {
		return nil, err
	}
	if err := n.compileStart(hot, len(like), rows); err != nil {
		return nil, err
	}
	c := NewChain(layers.NewCircuit(e.Dtype(), nil), e, chosen)
	if hot, err = referenceLike(c.Circuit, e, like); err != nil {
		return nil, err
	}
	return n, n.compileStep(c, hot.towards)
}

// compileStart makes the chains of the first blocks, and the program that draws them from hot.
func (n *annealer) compileStart(hot *reference, views, rows int) (err error) {
	draws := hot.draw(rows)
	if err := hot.Err(); err != nil {
		return err
	}
	for _, x := range draws[:views] {
		_, cols := graph.Shape(x)
		n.chains = append(n.chains, layers.Filled("chains", hot.Dtype(), rows, cols, 0).Tensor())
		hot.Assign(hot.Shared("chains", n.chains[len(n.chains)-1]), x)
	}
	logZ := hot.logPartition()
	if rows, _ := graph.Shape(logZ); rows == 1 {
		logZ = hot.Broadcast(logZ, hot.SliceCols(draws[0], 0, 1))
	}
	if n.start, err = hot.Compile(graph.Fast, logZ); err == nil {
		n.startLogZ = dense.FromTensor(n.start.Value(logZ))
	}
	return err
}

// compileStep makes the program of one temperature. towards gives the field there.
func (n *annealer) compileStep(c *Chain, towards func(cold *objectives.Field, beta *gorgonia.Node) *objectives.Field) (err error) {
	c.Tune = true // Each chain's share in the tuning, and so the bias, falls as 1/Chains.
	before, after := c.Input("beta.before", 1, 1), c.Input("beta", 1, 1)
	var values []*gorgonia.Node
	for _, x := range n.chains {
		values = append(values, c.Shared("chains", x))
	}
	s, cold := c.Field.Observe(values...), c.Field
	c.Field = towards(cold, after)
	gain := c.Sub(logWeight(c.Field, s), logWeight(towards(cold, before), s))
	for k, t := range c.Sweep(s)[:len(values)] {
		if t[0] != values[k] { // A given block stays.
			c.Assign(values[k], t[0])
		}
	}
	temperatures := []*gorgonia.Node{before, after}
	n.move = sync.OnceValues(func() (*layers.Machine, error) { return c.CompileSweep(graph.Fast, temperatures) })
	if n.step, err = c.CompileSweep(graph.Fast, temperatures, gain); err != nil {
		return err
	}
	n.before, n.after, n.gain = dense.FromTensor(n.step.Value(before)), dense.FromTensor(n.step.Value(after)), dense.FromTensor(n.step.Value(gain))
	return nil
}

// anneal takes fresh chains through betas, and returns what each stretch added to each chain's log weight.
func (n *annealer) anneal(ctx context.Context, betas []float64, stream *random.Stream) ([][]float64, error) {
	if err := n.start.Run(stream); err != nil {
		return nil, err
	}
	return n.walk(ctx, 0, betas, stream)
}

// walk is anneal for the chains as they are, which are at the inverse temperature from.
func (n *annealer) walk(ctx context.Context, from float64, betas []float64, stream *random.Stream) ([][]float64, error) {
	gains := slices.Collect(slices.Chunk(memory.Make[float64](stretches*n.gain.Rows), n.gain.Rows))
	n.after.Set(0, 0, from)
	hasRun := map[*layers.Machine]bool{}
	for i, beta := range betas {
		n.before.CopyFrom(n.after)
		n.after.Set(0, 0, beta)
		machine, err := n.step, ctx.Err()
		// The last step is always weighed, which shows if the chains have run away.
		if i < len(betas)-1 && (n.isUnweighted || n.before.At(0, 0) == n.after.At(0, 0)) && err == nil {
			machine, err = n.move()
		}
		run := machine.Run
		if hasRun[machine] {
			run = machine.RunAgain
		}
		if err != nil {
			return nil, err
		}
		if err := run(stream); err != nil {
			return nil, err
		}
		if hasRun[machine] = true; machine != n.step {
			continue
		}
		gain := gains[min(int(beta*stretches), stretches-1)]
		for i := range gain {
			gain[i] += n.gain.At(i, 0)
		}
		if total := floats.Sum(gain); math.IsNaN(total) || math.IsInf(total, 0) {
			return nil, errors.New("the chains ran away: the model is probably not normalisable, or its energy is not finite at every state")
		}
	}
	return gains, nil
}

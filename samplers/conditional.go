package samplers

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
)

// ConditionalAIS is annealed importance sampling for an energy that has given blocks, with one chain for each row of those.
// A chain starts from independent units that suit its own row, and its temperatures are evenly spaced.
type ConditionalAIS struct {
	*annealer
	energy *objectives.Energy
	origin []*dense.Matrix
}

// NewConditionalAIS compiles the programs for batches of the given rows. They read e's parameters as those are at each Run.
// chosen is as for NewChain.
func NewConditionalAIS(e *objectives.Energy, chosen []Sampler, rows int) (_ *ConditionalAIS, err error) {
	defer memory.Recover(&err)
	if rows < 1 {
		return nil, fault.Inputf("samplers: AIS needs a batch of at least one row")
	}
	a, first := &ConditionalAIS{annealer: &annealer{}, energy: e}, NewChain(layers.NewCircuit(e.Dtype(), nil), e, chosen)
	inputs := first.Field.Inputs("origin", rows)
	around := first.Field.Observe(inputs...)
	if h := e.Hidden(); h >= 0 {
		around[h] = first.Field.Mean(around, h)
	}
	hot := referenceAround(first, around)
	if err := first.Err(); err != nil {
		return nil, err
	}
	// The steps get the reference ready made.
	c := NewChain(layers.NewCircuit(e.Dtype(), nil), e, chosen)
	kept := func(x *gorgonia.Node) *gorgonia.Node {
		rows, cols := graph.Shape(x)
		storage := layers.Filled("reference", e.Dtype(), rows, cols, 0).Tensor()
		first.Assign(first.Shared("reference", storage), x)
		return c.Shared("reference", storage)
	}
	ready := &reference{Circuit: c.Circuit}
	for _, p := range hot.parts {
		own := part{Block: p.Block, mean: c.Scalar(0), sd: c.Scalar(1)}
		for _, eta := range p.natural {
			own.natural = append(own.natural, kept(eta))
		}
		ready.parts = append(ready.parts, own)
	}
	if err := a.compileStart(hot, len(inputs), rows); err != nil {
		return nil, err
	}
	for _, input := range inputs {
		a.origin = append(a.origin, dense.FromTensor(input.Value().(*tensor.Dense)))
	}
	return a, a.compileStep(c, func(cold *objectives.Field, beta *gorgonia.Node) *objectives.Field {
		return cold.Tempered(beta, ready.energy)
	})
}

// Run anneals a chain for each row of views through steps temperatures, and then makes settle more sweeps. views has the
// given blocks, and of each other view a typical value, such as its means.
//
// It returns the log of an unbiased estimate of each row's Z, and the views at the chains' ends.
func (a *ConditionalAIS) Run(ctx context.Context, views []*tensor.Dense, steps, settle int, stream *random.Stream) (logWeights []float64, ends []*tensor.Dense, err error) {
	defer memory.Recover(&err)
	if err := a.energy.CheckRows(views); err != nil {
		return nil, nil, err
	}
	if steps < 1 || settle < 0 {
		return nil, nil, fault.Inputf("samplers: AIS needs at least one step")
	}
	var sources []*dense.Matrix
	for k, x := range views {
		sources = append(sources, dense.FromTensor(x).As(a.origin[k].Precision()))
		ends = append(ends, sources[k].Clone().Tensor())
	}
	betas := schedule(slices.Repeat([]float64{1}, stretches), steps, settle)
	err = dense.Windows(ctx, a.origin, sources, func(top, count int) error {
		gains, err := a.anneal(ctx, betas, stream)
		if err != nil {
			return err
		}
		logWeights = append(logWeights, dense.Values[float64](a.startLogZ.Slice(0, count))...)
		for _, gain := range gains {
			floats.Add(logWeights[top:], gain[:count])
		}
		for k, x := range a.chains {
			dense.FromTensor(ends[k]).Slice(top, top+count).CopyFrom(dense.FromTensor(x).Slice(0, count))
		}
		return nil
	})
	return logWeights, ends, err
}

package objectives

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
)

// ConditionalPartition is a Partition for an energy that has given blocks. It finds a log Z for each row of those, at the
// parameters that the energy had when it was made.
type ConditionalPartition struct{ plan *enumeration }

// NewConditionalPartition returns an error unless the blocks that are not given have at most 2^20 states, once some are
// summed out in closed form.
func NewConditionalPartition(e *Energy) (_ *ConditionalPartition, err error) {
	defer memory.Recover(&err)
	plan := planEnumeration(e.Copy(tensor.Float64))
	if err := plan.within(maxStates); err != nil {
		return nil, err
	}
	return &ConditionalPartition{plan}, nil
}

// String says how Z is found.
func (p *ConditionalPartition) String() string { return p.plan.String() }

// States returns the number of terms that are added up for each row.
func (p *ConditionalPartition) States() float64 { return p.plan.states }

// Log returns each row's log Z. views has the same number of rows of every view, of which it reads the given ones.
func (p *ConditionalPartition) Log(ctx context.Context, views []*tensor.Dense) (logZ []float64, err error) {
	defer memory.Recover(&err)
	n := p.plan
	if err := n.energy.CheckRows(views); err != nil {
		return nil, err
	}
	c, err := n.compile(false)
	if err != nil {
		return nil, err
	}
	var given []*dense.Matrix
	for _, k := range n.energy.Having(layers.Given) {
		given = append(given, dense.FromTensor(views[k]))
	}
	logZ = slices.Repeat([]float64{math.Inf(-1)}, views[0].Shape()[0])
	for first := 0; first < int(n.states); first += c.rows {
		n.fill(c, first)
		for i := range logZ {
			for at, x := range given {
				x.ReadRow(c.given[at], i)
			}
			if err := cmp.Or(ctx.Err(), c.program.RunAll()); err != nil {
				return nil, err
			}
			logZ[i] = floats.LogSumExp([]float64{logZ[i], c.logSum[0]})
		}
	}
	return logZ, nil
}

// CheckRows refuses anything but a matrix for each view, with its columns and the same number of rows.
func (e *Energy) CheckRows(views []*tensor.Dense) error {
	if len(views) != len(e.views) {
		return fault.Inputf("the model has %d views, and rows of %d were given", len(e.views), len(views))
	}
	for k, x := range views {
		if x == nil || x.Dims() != 2 || x.Shape()[1] != e.views[k].Size || x.Shape()[0] != views[0].Shape()[0] {
			return fault.Inputf("%s needs a matrix of %d columns, with as many rows as the others", e.views[k].Name, e.views[k].Size)
		}
	}
	return nil
}

// mostBuiltStates bounds the states of LogPartition, each of which has nodes of its own.
const mostBuiltStates = 256

// LogPartition returns log Z given each row of the given blocks of s, as a node that can be differentiated. It is an error,
// which leaves the builder as it was, if that takes a sum over more than 256 states.
func (f *Field) LogPartition(s State) (*gorgonia.Node, error) {
	b, plan := f.b, planEnumeration(f.energy)
	if err := plan.within(mostBuiltStates); err != nil {
		return nil, err
	}
	// Whatever depends on the given blocks alone is the same node in every term, and so is computed once.
	var terms []*gorgonia.Node
	for state := range int(plan.states) {
		logBase := b.Scalar(0)
		for _, k := range plan.listed {
			block := f.energy.blocks[k]
			value := dense.New(dense.Float64, 1, block.Size)
			block.State(value.F64, state%int(block.States()))
			state /= int(block.States())
			x := b.Constant("state."+block.Name, value.Tensor())
			logBase = b.Add(logBase, b.Sum(block.Family.LogBase(b, x), 1))
			s = s.With(k, block.Statistics(b, b.Broadcast(x, f.zero(k, s.Rows())[0])))
		}
		terms = append(terms, b.Add(logBase, f.LogWeight(s, plan.summed...)))
	}
	return b.LogSumExp(b.Concat(1, terms...), 1), nil
}

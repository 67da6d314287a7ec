// Package inference applies a trained energy to rows, and infers the cells that they lack: by a sum over those cells'
// states where they are few, and otherwise by a clamped chain.
package inference

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

// Joint is a distribution over views, with the settings of inference in it. NaN marks a missing cell.
type Joint struct {
	Energy   *objectives.Energy
	Samplers []samplers.Sampler // for each view; nil where the choice is automatic
	Means    [][]float64        // of each view's columns: where missing cells start
	Engine   graph.Engine

	Draws                  bool // Gibbs sampling, in place of mean field
	Sweeps, TrainingSweeps int
	// Precise is for results that are scored or read by themselves. It spends more on exact sums, and runs chains
	// again until their noise is small.
	Precise bool

	complete []int // the observed views that chains need not move; see For
}

// For returns j for the rows of data alone. With latent blocks every row needs inference, which then spends nothing on the views
// that have no missing cell.
func (j Joint) For(data []*dense.Matrix) Joint {
	if j.Energy.Having(layers.Latent) != nil {
		j.complete = slices.DeleteFunc(j.Energy.Having(layers.Observed), func(k int) bool { return data[k].HasMissing() })
	}
	return j
}

// Quantity builds a function of the views, with a row for each of theirs. The state has a hidden block only if that
// was inferred with them.
type Quantity func(c *samplers.Chain, s objectives.State) *gorgonia.Node

// Incomplete reports whether any cell is missing.
func Incomplete(views []*dense.Matrix) bool {
	return slices.ContainsFunc(views, (*dense.Matrix).HasMissing)
}

// MeanRows returns each view's means as one row.
func (j Joint) MeanRows() (rows []*tensor.Dense) {
	for _, means := range j.Means {
		rows = append(rows, dense.Of(1, len(means), means).Tensor())
	}
	return rows
}

func (j Joint) meanNodes(c *samplers.Chain) (nodes []*gorgonia.Node) {
	for _, row := range j.MeanRows() {
		nodes = append(nodes, c.Constant("means", row))
	}
	return nodes
}

// clamp also returns the state that inference starts from, with the means in the missing cells.
func (j Joint) clamp(c *samplers.Chain, inputs []*gorgonia.Node) (*samplers.Clamped, objectives.State) {
	clamped := c.Clamp(inputs...)
	return clamped, clamped.Fill(j.meanNodes(c)...)
}

// Observe turns a batch of inputs into a state of the views. If they are incomplete, it fills them in by a few sweeps.
//
// In a step of training, which is the only chain with Tune set, those sweeps may draw the missing cells, so that the
// gradient is unbiased. Anywhere else they take means, which keeps the learning curve free of noise.
func (j Joint) Observe(c *samplers.Chain, inputs []*gorgonia.Node, incomplete bool) objectives.State {
	if !incomplete {
		return c.Field.Observe(inputs...)
	}
	clamped, s := j.clamp(c.Holding(j.complete...), inputs)
	for range j.TrainingSweeps {
		if c.Tune && j.Draws {
			s = clamped.Sweep(s)
		} else {
			s = clamped.MeanField(s)
		}
	}
	if h := j.Energy.Hidden(); h >= 0 {
		return s.With(h, nil)
	}
	return s
}

// Apply returns a quantity of rows that are complete.
func (j Joint) Apply(ctx context.Context, data []*dense.Matrix, q Quantity) (*dense.Matrix, error) {
	p, err := j.NewPass(PassRows, false, func(c *samplers.Chain, s objectives.State) []*gorgonia.Node { return []*gorgonia.Node{q(c, s)} })
	if err != nil {
		return nil, err
	}
	batch := p.Outputs[0]
	values, err := dense.Allocate(batch.Precision(), data[0].Rows, batch.Cols, "the matrix of features")
	if err != nil {
		return nil, err
	}
	return values, p.Over(ctx, data, func(first, count int) error {
		if notFinite(batch.Largest()) {
			return p.Explain(fmt.Sprintf("a feature of rows %d to %d", first+1, first+count))
		}
		values.Slice(first, first+count).CopyFrom(batch.Slice(0, count))
		return nil
	})
}

// NoBlock says that a Quantity is not simply the mean of one block.
const NoBlock = -1

// Expectation is the mean of a quantity given each row's observed cells.
type Expectation struct {
	*dense.Matrix // in float64
	// Noise is the variance that chains have left in it, as a share of the quantity's own. Only Precise measures it.
	Noise float64
}

// Expect infers a quantity: exactly where a row's missing cells or the hidden block have few states, and otherwise by
// chains. block is h or a wholly missing view if the quantity is that block's mean, and otherwise NoBlock.
func (j Joint) Expect(ctx context.Context, data []*dense.Matrix, q Quantity, block int) (Expectation, error) {
	sums, err := j.SumMissing(ctx, data, q)
	if err != nil {
		return Expectation{}, err
	}
	result := Expectation{Matrix: sums.means}
	if sums.Left != nil {
		var rest []*dense.Matrix
		for _, x := range data {
			rest = append(rest, x.Take(sums.Left))
		}
		var inferred Expectation
		if block != NoBlock && j.canSumHidden(len(sums.Left)) {
			inferred.Matrix, err = j.sumHidden(ctx, rest, block)
		} else {
			inferred, err = j.For(rest).infer(ctx, rest, q)
		}
		if err != nil {
			return Expectation{}, err
		}
		for i, row := range sums.Left {
			result.SetRow(row, inferred.Slice(i, i+1).F64)
		}
		result.Noise = inferred.Noise
	}
	if at := slices.IndexFunc(sums.means.F64, notFinite); at >= 0 {
		return Expectation{}, fmt.Errorf("what was inferred for row %d is not finite: the energy is not finite near that row, or the model is not normalisable", at/sums.means.Cols+1)
	}
	return result, nil
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

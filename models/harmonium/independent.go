package harmonium

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/inference"
)

// Independent returns each row's log-likelihood under the trivial model that any other must beat: units of the views'
// own families that do not depend on each other, fitted to the rows of learning. A unit that may be any real number is
// normal, with its column's mean and variance. A row is scored by the cells that it has.
func (m *Model) Independent(learning, data *dataset.Data) (_ []float64, err error) {
	defer memory.Recover(&err)
	fitted, err := m.matrices(learning, "")
	if err != nil {
		return nil, err
	}
	rows, err := m.matrices(data, "")
	if err != nil {
		return nil, err
	}
	scores := make([]float64, data.Len())
	for k, view := range m.energy.Views()[:len(m.Views)] {
		if view.Role == layers.Given {
			continue
		}
		if err := addIndependent(scores, view, wholeGroups(view, fitted[k]).Statistics(), wholeGroups(view, rows[k])); err != nil {
			return nil, err
		}
	}
	return scores, nil
}

// wholeGroups returns x with all of a one-hot group missing wherever any of it is, as the model itself takes it.
func wholeGroups(view layers.Block, x *dense.Matrix) *dense.Matrix {
	if view.Group() == 1 || !x.HasMissing() {
		return x
	}
	x = x.As(dense.Float64).Clone()
	for group := range slices.Chunk(x.F64, view.Group()) {
		if slices.ContainsFunc(group, math.IsNaN) {
			floats.AddConst(math.NaN(), group)
		}
	}
	return x
}

// addIndependent adds each row's log p(observed cells of x) to scores.
func addIndependent(scores []float64, view layers.Block, s dense.Statistics, x *dense.Matrix) error {
	b := graph.NewBuilder(tensor.Float64)
	row := func(values []float64) *gorgonia.Node {
		return b.Constant("row", dense.Of(1, len(values), values).Tensor())
	}
	input := dense.New(dense.Float64, inference.PassRows, x.Cols)
	given := b.Shared("x", input.Tensor())
	observed := b.Less(b.Abs(given), b.Scalar(math.Inf(1)))
	value := b.Where(observed, given, row(s.Means))

	var cells *gorgonia.Node
	if support := view.Family.Support(); view.Conditional() == nil || !support.Discrete && math.IsInf(support.Min, 0) && math.IsInf(support.Max, 0) {
		variances := slices.Clone(s.Variances)
		for j := range variances {
			variances[j] = cmp.Or(variances[j], 1) // A constant column would have an infinite density.
		}
		variance := row(variances)
		cells = b.Scale(b.Add(b.Div(b.Square(b.Sub(value, row(s.Means))), variance), b.Log(b.Scale(variance, 2*math.Pi))), -0.5)
	} else {
		natural, err := view.Natural(s.Means)
		if err != nil {
			return err
		}
		eta := view.Padded(row(natural), row(make([]float64, x.Cols)))
		partitions, err := layers.Evaluate(b, view.Conditional().LogPartition(b, eta))
		if err != nil {
			return err
		}
		shares, group := make([]float64, x.Cols), x.Cols/partitions[0].Size() // The cells of a group share its log-partition.
		for j := range shares {
			shares[j] = partitions[0].Float64s()[j/group] / float64(group)
		}
		partition := row(shares)
		if isMultinomial(view.Family) {
			partition = b.Mul(partition, b.Sum(value, 1))
		}
		cells = b.Sub(b.Add(b.Mul(value, eta[0]), view.Family.LogBase(b, value)), partition)
	}
	sums := b.Sum(b.Where(observed, cells, b.Scalar(0)), 1)
	program, err := b.Compile(graph.Fast, []*gorgonia.Node{sums})
	if err != nil {
		return err
	}
	return dense.Windows(context.Background(), []*dense.Matrix{input}, []*dense.Matrix{x}, func(first, count int) error {
		err := program.RunAll()
		floats.Add(scores[first:first+count], program.Value(sums).Float64s()[:count])
		return err
	})
}

package eval

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
)

func init() {
	Evaluators.Register("variance", "the share of each view's variance that each feature explains", func() Evaluator { return &Variance{} })
}

// Variance regresses each view on each feature alone, over the test rows if there are any:
//
//	share = Σ_columns cov(x, feature)² / var(feature) / Σ_columns var(x).
//
// Correlated features explain the same variance, so shares may add up to more than 1.
type Variance struct{}

// Evaluate implements Evaluator.
func (*Variance) Evaluate(ctx context.Context, in *Input) (*model.Findings, error) {
	rows := in.Test
	if rows.Split == nil {
		rows = in.Train
	}
	table := model.Table{Kind: model.Variance, Title: in.Name, Header: append([]string{"unit"}, in.Views...)}
	for unit := range rows.Features.Cols {
		table.Rows = append(table.Rows, []any{unit})
	}
	found := &model.Findings{Metrics: map[string]float64{}}
	for k, view := range rows.Views {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if view.Matrix == nil {
			return nil, fault.Inputf("the images of %s differ in size, so they have no variance to explain; add resize to its preprocess", in.Views[k])
		}
		shares, complete := explainedShares(view.Matrix, rows.Features)
		if complete < 3 {
			found.Warnings = append(found.Warnings, fmt.Sprintf("Only %d rows have all of %s, so the shares of its variance in %s mean nothing.", complete, in.Views[k], in.Name))
		}
		for unit, share := range shares {
			table.Rows[unit] = append(table.Rows[unit], share)
		}
		found.Metrics["max."+in.Views[k]] = slices.Max(shares)
	}
	found.Tables = []model.Table{table}
	return found, nil
}

// explainedShares uses only the rows in which x is complete, and counts them.
func explainedShares(x, features *dense.Matrix) (shares []float64, complete int) {
	var kept []int
	row := make([]float64, x.Cols)
	for i := range x.Rows {
		if !floats.HasNaN(x.ReadRow(row, i)) {
			kept = append(kept, i)
		}
	}
	shares = make([]float64, features.Cols)
	if len(kept) == 0 {
		return shares, 0
	}
	x, viewSquares := lessMeans(x, kept)
	features, featureSquares := lessMeans(features, kept)
	products := make([]float64, features.Cols*x.Cols)
	kernel.Gemm(true, false, features.Cols, x.Cols, len(kept), 1, features.F64, features.Cols, x.F64, x.Cols, 0, products, x.Cols)
	total := floats.Sum(viewSquares)
	for unit, squares := range featureSquares {
		if covariances := products[unit*x.Cols:][:x.Cols]; squares*total > 0 {
			shares[unit] = floats.Dot(covariances, covariances) / (squares * total)
		}
	}
	return shares, len(kept)
}

// lessMeans returns some rows of x with each column centred, and each column's sum of squares.
func lessMeans(x *dense.Matrix, rows []int) (centered *dense.Matrix, squares []float64) {
	centered = x.Take(rows).As(dense.Float64)
	means, squares := make([]float64, x.Cols), make([]float64, x.Cols)
	first := slices.Clone(centered.F64[:x.Cols]) // Taking it away first leaves a constant column at exactly 0.
	for row := range slices.Chunk(centered.F64, x.Cols) {
		floats.Sub(row, first)
		floats.AddScaled(means, 1/float64(len(rows)), row)
	}
	for row := range slices.Chunk(centered.F64, x.Cols) {
		floats.Sub(row, means)
		for j, value := range row {
			squares[j] += value * value
		}
	}
	return centered, squares
}

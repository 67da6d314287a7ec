package eval

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/models"
)

func init() {
	evaluate.Evaluators.Register("variance", "the share of each view's variance that each feature explains", func() evaluate.Evaluator { return &Variance{} })
}

// Variance regresses each view on each feature alone, over the test rows if there are any:
//
//	share = Σ_columns cov(x, feature)² / var(feature) / Σ_columns var(x).
//
// Correlated features explain the same variance, so shares may add up to more than 1.
type Variance struct{}

// Evaluate implements Evaluator.
func (*Variance) Evaluate(ctx context.Context, in *evaluate.Input) (*models.Findings, error) {
	rows := in.Test
	if rows.Data == nil {
		rows = in.Train
	}
	table := models.Table{Kind: models.VarianceTable, Title: in.Name, Header: append([]string{"unit"}, viewNames(in)...)}
	features := dense.From(rows.Features)
	for unit := range features.Cols {
		table.Rows = append(table.Rows, []any{unit})
	}
	found := &models.Findings{Metrics: map[string]float64{}}
	for k, view := range rows.Views {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if view.Rows == nil {
			return nil, fault.Inputf("the images of %s differ in size, so they have no variance to explain; add resize to its preprocess", viewNames(in)[k])
		}
		shares := ExplainedShares(dense.From(view.Rows), features)
		for unit, share := range shares {
			table.Rows[unit] = append(table.Rows[unit], share)
		}
		found.Metrics["max."+viewNames(in)[k]] = slices.Max(shares)
	}
	found.Tables = []models.Table{table}
	return found, nil
}

const roundingShare = 1e-9

// ExplainedShares returns that share of x for each feature. It takes each column of x over the rows in which it is observed.
func ExplainedShares(x, features *dense.Matrix) []float64 {
	observed := dense.New(dense.Float64, x.Rows, x.Cols)
	for at := range observed.F64 {
		observed.F64[at] = indicator(!math.IsNaN(x.At(at/x.Cols, at%x.Cols)))
	}
	x, features = x.Centered(x.Statistics().Means), features.Centered(features.Statistics().Means)
	squared := features.Clone()
	floats.Mul(squared.F64, features.F64)
	crossed := func(a, b *dense.Matrix) []float64 {
		out := make([]float64, a.Cols*b.Cols)
		kernel.Gemm(true, false, a.Cols, b.Cols, a.Rows, 1, a.F64, a.Cols, b.F64, b.Cols, 0, out, b.Cols)
		return out
	}
	products, sums, squares := crossed(features, x), crossed(features, observed), crossed(squared, observed)
	counts := crossed(dense.Of(x.Rows, 1, slices.Repeat([]float64{1}, x.Rows)), observed)
	shares, total := make([]float64, features.Cols), floats.Dot(x.F64, x.F64)
	for at, product := range products {
		// What is left of a feature that is constant over these rows is rounding.
		if spread := squares[at] - sums[at]*sums[at]/counts[at%x.Cols]; spread > roundingShare*squares[at] && total > 0 {
			shares[at/x.Cols] += product * product / (spread * total)
		}
	}
	return shares
}

package eval

import (
	"context"
	"math"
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
		shares := explainedShares(view.Matrix, rows.Features)
		for unit, share := range shares {
			table.Rows[unit] = append(table.Rows[unit], share)
		}
		found.Metrics["max."+in.Views[k]] = slices.Max(shares)
	}
	found.Tables = []model.Table{table}
	return found, nil
}

// explainedShares takes each column of x over the rows in which it is observed.
func explainedShares(x, features *dense.Matrix) []float64 {
	x, observed := lessMeans(x)
	features, _ = lessMeans(features)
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
		if spread := squares[at] - sums[at]*sums[at]/counts[at%x.Cols]; spread > 1e-9*squares[at] && total > 0 {
			shares[at/x.Cols] += product * product / (spread * total)
		}
	}
	return shares
}

// lessMeans returns x with each column centred and 0 in its missing cells, and a matrix that is 1 in the others.
func lessMeans(x *dense.Matrix) (centered, observed *dense.Matrix) {
	centered, observed = x.As(dense.Float64).Clone(), dense.New(dense.Float64, x.Rows, x.Cols)
	means, counts := make([]float64, x.Cols), make([]float64, x.Cols)
	for at, value := range centered.F64 {
		if j := at % x.Cols; !math.IsNaN(value) {
			counts[j]++
			means[j] += (value - means[j]) / counts[j] // This leaves a constant column at exactly 0.
			observed.F64[at] = 1
		}
	}
	for at := range centered.F64 {
		if centered.F64[at] -= means[at%x.Cols]; observed.F64[at] == 0 {
			centered.F64[at] = 0
		}
	}
	return centered, observed
}

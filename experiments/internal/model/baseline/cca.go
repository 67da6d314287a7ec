package baseline

import (
	"context"
	"math"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/pca"
)

// nullVariance is the share of a view's largest variance below which a direction is only rounding.
const nullVariance = 1e-12

// CCA returns k components of regularised multi-view canonical correlation analysis, in Carroll's
// MAXVAR form: the principal components of the views once each is whitened.
//
// A view with covariance C and d columns is whitened by (1 − shrinkage) C + shrinkage (tr C / d) I. For
// two views without shrinkage, a feature is the sum of a pair of canonical variates over √2, and its
// variance is 1 + their correlation. Full shrinkage gives PCA of views scaled to unit mean variance.
func CCA(ctx context.Context, rows *Rows, k int, shrinkage float64) (*Projection, error) {
	// A view in float64, the whitened views, and those joined.
	if err := memory.Need(memory.Bytes(8, 3, rows.X.Rows, rows.X.Cols), "CCA"); err != nil {
		return nil, err
	}
	var (
		mean      []float64
		whiteners []*dense.Matrix
		whitened  []*dense.Matrix
	)
	for _, p := range rows.parts {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		x := columns(rows.X, p.From, p.To).As(dense.Float64)
		view, err := pca.Fit(x, 0)
		if err != nil {
			return nil, err
		}
		for i, variance := range view.Variances {
			gain := 0.0
			if variance > nullVariance*view.Variances[0] {
				gain = 1 / math.Sqrt((1-shrinkage)*variance+shrinkage*view.Total/float64(x.Cols))
			}
			kernel.Scale(gain, view.Components.Slice(i, i+1).F64)
		}
		mean, whiteners, whitened = append(mean, view.Mean...), append(whiteners, view.Components), append(whitened, view.Project(x))
	}
	joint, err := pca.Fit(dense.Join(whitened...), k)
	if err != nil {
		return nil, err
	}
	axes, at := joint.Components, 0
	weights := dense.New(dense.Float64, rows.X.Cols, axes.Rows)
	for i, w := range whiteners {
		kernel.Gemm(true, true, w.Cols, axes.Rows, w.Rows, 1, w.F64, w.Cols, axes.F64[at:], axes.Cols, 0, weights.F64[rows.parts[i].From*axes.Rows:], axes.Rows)
		at += w.Rows
	}
	return rows.projection(mean, weights), nil
}

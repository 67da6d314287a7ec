package linear

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/pca"
	"github.com/harmonium/harmonium/models"
)

// nullVariance is the share of a view's largest variance below which a direction is only rounding.
const nullVariance = 1e-12

// prepareComponents sets PCA or CCA up.
func (o *Options) prepareComponents(m *Model, x *dense.Matrix) (models.Trainer, error) {
	most := min(x.Rows, x.Cols)
	if o.Hidden = cmp.Or(o.Hidden, min(defaultComponents, most)); o.Hidden > most {
		return nil, fault.Atf("model.hidden", "%d rows of %d columns have from 1 to %d components, not %d", x.Rows, x.Cols, most, o.Hidden)
	}
	if err := m.allocate(o.Hidden); err != nil {
		return nil, err
	}
	return models.Direct(m, func(ctx context.Context) (*models.Findings, error) {
		if o.name == ccaName {
			return nil, m.solveCCA(ctx, x, o.Shrinkage)
		}
		return m.solvePCA(x)
	}), nil
}

func (m *Model) solvePCA(x *dense.Matrix) (*models.Findings, error) {
	components, err := pca.Fit(x, m.weights.Cols)
	if err != nil {
		return nil, err
	}
	m.mean, m.weights = components.Mean, dense.From(components.Components.T())
	explained := 0.0
	if components.Total > 0 {
		explained = kernel.Sum(components.Variances) / components.Total
	}
	return &models.Findings{
		Metrics: map[string]float64{"explained": explained},
		Summary: []string{fmt.Sprintf("%d principal components hold %.1f%% of the variance.", m.weights.Cols, 100*explained)},
	}, nil
}

func (m *Model) solveCCA(ctx context.Context, rows *dense.Matrix, shrinkage float64) error {
	// A view in float64, the whitened views, and those joined.
	if err := memory.Need(memory.Bytes(8, 3, rows.Rows, rows.Cols), "CCA"); err != nil {
		return err
	}
	parts := m.design.Parts()
	var (
		mean      []float64
		whiteners []*dense.Matrix
		whitened  []*dense.Matrix
	)
	for _, p := range parts {
		if err := ctx.Err(); err != nil {
			return err
		}
		x := rows.SliceColumns(p.From, p.To).As(dense.Float64)
		view, err := pca.Fit(x, 0)
		if err != nil {
			return err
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
	joint, err := pca.Fit(dense.Join(whitened...), m.weights.Cols)
	if err != nil {
		return err
	}
	axes, at := joint.Components, 0
	weights := dense.New(dense.Float64, rows.Cols, axes.Rows)
	for i, w := range whiteners {
		kernel.Gemm(true, true, w.Cols, axes.Rows, w.Rows, 1, w.F64, w.Cols, axes.F64[at:], axes.Cols, 0, weights.F64[parts[i].From*axes.Rows:], axes.Rows)
		at += w.Rows
	}
	m.mean, m.weights = mean, weights
	return nil
}

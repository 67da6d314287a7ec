package eval

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/variance"
	"github.com/harmonium/harmonium/models"
)

func init() {
	evaluate.Evaluators.Register("variance", "the share of each view's variance that each unit or feature explains, and that all do", func() evaluate.Evaluator { return &Variance{} })
}

// Variance splits what a reconstruction explains of the test rows, or else of the training rows; see variance.Split. A model
// with a structure rebuilds the views itself. For any other features, a linear decoder is fitted to the training rows.
type Variance struct {
	ofOtherFeatures bool
}

func (*Variance) checkRows(in *evaluate.Input) error {
	for _, view := range in.Train.Views {
		if view.Rows == nil && in.Model != nil {
			return fault.Inputf("the images of %s differ in size, so they have no variance to explain; add resize to its preprocess", view.Name)
		}
	}
	return nil
}

// Evaluate implements Evaluator.
func (e *Variance) Evaluate(ctx context.Context, in *evaluate.Input) (*models.Findings, error) {
	rows := in.Test
	if rows.Data == nil {
		rows = in.Train
	}
	table := models.Table{Kind: models.VarianceTable, Title: in.Name, Header: append([]string{"unit"}, viewNames(in)...)}
	found := &models.Findings{Metrics: map[string]float64{}}
	for k, view := range rows.Views {
		shares, err := e.shares(ctx, in, rows, k)
		if err != nil {
			return nil, err
		}
		for unit, share := range shares {
			if k == 0 {
				table.Rows = append(table.Rows, []any{unit})
			}
			table.Rows[unit] = append(table.Rows[unit], share)
		}
		found.Metrics["max."+view.Name], found.Metrics["total."+view.Name] = slices.Max(shares), floats.Sum(shares)
	}
	found.Tables = []models.Table{table}
	return found, nil
}

func (e *Variance) shares(ctx context.Context, in *evaluate.Input, rows evaluate.Rows, k int) (shares []float64, err error) {
	x, s := dense.From(rows.Views[k].Rows), structureOf(in.Model)
	rebuilder, rebuilds := in.Model.(models.Reconstructor)
	if s == nil || !rebuilds || e.ofOtherFeatures {
		features := dense.From(rows.Features)
		weights := variance.Regress(dense.From(in.Train.Views[k].Rows), dense.From(in.Train.Features))
		shares, _ = variance.Split(x, dense.Product(features, false, weights, false), features, weights)
		return shares, ctx.Err()
	}
	for _, links := range s.Links {
		shares = append(shares, links[k].Variance)
	}
	rebuilt, err := rebuilder.Reconstruct(ctx, rows.Data, rows.Views[k].Name)
	switch total := s.Explained(k); {
	case fault.IsInput(err): // The view has no means in closed form, so the training rows' shares must do.
		return shares, nil
	case err == nil && total > 0:
		floats.Scale(variance.Explained(x, dense.From(rebuilt.Rows))/total, shares)
	}
	return shares, err
}

// structureOf returns nil if the model has none.
func structureOf(m models.Model) *models.Structure {
	if structured, ok := m.(models.Structured); ok {
		if s, err := structured.Structure(); err == nil {
			return s
		}
	}
	return nil
}

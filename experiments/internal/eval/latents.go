package eval

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/models"
)

func init() {
	evaluate.Evaluators.Register("latents", "|correlation| of each planted factor with the feature matched to it", func() evaluate.Evaluator {
		return &Latents{Threshold: recoveredAbove, Rows: 200}
	})
}

const recoveredAbove = 0.9

// Latents compares the features with a generator's factors.
type Latents struct {
	Threshold float64 `option:"threshold" min:"0" max:"1" help:"the |correlation| above which a factor counts as recovered"`
	Rows      int     `option:"rows" min:"0" help:"rows of true and recovered values to keep for the report"`
}

func (*Latents) checkRows(in *evaluate.Input) error { return checkPlanted(in) }

// Evaluate implements Evaluator.
func (e *Latents) Evaluate(_ context.Context, in *evaluate.Input) (*models.Findings, error) {
	m, err := match(in)
	if err != nil {
		return nil, err
	}
	mean, least := stat.Mean(m.correlation, nil), slices.Min(m.correlation)
	found := &models.Findings{
		Metrics: map[string]float64{"mean": mean, "min": least, "recovered": indicator(least > e.Threshold)},
		Summary: []string{fmt.Sprintf("%s: the features match the true factors with |corr| %.3f on average, and %.3f at worst.", in.Name, mean, least)},
	}
	table := models.Table{Kind: models.LatentsTable, Title: in.Name, Header: []string{"factor", "unit", "row", "true", "recovered"}}
	kept := min(e.Rows, m.rows.Len())
	units := unitsOf(in)
	for f, feature := range m.units {
		for k := 0; feature >= 0 && k < kept; k++ {
			i := k * m.rows.Len() / kept
			table.Rows = append(table.Rows, []any{in.Truth.Factors[f], units[feature], i, m.rows.Factors.At(i, f), m.rows.Features.At(i, feature)})
		}
	}
	if len(table.Rows) > 0 {
		found.Tables = []models.Table{table}
	}
	return found, nil
}

// unitsOf numbers the features as structure.csv does, which differs from their places if the model leaves some units out.
func unitsOf(in *evaluate.Input) []int {
	_, features := in.Train.Features.Dims()
	if m, ok := in.Model.(interface{ FeatureUnits() []int }); ok && len(m.FeatureUnits()) == features {
		return m.FeatureUnits()
	}
	return indices.UpTo(features)
}

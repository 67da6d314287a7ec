package eval

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/experiments/internal/model"
)

func init() {
	Evaluators.Register("latents", "|correlation| of each planted factor with the feature matched to it", func() Evaluator {
		return &Latents{Threshold: recoveredAbove, Rows: 200}
	})
}

const recoveredAbove = 0.9

// Latents compares the features with a generator's factors.
type Latents struct {
	Threshold float64 `option:"threshold" min:"0" max:"1" help:"the |correlation| above which a factor counts as recovered"`
	Rows      int     `option:"rows" min:"0" help:"rows of true and recovered values to keep for the report"`
}

// Check implements Checker.
func (*Latents) Check(plan Plan) error { return checkPlanted(plan) }

// Evaluate implements Evaluator.
func (e *Latents) Evaluate(_ context.Context, in *Input) (*model.Findings, error) {
	m, err := match(in)
	if err != nil {
		return nil, err
	}
	mean, least := stat.Mean(m.correlation, nil), slices.Min(m.correlation)
	found := &model.Findings{
		Metrics: map[string]float64{"mean": mean, "min": least, "recovered": indicator(least > e.Threshold)},
		Summary: []string{fmt.Sprintf("%s: the features match the true factors with |corr| %.3f on average, and %.3f at worst.", in.Name, mean, least)},
	}
	table := model.Table{Kind: model.Latents, Title: in.Name, Header: []string{"factor", "unit", "row", "true", "recovered"}}
	kept := min(e.Rows, m.rows.Features.Rows)
	for f, unit := range m.units {
		for k := 0; unit >= 0 && k < kept; k++ {
			i := k * m.rows.Features.Rows / kept
			table.Rows = append(table.Rows, []any{in.Truth.Factors[f], unit, i, m.rows.Latents.At(i, f), m.rows.Features.At(i, unit)})
		}
	}
	if len(table.Rows) > 0 {
		found.Tables = []model.Table{table}
	}
	return found, nil
}

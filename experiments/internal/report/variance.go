package report

import (
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/report/chart"
	"github.com/harmonium/harmonium/models"
)

// drawVariance draws the share of each view's variance that each unit explains: the model's own table, or else an estimate.
func drawVariance(out *folder, r *Run) []figure {
	noun := r.noun()
	d := drawing{name: "variance", title: "Variance explained", note: "The share of a view's variance that each " + noun + " explains by itself."}
	if tables := r.tables(models.VarianceTable); len(tables) > 0 {
		d.header, d.rows = tables[0].Header, tables[0].Rows
	} else if rows := r.varianceSample(); rows != nil {
		d.header, d.rows = append([]string{"unit"}, r.Data.Names...), explainedShares(r, rows)
		d.note += fmt.Sprintf(" It is measured by linear regression on %d training rows; the shares of correlated %ss overlap.", len(rows), noun)
	}
	if len(d.header) < 2 {
		return nil
	}
	heat := chart.Heat{XLabel: noun, Rows: d.header[1:], Values: make([][]float64, len(d.header)-1), Percent: true}
	units := spread(len(d.rows), len(d.rows))
	if s := r.Findings.Structure; s != nil && len(s.Links) == len(d.rows) {
		units, heat.Dividers = mapOrder(subsetsOf(s))
		heat.XLabel = "units, sorted as in the map"
		d.note += " Dead units count as 0."
	}
	var positions []float64
	for position, unit := range units {
		positions = append(positions, float64(position+1))
		for view := range heat.Values {
			heat.Values[view] = append(heat.Values[view], number(d.rows[unit], 1+view))
		}
	}
	if len(heat.Rows) > 1 {
		d.chart = heat.Chart()
		return out.draw(d)
	}
	shares := heat.Values[0]
	slices.Sort(shares)
	slices.Reverse(shares)
	d.chart = chart.Lines(chart.Axis{Label: noun + "s, sorted by their share", Whole: true}, chart.Axis{Percent: true, Zero: true},
		[]chart.Series{{X: positions, Y: shares}})
	return out.draw(d)
}

// varianceSample picks the training rows to estimate from. It is nil unless each feature is one unit, and the work is small.
func (r *Run) varianceSample() []int {
	const mostProducts, mostRows, leastRows = 1 << 30, 2000, 200
	f := r.Findings
	if r.Train == nil || r.Data.Train == nil || r.Train.Rows < 3 || len(r.Data.Train.Views) != len(r.Data.Names) {
		return nil
	}
	units, columns := 0, 0
	if f.Structure != nil {
		units = len(f.Structure.Links)
	} else if len(f.Filters) > 0 && f.Filters[0].Weights != nil {
		units, _ = f.Filters[0].Weights.Dims()
	}
	for _, view := range r.Data.Train.Views {
		if view.Matrix == nil || view.Matrix.Rows != r.Train.Rows {
			return nil
		}
		columns += view.Matrix.Cols
	}
	if units != r.Train.Cols || units*columns == 0 || mostProducts/(max(units, 128)*columns) < leastRows {
		return nil
	}
	return sampleRows(r.Train.Rows, min(mostProducts/(max(units, 128)*columns), mostRows))
}

// explainedShares returns a row for each unit, with its share of each view.
func explainedShares(r *Run, rows []int) [][]any {
	features, table := r.Train.Take(rows), make([][]any, r.Train.Cols)
	for unit := range table {
		table[unit] = []any{unit}
	}
	for _, view := range r.Data.Train.Views {
		for unit, share := range eval.ExplainedShares(view.Matrix.Take(rows), features) {
			// Regression would magnify the faint trace of the data that a dead unit has.
			if s := r.Findings.Structure; s != nil && connected(s.Links[unit]) == nil {
				share = 0
			}
			table[unit] = append(table[unit], share)
		}
	}
	return table
}

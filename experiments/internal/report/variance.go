package report

import (
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/variance"
	"github.com/harmonium/harmonium/models"
)

// drawVariance draws the share of each view's variance that each unit explains: from the model's structure, the evaluator's
// table, or else a linear decoder.
func drawVariance(out *folder, r *Run) []figure {
	noun, s := r.noun(), r.Findings.Structure
	d := drawing{name: "variance", title: "Variance explained", note: "The share of a view's variance that each " + noun + " explains, with the total of all beside the view's name."}
	if s != nil {
		d.header = append([]string{"unit"}, s.Views...)
		for unit, links := range s.Links {
			d.rows = append(d.rows, []any{unit})
			for _, link := range links {
				d.rows[unit] = append(d.rows[unit], link.Variance)
			}
		}
	} else if tables := r.tables(models.VarianceTable); len(tables) > 0 {
		d.header, d.rows = tables[0].Header, tables[0].Rows
	} else if rows := r.varianceSample(); rows != nil {
		d.header, d.rows = append([]string{"unit"}, r.Data.Names...), explainedShares(r, rows)
		d.note += fmt.Sprintf(" It is measured by a linear decoder on %d training rows.", len(rows))
	}
	if len(d.header) < 2 || len(d.rows) == 0 {
		return nil
	}
	heat := chart.Heat{XLabel: noun, Values: make([][]float64, len(d.header)-1), Labels: make([][]string, len(d.header)-1), Percent: true}
	units := spread(len(d.rows), len(d.rows))
	if s != nil {
		strongest := byStrength(s)
		units, heat.Dividers = mapOrder(subsetsOf(s, strongest[:min(len(strongest), numberedUnits)]))
		if d.note += mapNote; len(strongest) > numberedUnits && s.Reach(strongest[numberedUnits]) != nil {
			d.note += fmt.Sprintf(" These are the %d strongest.", numberedUnits)
		}
	}
	heat.Columns = unitNames(units)
	for view := range heat.Values {
		total := 0.0
		for _, row := range d.rows {
			total += number(row, 1+view)
		}
		heat.Rows = append(heat.Rows, fmt.Sprintf("%s (%.0f%%)", d.header[1+view], 100*total))
		for _, unit := range units {
			share, label := number(d.rows[unit], 1+view), ""
			if share >= labelledShare {
				label = fmt.Sprintf("%.0f", 100*share)
			}
			heat.Values[view], heat.Labels[view] = append(heat.Values[view], share), append(heat.Labels[view], label)
		}
	}
	if len(heat.Rows) > 1 {
		d.chart = heat.Chart()
		return out.draw(d)
	}
	shares, ranks := heat.Values[0], make([]float64, len(units))
	for i := range ranks {
		ranks[i] = float64(i + 1)
	}
	slices.Sort(shares)
	slices.Reverse(shares)
	d.chart = chart.Lines(chart.Axis{Label: "rank of the " + noun, Whole: true}, chart.Axis{Label: heat.Rows[0], Percent: true, Zero: true}, []chart.Series{{X: ranks, Y: shares}})
	return out.draw(d)
}

const (
	// labelledShare rounds to 1%.
	labelledShare = 0.005
	// numberedUnits is how many columns of a map have room for their units' numbers and shares.
	numberedUnits = 16
)

// varianceSample picks the training rows to estimate from. It is nil unless each feature is one unit, and the work is small.
func (r *Run) varianceSample() []int {
	const mostProducts, mostRows, leastRows = 1 << 30, 2000, 200
	f := r.Findings
	if r.Train == nil || r.Data.Train == nil || r.Train.Rows < 3 || len(r.Data.Train.Views) != len(r.Data.Names) || len(f.Filters) == 0 || f.Filters[0].Weights == nil {
		return nil
	}
	units, _ := f.Filters[0].Weights.Dims()
	columns := 0
	for _, view := range r.Data.Train.Views {
		if view.Matrix == nil || view.Matrix.Rows != r.Train.Rows {
			return nil
		}
		columns += view.Matrix.Cols
	}
	if units != r.Train.Cols || units*columns == 0 || mostProducts/(max(units, 128)*(columns+units)) < leastRows {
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
		x := view.Matrix.Take(rows)
		weights := variance.Regress(x, features)
		shares, _ := variance.Split(x, dense.Product(features, false, weights, false), features, weights)
		for unit, share := range shares {
			table[unit] = append(table[unit], share)
		}
	}
	return table
}

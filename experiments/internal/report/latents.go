package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
	"github.com/harmonium/harmonium/models"
)

// drawLatents gives each true factor a panel with the feature that was matched to it.
// Factors that are smooth along the rows are drawn as curves, and others as scatter plots.
func drawLatents(t models.Table) drawing {
	const mostPanels = 15
	d := drawing{name: "latents", title: "Recovered against true factors", header: t.Header, rows: t.Rows}
	names, groups := groupBy(t.Rows, func(row []any) string { return spell(row[0]) })
	var pairs [][2]chart.Series
	smooth := true
	for _, name := range names[:min(len(names), mostPanels)] {
		truth, recovered := chart.Series{Name: "true"}, chart.Series{Name: "recovered"}
		for _, row := range groups[name] {
			truth.X, truth.Y, recovered.Y = append(truth.X, number(row, 2)), append(truth.Y, number(row, 3)), append(recovered.Y, number(row, 4))
		}
		recovered.X = truth.X
		pairs = append(pairs, [2]chart.Series{truth, recovered})
		smooth = smooth && len(truth.Y) > 10 && stat.Correlation(truth.Y[1:], truth.Y[:len(truth.Y)-1], nil) > 0.8
	}
	var panels []*chart.Chart
	for i, pair := range pairs {
		truth, recovered := pair[0], pair[1]
		r := stat.Correlation(truth.Y, recovered.Y, nil)
		if !finite(r) {
			r = 0
		}
		if smooth {
			recovered.Y = likeTruth(recovered.Y, truth.Y, r)
			title := fmt.Sprintf("%s and unit %s: |r| = %.2f", names[i], spell(number(groups[names[i]][0], 1)), math.Abs(r))
			panels = append(panels, chart.Lines(chart.Axis{Whole: true}, chart.Axis{Few: true}, []chart.Series{truth, recovered}).Titled(title))
			continue
		}
		points := []chart.Series{{X: jitter(truth.Y), Y: recovered.Y}}
		panels = append(panels, chart.Scatter(chart.Axis{Few: true}, chart.Axis{Few: true}, points, 1.2).Titled(fmt.Sprintf("%s: %.2f", names[i], math.Abs(r))))
	}
	if smooth {
		d.chart, d.note = chart.Grid(panels, 1, 92), "Each factor along the rows, with its matched feature brought to the same mean, spread and sign."
	} else {
		d.chart, d.note = chart.Grid(panels, min(len(panels), 3), 88), "Each matched feature (up) against its factor (across), with their |correlation| over these rows. The points of a two-valued factor are spread sideways."
	}
	if len(names) > mostPanels {
		d.note += fmt.Sprintf(" These are the first %d of %d factors.", mostPanels, len(names))
	}
	return d
}

// jitter spreads out the values of a factor that has only two, whose points would otherwise hide each other.
func jitter(values []float64) []float64 {
	levels := slices.Compact(slices.Sorted(slices.Values(values)))
	if len(levels) != 2 {
		return values
	}
	out := make([]float64, len(values))
	for i, x := range values {
		out[i] = x + 0.3*(levels[1]-levels[0])*(math.Mod(float64(i)*math.Phi, 1)-0.5)
	}
	return out
}

func likeTruth(recovered, truth []float64, correlation float64) []float64 {
	mean, sd := stat.MeanStdDev(recovered, nil)
	trueMean, trueSD := stat.MeanStdDev(truth, nil)
	out := make([]float64, len(recovered))
	for i, x := range recovered {
		if out[i] = trueMean; sd > 0 {
			out[i] += (x - mean) * math.Copysign(trueSD/sd, correlation)
		}
	}
	return out
}

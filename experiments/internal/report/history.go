package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
	"github.com/harmonium/harmonium/models"
)

const (
	// validationPrefix starts the name of a column of the history that was measured on validation rows.
	validationPrefix = "validation."
	bestEpochMetric  = "best_epoch"

	mostCharts, mostEpochs = 9, 400
)

// curve is one column of the history.
type curve struct {
	name     string
	metric   string // the name without validationPrefix
	heldOut  bool
	values   []float64 // for each epoch
	measured []int     // the epochs, from 0, whose values are finite
}

func curvesOf(h *models.History) (curves []curve) {
	for i, name := range h.Columns {
		c := curve{name: name, values: slices.Repeat([]float64{math.NaN()}, len(h.Rows))}
		c.metric, c.heldOut = strings.CutPrefix(name, validationPrefix)
		for epoch, row := range h.Rows {
			if i >= len(row) {
				continue
			}
			if c.values[epoch] = row[i]; finite(row[i]) {
				c.measured = append(c.measured, epoch)
			}
		}
		if name != "epoch" && name != "step" && c.measured != nil {
			curves = append(curves, c)
		}
	}
	return curves
}

func isHeldOut(c curve) bool { return c.heldOut }

// drawHistory draws the learning curves, and returns those with validation rows apart from the others.
// Columns whose metrics share a name up to its first dot share a chart.
func drawHistory(out *folder, r *Run) (heldOut, others []figure) {
	if r.History == nil {
		return nil, nil
	}
	names, groups := groupBy(curvesOf(r.History), func(c curve) string { return strings.SplitN(c.metric, ".", 2)[0] })
	validated := func(name string) bool { return slices.ContainsFunc(groups[name], isHeldOut) }
	best, hasBest := r.Findings.Metrics[bestEpochMetric]
	if !hasBest {
		best = math.NaN()
	}
	for _, name := range names {
		if validated(name) && len(heldOut) < mostCharts {
			heldOut = append(heldOut, out.draw(drawCurves(name, groups[name], best))...)
		}
	}
	for _, name := range names {
		if !validated(name) && len(heldOut)+len(others) < mostCharts {
			others = append(others, out.draw(drawCurves(name, groups[name], best))...)
		}
	}
	return heldOut, others
}

// drawCurves draws one chart. best is the epoch to mark, counted from 1, or NaN.
func drawCurves(name string, curves []curve, best float64) drawing {
	curves = curves[:min(len(curves), chart.MostSeries)]
	d := drawing{name: "curve-" + name, title: name, header: []string{"epoch"}}
	if len(curves) == 1 {
		d.title = curves[0].name
	}
	series := make([]chart.Series, len(curves))
	for n, c := range curves {
		if d.header = append(d.header, c.name); len(curves) > 1 {
			series[n].Name = c.label(name, slices.ContainsFunc(curves, isHeldOut))
		}
	}
	var all []float64
	for _, epoch := range shownEpochs(curves, best) {
		row := []any{epoch + 1}
		for n, c := range curves {
			y := c.values[epoch]
			if row = append(row, y); finite(y) {
				all = append(all, y)
			}
			// Validation rows are not scored in every epoch. In any other curve, a gap shows that something went wrong.
			if !c.heldOut || !math.IsNaN(y) {
				series[n].X, series[n].Y = append(series[n].X, float64(epoch+1)), append(series[n].Y, y)
			}
		}
		d.rows = append(d.rows, row)
	}
	y := chart.Axis{Log: len(all) > 0 && slices.Max(all) > 100*slices.Min(all)}
	d.chart = chart.Lines(chart.Axis{Label: "epoch", Whole: true}, y, series)
	if finite(best) {
		d.chart.MarkX(best, fmt.Sprintf("best epoch: %.0f", best))
	}
	return d
}

// label names a curve in a chart of several, whose title is group.
func (c curve) label(group string, validated bool) string {
	if !validated {
		return strings.TrimPrefix(c.metric, group+".")
	}
	rows := "training"
	if c.heldOut {
		rows = "validation"
	}
	return rows + strings.Replace(strings.TrimPrefix(c.metric, group), ".", " ", 1)
}

// shownEpochs picks evenly spaced epochs, from 0. It adds the best, and some of those in which validation rows were scored.
func shownEpochs(curves []curve, best float64) []int {
	total := len(curves[0].values)
	epochs := spread(total, mostEpochs)
	if best >= 1 && best <= float64(total) {
		epochs = append(epochs, int(best)-1)
	}
	for _, c := range curves {
		for _, i := range spread(len(c.measured), mostEpochs) {
			if c.heldOut {
				epochs = append(epochs, c.measured[i])
			}
		}
	}
	slices.Sort(epochs)
	return slices.Compact(epochs)
}

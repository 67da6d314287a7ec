package report

import (
	"math"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
	"github.com/harmonium/harmonium/models"
)

// drawHistory draws the learning curves. Columns that share a name up to its first dot share a chart.
func drawHistory(out *folder, h *models.History) (figures []figure) {
	const mostCharts, mostEpochs = 9, 400
	if h == nil || len(h.Rows) == 0 {
		return nil
	}
	var columns []int
	for i, name := range h.Columns {
		if name != "epoch" && name != "step" && slices.ContainsFunc(h.Rows, func(row []float64) bool { return i < len(row) && finite(row[i]) }) {
			columns = append(columns, i)
		}
	}
	names, groups := groupBy(columns, func(i int) string { return strings.SplitN(h.Columns[i], ".", 2)[0] })
	for _, name := range names[:min(len(names), mostCharts)] {
		group := groups[name][:min(len(groups[name]), chart.MostSeries)]
		d := drawing{name: "curve-" + name, title: name, header: []string{"epoch"}}
		series := make([]chart.Series, len(group))
		for n, i := range group {
			if d.header = append(d.header, h.Columns[i]); len(group) > 1 {
				series[n].Name = strings.TrimPrefix(h.Columns[i], name+".")
			} else {
				d.title = h.Columns[i]
			}
		}
		var all []float64
		for _, epoch := range spread(len(h.Rows), mostEpochs) {
			row := []any{epoch + 1}
			for n, i := range group {
				y := math.NaN()
				if i < len(h.Rows[epoch]) {
					y = h.Rows[epoch][i]
				}
				if row = append(row, y); finite(y) {
					all = append(all, y)
				}
				series[n].X, series[n].Y = append(series[n].X, float64(epoch+1)), append(series[n].Y, y)
			}
			d.rows = append(d.rows, row)
		}
		y := chart.Axis{Log: len(all) > 0 && slices.Max(all) > 100*slices.Min(all)}
		d.chart = chart.Lines(chart.Axis{Label: "epoch", Whole: true}, y, series)
		figures = append(figures, out.draw(d)...)
	}
	return figures
}

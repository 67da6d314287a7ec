package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
	"github.com/harmonium/harmonium/models"
)

// drawLabelCurves draws every classifier's accuracy against the number of labels, in one chart.
func drawLabelCurves(out *folder, tables []models.Table) []figure {
	if len(tables) == 0 {
		return nil
	}
	d := drawing{
		name: "labels", title: "Accuracy against labels", header: []string{"classifier", "labels", "mean", "sd", "n"},
	}
	var series []chart.Series
	x := chart.Axis{Label: "labelled training rows", Log: true}
	for _, t := range tables {
		s := chart.Series{Name: cmp.Or(t.Title, t.Name)}
		for _, row := range t.Rows {
			labels, mean, sd := number(row, 0), number(row, 1), number(row, 2)
			s.X, s.Y, s.Low, s.High = append(s.X, labels), append(s.Y, mean), append(s.Low, max(mean-sd, 0)), append(s.High, min(mean+sd, 1))
			d.rows = append(d.rows, append([]any{s.Name}, row...))
		}
		series, x.Marks = append(series, s), append(x.Marks, s.X...)
	}
	slices.Sort(x.Marks)
	d.chart = chart.Lines(x, chart.Axis{Label: "accuracy", Percent: true}, series[:min(len(series), chart.MostSeries)])
	d.chart.ExplainWhiskers("mean ± standard deviation over draws of the labelled rows")
	return out.draw(d)
}

func drawConfusion(t models.Table) drawing {
	heat := chart.Heat{XLabel: "predicted class", YLabel: "true class", Percent: true, Top: 1}
	worst, mistake := 0.0, ""
	for _, row := range t.Rows {
		heat.Rows = append(heat.Rows, spell(row[0]))
	}
	heat.Columns = heat.Rows
	for i, row := range t.Rows {
		shares, labels, total := make([]float64, len(t.Rows)), make([]string, len(t.Rows)), 0.0
		for j := range shares {
			total += number(row, 1+j)
		}
		for j := range shares {
			if n := number(row, 1+j); n > 0 {
				shares[j], labels[j] = n/total, spell(n)
				if i != j && n > worst {
					worst, mistake = n, fmt.Sprintf(" The commonest mistake is “%s” taken for “%s”.", heat.Rows[i], heat.Rows[j])
				}
			}
		}
		if heat.Values = append(heat.Values, shares); len(t.Rows) <= 20 {
			heat.Labels = append(heat.Labels, labels)
		}
	}
	return drawing{
		name: "confusion-" + t.Title, title: "Confusion of " + cmp.Or(t.Title, "the classes"),
		note:  "Test rows, over every draw of the labels, shaded by their share of the true class." + mistake,
		chart: heat.Chart(), header: t.Header, rows: t.Rows,
	}
}

package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
)

// drawMetric compares a study's settings by one metric: as curves along a sweep of numbers, or else one under another.
func (s *Study) drawMetric(metric string) drawing {
	const mostRows = 40
	results := s.resultsOf(metric)
	d := drawing{name: "metric-" + metric, title: metric, note: "Means over the seeds. The whiskers and bands are their 95% intervals."}
	d.header, d.rows = s.resultRows(results)
	for key := range s.Keys {
		if d.chart = s.curves(results, key); d.chart != nil {
			return d
		}
	}
	if len(results) > mostRows {
		d.note += fmt.Sprintf(" These are the first %d of %d settings.", mostRows, len(results))
		results = results[:mostRows]
	}
	variants, _ := groupBy(s.Results, func(r Result) string { return r.Variant })
	var rows []chart.Row
	for _, r := range results {
		rows = append(rows, chart.Row{Name: s.setting(r), Value: r.Mean, Low: r.Low, High: r.High, Group: slices.Index(variants, r.Variant)})
	}
	d.chart = chart.Intervals(chart.Axis{Label: metric}, rows)
	return d
}

// curves draws results along one key, or returns nil if that has fewer than three numbers or would make too many curves.
func (s *Study) curves(results []Result, key int) *chart.Chart {
	const mostCurves = 8
	type point struct {
		Result
		x float64
	}
	var points []point
	x := chart.Axis{Label: s.Keys[key]}
	for _, r := range results {
		if key >= len(r.Point) {
			return nil
		}
		value, err := strconv.ParseFloat(r.Point[key], 64)
		if err != nil || !finite(value) {
			return nil
		}
		r.Point = slices.Delete(slices.Clone(r.Point), key, key+1)
		points, x.Marks = append(points, point{r, value}), append(x.Marks, value)
	}
	slices.Sort(x.Marks)
	others := Study{Keys: slices.Delete(slices.Clone(s.Keys), key, key+1)}
	names, groups := groupBy(points, func(p point) string { return others.setting(p.Result) })
	if x.Marks = slices.Compact(x.Marks); len(x.Marks) < 3 || len(names) > mostCurves {
		return nil
	}
	x.Log = x.Marks[len(x.Marks)-1] >= 8*x.Marks[0]
	series := make([]chart.Series, len(names))
	for i, name := range names {
		c := &series[i]
		if len(names) > 1 {
			c.Name = name
		}
		for _, p := range slices.SortedStableFunc(slices.Values(groups[name]), func(a, b point) int { return cmp.Compare(a.x, b.x) }) {
			c.X, c.Y, c.Low, c.High = append(c.X, p.x), append(c.Y, p.Mean), append(c.Low, p.Low), append(c.High, p.High)
		}
	}
	return chart.Lines(x, chart.Axis{Label: results[0].Metric}, series)
}

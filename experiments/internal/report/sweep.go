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
	d := drawing{name: "metric-" + metric, title: s.Called(metric)}
	d.header, d.rows = s.resultRows(Wording{}, results)
	for key := range s.Keys {
		if d.chart = s.curves(results, key); d.chart != nil {
			s.explainWhiskers(d.chart, results)
			return d
		}
	}
	if len(results) > mostRows {
		d.note = fmt.Sprintf("These are the first %d of %d settings.", mostRows, len(results))
		results = results[:mostRows]
	}
	variants, _ := groupBy(s.Results, func(r Result) string { return r.Variant })
	var rows []chart.Row
	for _, r := range results {
		rows = append(rows, chart.Row{Name: s.setting(r), Value: r.Mean, Low: r.Mean - s.Reach(r), High: r.Mean + s.Reach(r), Group: slices.Index(variants, r.Variant)})
	}
	d.chart = chart.Intervals(chart.Axis{Label: s.Called(metric)}, rows)
	s.explainWhiskers(d.chart, results)
	return d
}

// explainWhiskers says within the figure what they stand for, since it will be shown without the page.
func (s *Study) explainWhiskers(c *chart.Chart, results []Result) {
	seeds := count(results[0].N, "seed")
	if slices.ContainsFunc(results, func(r Result) bool { return r.N != results[0].N }) {
		seeds = "seeds"
	}
	if slices.ContainsFunc(results, func(r Result) bool { return finite(s.Reach(r)) }) {
		c.ExplainWhiskers("mean ± " + s.Meaning() + " over " + seeds)
	}
}

// curves draws results along one key, or returns nil if that has fewer than three numbers or would make too many curves.
func (s *Study) curves(results []Result, key int) *chart.Chart {
	const mostCurves = 8
	type point struct {
		Result
		x float64
	}
	var points []point
	x := chart.Axis{Label: s.Called(s.Keys[key])}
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
	others := Study{Wording: s.Wording, Keys: slices.Delete(slices.Clone(s.Keys), key, key+1)}
	curves, groups := groupBy(points, point.identity)
	if x.Marks = slices.Compact(x.Marks); len(x.Marks) < 3 || len(curves) > mostCurves {
		return nil
	}
	x.Log = x.Marks[len(x.Marks)-1] >= 8*x.Marks[0]
	series := make([]chart.Series, len(curves))
	for i, curve := range curves {
		c := &series[i]
		if len(curves) > 1 {
			c.Name = others.setting(groups[curve][0].Result)
		}
		for _, p := range slices.SortedStableFunc(slices.Values(groups[curve]), func(a, b point) int { return cmp.Compare(a.x, b.x) }) {
			c.X, c.Y, c.Low, c.High = append(c.X, p.x), append(c.Y, p.Mean), append(c.Low, p.Mean-s.Reach(p.Result)), append(c.High, p.Mean+s.Reach(p.Result))
		}
	}
	return chart.Lines(x, chart.Axis{Label: s.Called(results[0].Metric)}, series)
}

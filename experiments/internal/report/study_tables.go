package report

import (
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// identity tells a result's variant and point from all others, whatever they are called.
func (r Result) identity() string { return fmt.Sprintf("%q %q", r.Variant, r.Point) }

// labels returns the cells that name a result's variant and point.
func (s *Study) labels(w Wording, r Result) []any {
	cells := append([]any{w.Called(r.Variant)}, slices.Repeat([]any{""}, len(s.Keys))...)
	for i, value := range r.Point[:min(len(r.Point), len(s.Keys))] {
		cells[1+i] = w.Value(s.Keys[i], value)
	}
	return cells
}

// overview has a row for each setting and a column for each of the metrics.
func (s *Study) overview(metrics []string) table {
	const mostRows = 500
	settings, groups := groupBy(s.Results, Result.identity)
	var rows [][]any
	for _, setting := range settings {
		rows = append(rows, append(s.labels(s.Wording, groups[setting][0]), slices.Repeat([]any{math.NaN()}, len(metrics))...))
	}
	t := tableOf("Mean ± "+s.Meaning()+" over the seeds", slices.Concat(s.Heading(s.Keys), s.each(metrics)), rows, mostRows)
	t.Folded, t.Note = false, t.Note+" n counts the runs."
	if s.Baseline != "" {
		t.Note += " Δ is the mean paired difference from " + s.Called(s.Baseline) + ", and p its two-sided p-value, not corrected for the number of tests."
	}
	for i, row := range t.Rows {
		if judged := groups[settings[i]][0].Judged; judged > 0 {
			row[0].Aside = count(judged, "run") + " with a verdict"
		}
		for _, r := range groups[settings[i]] {
			if column := slices.Index(metrics, r.Metric); column >= 0 {
				c := &row[1+len(s.Keys)+column]
				if c.Text, c.Aside = s.estimate(r), fmt.Sprint("n ", r.N); s.compared(r) {
					c.Aside += fmt.Sprintf(", Δ %+.2g, p %.2g", r.Difference, r.P)
				}
			}
		}
	}
	return t
}

func (s *Study) compared(r Result) bool {
	return s.Baseline != "" && r.Variant != s.Baseline && finite(r.Difference) && finite(r.P)
}

func (s *Study) resultRows(w Wording, results []Result) (header []string, rows [][]any) {
	for _, r := range results {
		rows = append(rows, append(s.labels(w, r), w.Called(r.Metric), r.Mean, r.SD, r.N, r.Low, r.High))
	}
	return slices.Concat(w.Heading(s.Keys), []string{"metric", "mean", "sd", "n", "low", "high"}), rows
}

func (s *Study) everyResult() table {
	header, rows := s.resultRows(s.Wording, s.Results)
	t := tableOf("Every metric", header, rows, 2000)
	t.Folded, t.Note = true, t.Note+" low and high are the ends of the mean's 95% confidence interval."
	return t
}

func (s *Study) runTable(dir string) table {
	var rows [][]any
	for _, run := range s.Runs {
		rows = append(rows, []any{run.Name, run.Status, strings.TrimSpace(run.Reason + " " + strings.Join(run.Warnings, " "))})
	}
	t := tableOf("Runs", []string{"run", "status", "notes"}, rows, 2000)
	for i, row := range t.Rows {
		report := filepath.Join(s.Runs[i].Dir, "report.html")
		if _, err := os.Stat(filepath.Join(dir, report)); err == nil && s.Runs[i].Dir != "" {
			row[0].URL = (&url.URL{Path: "./" + filepath.ToSlash(report)}).EscapedPath()
		}
	}
	return t
}

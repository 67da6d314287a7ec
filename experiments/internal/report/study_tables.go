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

// labels returns the cells that name a result's variant and point.
func (s *Study) labels(r Result) []any {
	cells := append([]any{r.Variant}, slices.Repeat([]any{""}, len(s.Keys))...)
	for i, value := range r.Point[:min(len(r.Point), len(s.Keys))] {
		cells[1+i] = value
	}
	return cells
}

// overview has a row for each setting and a column for each of the metrics.
func (s *Study) overview(metrics []string) table {
	const mostRows = 500
	settings, groups := groupBy(s.Results, func(r Result) string { return fmt.Sprintf("%q", s.labels(r)) })
	var rows [][]any
	for _, setting := range settings {
		rows = append(rows, append(s.labels(groups[setting][0]), slices.Repeat([]any{math.NaN()}, len(metrics))...))
	}
	t := tableOf("Mean ± sd over the seeds", slices.Concat([]string{"variant"}, s.Keys, metrics), rows, mostRows)
	t.Folded, t.Note = false, t.Note+" n counts the runs."
	if s.Baseline != "" {
		t.Note += " Δ is the mean paired difference from " + s.Baseline + ", and p its two-sided p-value, not corrected for the number of tests."
	}
	for i, row := range t.Rows {
		for _, r := range groups[settings[i]] {
			if column := slices.Index(metrics, r.Metric); column >= 0 {
				c := &row[1+len(s.Keys)+column]
				if c.Text, c.Aside = r.estimate(), fmt.Sprint("n ", r.N); s.compared(r) {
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

func (s *Study) resultRows(results []Result) (header []string, rows [][]any) {
	for _, r := range results {
		rows = append(rows, append(s.labels(r), r.Metric, r.Mean, r.SD, r.N, r.Low, r.High))
	}
	return slices.Concat([]string{"variant"}, s.Keys, []string{"metric", "mean", "sd", "n", "low", "high"}), rows
}

func (s *Study) everyResult() table {
	header, rows := s.resultRows(s.Results)
	t := tableOf("Every metric", header, rows, 2000)
	t.Folded = true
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

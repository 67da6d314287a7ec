package report

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/report/chart"
)

// WriteStudy writes report.html and figures into a study's folder. After an error, all that could be written is there.
func WriteStudy(dir string, s *Study) error {
	out := newFolder(dir)
	variants, _ := groupBy(s.Results, func(r Result) string { return r.Variant })
	p := &page{Title: cmp.Or(s.Name, "Study"), Facts: s.Facts, Config: s.Config}
	p.Subtitle = "study · " + count(len(variants), "variant") + " · " + count(len(s.Runs), "run")
	if len(s.Keys) > 0 {
		p.Subtitle += " · sweeping " + strings.Join(s.Keys, ", ")
	}
	p.judge(s.Status, slices.Concat(s.Warnings, s.troubles()))
	done := 0
	for _, run := range s.Runs {
		if run.Status == "done" {
			done++
		}
	}
	p.Reason = fmt.Sprintf("%d of %s finished.", done, count(len(s.Runs), "run"))

	metrics, summary := s.headlines(), slices.Clone(s.Summary)
	var figures []figure
	for _, metric := range metrics {
		figures = append(figures, out.draw(s.drawMetric(metric))...)
		summary = append(summary, s.extremes(metric))
	}
	p.Summary = listOf(summary, 6)
	p.lead(&figures)
	p.Sections = []section{{Title: "Results", Figures: figures}, {Title: "Details"}}
	if len(metrics) > 0 {
		p.Sections[0].Tables, p.Sections[1].Tables = []table{s.overview(metrics)}, []table{s.everyResult()}
	}
	if len(s.Runs) > 0 {
		p.Sections[1].Tables = append(p.Sections[1].Tables, s.runTable(dir))
	}
	return p.write(out)
}

// troubles gathers the runs' errors and warnings, each once.
func (s *Study) troubles() (lines []string) {
	type trouble struct{ text, run string }
	var errors, warnings []trouble
	for _, run := range s.Runs {
		if run.Status == "failed" {
			errors = append(errors, trouble{"failed: " + run.Reason, run.Name})
		}
		for _, warning := range run.Warnings {
			warnings = append(warnings, trouble{"warned: " + warning, run.Name})
		}
	}
	texts, groups := groupBy(slices.Concat(errors, warnings), func(t trouble) string { return t.text })
	for _, text := range texts {
		who := groups[text][0].run
		if others := len(groups[text]) - 1; others > 0 {
			who += " and " + count(others, "other")
		}
		lines = append(lines, who+" "+text)
	}
	return lines
}

// headlines returns the metrics to draw: those that the study names, or else those that most likely score the features.
func (s *Study) headlines() []string {
	const most = 6
	all, _ := groupBy(s.Results, func(r Result) string { return r.Metric })
	metrics := slices.DeleteFunc(slices.Clone(s.Metrics), func(m string) bool { return !slices.Contains(all, m) })
	if len(metrics) == 0 {
		rank := func(metric string) int {
			first, _, _ := strings.Cut(metric, ".")
			switch {
			case strings.HasSuffix(metric, ".sd") || slices.Contains([]string{"steps", "epochs", "seconds"}, first):
				return 3
			case first == "validation":
				return 2
			case slices.Contains([]string{"units", "train", "error", "objective"}, first):
				return 1
			}
			return 0
		}
		metrics = slices.SortedFunc(slices.Values(all), func(a, b string) int { return cmp.Or(rank(a)-rank(b), console.Natural(a, b)) })
	}
	return metrics[:min(len(metrics), most)]
}

func (s *Study) resultsOf(metric string) []Result {
	return slices.DeleteFunc(slices.Clone(s.Results), func(r Result) bool { return r.Metric != metric })
}

// setting names a result's variant and point, with each key cut to its last word.
func (s *Study) setting(r Result) string {
	words := []string{r.Variant}
	for i, value := range r.Point[:min(len(r.Point), len(s.Keys))] {
		words = append(words, s.Keys[i][strings.LastIndex(s.Keys[i], ".")+1:]+"="+value)
	}
	return cmp.Or(strings.TrimSpace(strings.Join(words, " ")), "all runs")
}

// extremes says which settings score highest and lowest, and not which is best, since that depends on the metric.
func (s *Study) extremes(metric string) string {
	results := s.resultsOf(metric)
	byMean := func(a, b Result) int { return cmp.Compare(a.Mean, b.Mean) }
	low, high := slices.MinFunc(results, byMean), slices.MaxFunc(results, byMean)
	if low.Mean == high.Mean || len(results) == 1 {
		return fmt.Sprintf("%s is %s in every setting.", metric, high.estimate())
	}
	return fmt.Sprintf("%s is highest for %s (%s) and lowest for %s (%s).", metric, s.setting(high), high.estimate(), s.setting(low), low.estimate())
}

// estimate spells the mean with half its interval.
func (r Result) estimate() string {
	if half := (r.High - r.Low) / 2; finite(half) {
		return spell(r.Mean) + " ± " + chart.Number(half, 2)
	}
	return spell(r.Mean)
}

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
	t := tableOf("Means, with their 95% intervals", slices.Concat([]string{"variant"}, s.Keys, metrics), rows, mostRows)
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

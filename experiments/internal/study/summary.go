package study

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/report"
	"github.com/harmonium/harmonium/internal/fault"
)

// row is one metric of one cell, over the seeds.
type row struct {
	cell   *cell
	metric string
	estimate
	paired estimate // of the differences from the baseline, seed by seed
}

// summary is all that a study found. It holds no times, so it is the same wherever the runs took place.
type summary struct {
	report.Wording
	rows      []row
	headline  []string         // the metrics of the short table
	chosen    map[*cell][]*run // for each seed, the run that counts; nil if there is none
	structure [][]any          // the rows of stability.csv
	notes     []string
	warnings  []string
	err       error // a fault in the study's config that only the results could show
}

// aside reports whether a run was only a step in a search, so that its warnings say nothing of the results.
func (sum *summary) aside(r *run) bool {
	return r.cell.searched && !slices.Contains(sum.chosen[r.cell], r)
}

// judged counts the runs that make up a cell's results and got a verdict.
func (sum *summary) judged(c *cell) (runs int) {
	for _, r := range sum.chosen[c] {
		if r != nil && len(r.result.Verdicts) > 0 {
			runs++
		}
	}
	return runs
}

// justLost reports whether a run failed by itself in a search that has found a winner for every seed without it.
func (sum *summary) justLost(r *run) bool {
	return r.cell.searched && r.gaveUp && !slices.Contains(sum.chosen[r.cell], nil)
}

func (s *study) summarise() *summary {
	sum := &summary{chosen: map[*cell][]*run{}}
	for _, r := range s.entered {
		if r.result != nil && r.tuned != nil && math.IsNaN(s.score(r)) {
			sum.warnings = append(sum.warnings, fmt.Sprintf("the run %s has no value of %s, so it could not be chosen", r.name, eval.ValidationPrefix+s.decider))
		}
	}
	for _, c := range s.cells {
		for _, candidates := range c.seeds {
			sum.chosen[c] = append(sum.chosen[c], s.choose(candidates))
		}
	}
	for _, c := range s.cells {
		metrics := finishedMetrics(sum.chosen[c])
		baseline := slices.IndexFunc(s.cells, func(b *cell) bool { return b != c && b.variant == s.baseline && slices.Equal(b.point, c.point) })
		for _, metric := range metrics {
			values := valuesOf(sum.chosen[c], metric)
			r := row{c, metric, estimateOf(values), estimateOf(nil)}
			if baseline >= 0 {
				floats.Sub(values, valuesOf(sum.chosen[s.cells[baseline]], metric))
				r.paired = estimateOf(values)
			}
			sum.rows = append(sum.rows, r)
		}
		if c.tuned() && finishedMetrics(c.possibleRuns()) != nil && metrics == nil && sum.err == nil {
			sum.err = s.file.Locate(fault.Atf("choose", "no run of %s has a value of %s, so none could be chosen; choose by another metric, and -resume will keep the runs",
				strings.Join(c.label(asWritten), " "), s.file.Choose.By))
		}
		s.addStability(sum, c)
	}
	s.settleWording(sum)
	for _, c := range s.cells {
		if note := s.choiceNote(c, sum); note != "" {
			sum.notes = append(sum.notes, note)
		}
	}
	sum.notes = append(sum.notes, s.schedules()...)
	s.pickHeadline(sum)
	sum.warnings = append(sum.warnings, s.mismatches()...)
	return sum
}

// valuesOf returns a metric for each seed, and NaN where it is missing.
func valuesOf(runs []*run, metric string) []float64 {
	values := make([]float64, len(runs))
	for i, r := range runs {
		values[i] = r.metric(metric)
	}
	return values
}

func (r *run) metric(name string) float64 {
	if r != nil && r.result != nil {
		if value, ok := r.result.Metrics[name]; ok {
			return value
		}
	}
	return math.NaN()
}

// choose returns the first candidate that does best on the validation rows. Each seed chooses for
// itself, since one seed's validation rows are another's test rows.
func (s *study) choose(candidates []*run) (best *run) {
	bestMerit := math.Inf(-1)
	for _, r := range candidates {
		switch {
		case r.result == nil || !r.entered: // An earlier start, with other candidates, may have run it.
		case len(r.tuned) == 0:
			return r
		case s.merit(r) > bestMerit:
			best, bestMerit = r, s.merit(r)
		}
	}
	return best
}

func (r *run) tunedText() string {
	parts := make([]string, len(r.tuned))
	for i, s := range r.tuned {
		parts[i] = s.String()
	}
	return strings.Join(parts, " ")
}

// timesChosen counts the seeds that chose one of a cell's candidates.
func timesChosen(c *cell, candidate int, chosen []*run) (times int) {
	for seed, r := range chosen {
		if r == c.seeds[seed][candidate] {
			times++
		}
	}
	return times
}

// choiceNote says what a cell's seeds chose, or returns "" if nothing was tuned.
func (s *study) choiceNote(c *cell, sum *summary) string {
	var parts []string
	chosen := sum.chosen[c]
	for i, candidate := range c.seeds[0] {
		times := timesChosen(c, i, chosen)
		if times > 0 && len(candidate.tuned) > 0 {
			parts = append(parts, fmt.Sprintf("%s (%d of %d seeds)", candidate.tunedText(), times, len(chosen)))
		}
	}
	if parts == nil {
		return ""
	}
	best := "highest"
	if s.minimise {
		best = "lowest"
	}
	score := row{c, s.decider, estimateOf(valuesOf(chosen, eval.ValidationPrefix+s.decider)), estimateOf(nil)}
	return fmt.Sprintf("On validation rows, %s chose %s, for the %s %s: %s.", strings.Join(c.label(sum.Wording), " "), strings.Join(parts, "; "),
		best, cmp.Or(sum.Names[s.decider], plainName(s.decider)), terminal.estimate(sum.spreadOf(score)))
}

func (sum *summary) spreadOf(r row) spread {
	return spread{r.mean, sum.Reach(r.result()), r.paired.p < significance}
}

// pickHeadline takes the metrics that the config names; failing that, the evaluators' own; failing that, all.
func (s *study) pickHeadline(sum *summary) {
	var all []string
	for _, r := range sum.rows {
		if !slices.Contains(all, r.metric) {
			all = append(all, r.metric)
		}
	}
	for _, metric := range s.columns {
		if slices.Contains(all, metric) {
			sum.headline = append(sum.headline, metric)
		} else if len(all) > 0 {
			sum.warnings = append(sum.warnings, fmt.Sprintf("summary.metrics names %s, which no run gave; they gave %s", metric, strings.Join(all, ", ")))
		}
	}
	if len(sum.headline) > 0 {
		return
	}
	for _, prefix := range []string{"", eval.ValidationPrefix} {
		if len(sum.headline) == 0 {
			sum.headline = slices.DeleteFunc(slices.Clone(all), func(metric string) bool {
				rest, ok := strings.CutPrefix(metric, prefix)
				return !ok || strings.HasSuffix(metric, ".sd") || !slices.ContainsFunc(s.runs, func(r *run) bool { return ofEvaluator(r.file, rest) })
			})
		}
	}
	if len(sum.headline) == 0 {
		sum.headline = all
	}
	sum.headline = s.deciderFirst(sum.headline, sum)
}

// shownDecider returns the deciding metric of the test rows or, if there are none, of the validation rows.
// It is "" if the summary has neither.
func (s *study) shownDecider(sum *summary) string {
	for _, metric := range []string{s.decider, eval.ValidationPrefix + s.decider} {
		if slices.ContainsFunc(sum.rows, func(r row) bool { return r.metric == metric }) {
			return metric
		}
	}
	return ""
}

// deciderFirst returns some metrics with the deciding one before them.
func (s *study) deciderFirst(metrics []string, sum *summary) []string {
	decider := s.shownDecider(sum)
	if decider == "" {
		return metrics
	}
	return append([]string{decider}, slices.DeleteFunc(slices.Clone(metrics), func(m string) bool { return m == decider })...)
}

// mismatches warns of runs that cannot fairly be compared, as when a file was edited before -resume.
func (s *study) mismatches() (warnings []string) {
	first := map[string]string{}
	note := func(topic, value string) {
		warning := fmt.Sprintf("the runs differ in %s, so their results may not be comparable", topic)
		if earlier, seen := first[topic]; !seen {
			first[topic] = value
		} else if earlier != value && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	for _, r := range s.entered {
		if r.result == nil {
			continue
		}
		note("the program's version", r.result.Version)
		for _, path := range slices.Sorted(maps.Keys(r.result.Inputs)) {
			note("the contents of "+path, r.result.Inputs[path])
		}
	}
	return warnings
}

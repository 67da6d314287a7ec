package study

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments/internal/eval"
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
	rows      []row
	headline  []string         // the metrics of the short table
	chosen    map[*cell][]*run // for each seed, the run that counts; nil if there is none
	structure [][]any          // the rows of stability.csv
	notes     []string
	warnings  []string
	err       error // a fault in the study's config that only the results could show
}

func (s *study) summarise() *summary {
	sum := &summary{chosen: map[*cell][]*run{}}
	for _, c := range s.cells {
		for _, candidates := range c.seeds {
			sum.chosen[c] = append(sum.chosen[c], s.choose(candidates, sum))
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
		if c.seeds[0][0].tuned != nil && finishedMetrics(slices.Concat(c.seeds...)) != nil && metrics == nil && sum.err == nil {
			sum.err = s.file.Locate(fault.Atf("choose", "no run of %s has a value of %s, so none could be chosen; choose by another metric, and -resume will keep the runs",
				strings.Join(c.label(), " "), s.file.Choose.By))
		}
		s.addStability(sum, c)
		if note := choiceNote(c, sum.chosen[c]); note != "" {
			sum.notes = append(sum.notes, note)
		}
	}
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
func (s *study) choose(candidates []*run, sum *summary) (best *run) {
	bestScore := math.Inf(-1)
	for _, r := range candidates {
		if r.result == nil {
			continue
		}
		if len(r.tuned) == 0 {
			return r
		}
		name := eval.ValidationPrefix + chosenBy(s.file.Choose)
		score := r.metric(name)
		if math.IsNaN(score) {
			sum.warnings = append(sum.warnings, fmt.Sprintf("the run %s has no value of %s, so it could not be chosen", r.name, name))
		}
		if s.file.Choose.Goal == "min" {
			score = -score
		}
		if score > bestScore {
			best, bestScore = r, score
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
func choiceNote(c *cell, chosen []*run) string {
	var parts []string
	for i, candidate := range c.seeds[0] {
		times := timesChosen(c, i, chosen)
		if times > 0 && len(candidate.tuned) > 0 {
			parts = append(parts, fmt.Sprintf("%s (%d of %d seeds)", candidate.tunedText(), times, len(chosen)))
		}
	}
	if parts == nil {
		return ""
	}
	return fmt.Sprintf("On validation rows, %s chose %s.", strings.Join(c.label(), " "), strings.Join(parts, "; "))
}

// pickHeadline takes the metrics that the config names; failing that, the evaluators' own; failing that, all.
func (s *study) pickHeadline(sum *summary) {
	var all []string
	for _, r := range sum.rows {
		if !slices.Contains(all, r.metric) {
			all = append(all, r.metric)
		}
	}
	if s.file.Summary != nil {
		for _, metric := range s.file.Summary.Metrics {
			if slices.Contains(all, metric) {
				sum.headline = append(sum.headline, metric)
			} else if len(all) > 0 {
				sum.warnings = append(sum.warnings, fmt.Sprintf("summary.metrics names %s, which no run gave; they gave %s", metric, strings.Join(all, ", ")))
			}
		}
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
	for _, r := range s.runs {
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

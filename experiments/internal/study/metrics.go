package study

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/names"
)

// stabilityMetric is the one metric that the study adds to those of its runs.
const stabilityMetric = "stability"

// chosenBy returns the deciding metric, without the prefix of the validation rows.
func chosenBy(choose *config.Choose) string {
	return strings.TrimPrefix(choose.By, eval.ValidationPrefix)
}

// ofEvaluator reports whether a metric is headed by the name of one of a config's evaluators.
func ofEvaluator(file *config.File, metric string) bool {
	head, _, _ := strings.Cut(metric, ".")
	return slices.ContainsFunc(file.Evaluate, func(s eval.Spec) bool { return s.Heading() == head })
}

// finishedMetrics lists the metrics that some runs have given so far.
func finishedMetrics(runs []*run) []string {
	given := map[string]float64{}
	for _, r := range runs {
		if r != nil && r.result != nil {
			maps.Copy(given, r.result.Metrics)
		}
	}
	return slices.SortedFunc(maps.Keys(given), names.Compare)
}

// checkDecider refuses a choose.by that the finished runs of a cell show to be no metric, so that the others are not wasted.
func (p *plan) checkDecider(c *cell) error {
	runs := slices.Concat(c.seeds...)
	first := slices.IndexFunc(runs, func(r *run) bool { return r.result != nil })
	if first < 0 || len(runs[0].tuned) == 0 {
		return nil
	}
	name, given := eval.ValidationPrefix+chosenBy(p.file.Choose), finishedMetrics(runs)
	// A metric that came out as NaN is left out of the result, with a warning that names it.
	if slices.Contains(given, name) || slices.Contains(strings.Fields(strings.Join(runs[first].warnings, " ")), name) {
		return nil
	}
	var known []string
	for _, metric := range given {
		if rest, ok := strings.CutPrefix(metric, eval.ValidationPrefix); ok {
			known = append(known, rest)
		}
	}
	return p.file.Locate(fault.Atf("choose", "the run %s has no metric %s; %s Mend the name, and -resume will keep the runs",
		runs[first].name, name, alternatives(chosenBy(p.file.Choose), known)))
}

// doubtColumns takes note of some runs' metrics. It warns of each of summary.metrics that no run has given, as soon
// as that looks like a slip for one that they have, or every variant has been heard from.
func (s *study) doubtColumns(runs ...*run) {
	for _, r := range runs {
		if r.result != nil {
			s.heard[r.cell.variant] = true
			maps.Copy(s.given, r.result.Metrics)
		}
	}
	if s.file.Summary == nil || len(s.heard) == 0 {
		return
	}
	given := append(slices.SortedFunc(maps.Keys(s.given), names.Compare), stabilityMetric)
	for _, metric := range s.file.Summary.Metrics {
		if !slices.Contains(given, metric) && (len(s.heard) >= len(s.file.Variants) || fault.Nearest(metric, given) != "") {
			s.warnOnce("summary.metrics "+metric, fmt.Sprintf("summary.metrics names %s, which no run has given so far; %s", metric, alternatives(metric, given)))
		}
	}
}

// alternatives offers, for an unknown metric, the likeliest of the known ones, or else all.
func alternatives(metric string, known []string) string {
	if near := fault.Nearest(metric, known); near != "" {
		return fmt.Sprintf("did you mean %s?", near)
	}
	return "the metrics are " + strings.Join(known, ", ") + "."
}

package study

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/internal/fault"
)

// heldOut ends the name of a score of held-out rows, where the evaluator also scores the training rows.
// Under eval.ValidationPrefix, those are the validation rows.
const heldOut = ".test"

// plainName returns a metric's name without heldOut, which would mislead where validation rows are meant.
func plainName(metric string) string { return strings.TrimSuffix(metric, heldOut) }

// fullName returns the known metric that a short name stands for: loglik.test for loglik, or knn.10 for knn if that
// has no other. Any other name is returned as it is.
func fullName(metric string, known []string) string {
	under := slices.DeleteFunc(slices.Clone(known), func(name string) bool {
		return !strings.HasPrefix(name, metric+".") || strings.HasSuffix(name, ".sd")
	})
	switch {
	case slices.Contains(known, metric):
	case slices.Contains(under, metric+heldOut):
		return metric + heldOut
	case len(under) == 1 && !strings.HasSuffix(under[0], anyView):
		return under[0]
	}
	return metric
}

// foreseeDecider refuses a choose.by that a tuned run's config shows to be no metric. The first such config
// settles its full name, and its direction.
func (p *plan) foreseeDecider(r *run) error {
	f, by := foresee(r.file), p.file.Choose.By
	if p.decider == "" {
		written := strings.TrimPrefix(by, eval.ValidationPrefix)
		p.decider = fullName(written, f.names)
		p.settleGoal(r.file, p.decider != written)
	}
	head, _, _ := strings.Cut(p.decider, ".")
	var remedy string
	switch evaluated := ofEvaluator(r.file, p.decider); {
	case evaluated && !f.excludes(p.decider):
		for _, spec := range r.file.Evaluate {
			if err := spec.CheckRanking(p.decider); err != nil {
				return fault.At("choose", err)
			}
		}
		return nil
	case ofTraining(p.decider): // Even the monitor's score: it is the best of many rough looks, by a measure that the settings may change.
		return fault.Atf("choose", "%s is training's own record, and cannot rank runs fairly; "+
			"choose by an evaluator's metric, as with evaluate: [loglik] and choose: validation.loglik", by)
	case !evaluated && slices.Contains(evaluate.Evaluators.Names(), head):
		remedy = fmt.Sprintf("add %s to evaluate", head)
	default:
		remedy = alternatives(p.decider, f.names)
	}
	if len(p.file.Variants) > 0 {
		by += " in the variant " + r.cell.variant
	}
	return fault.Atf("choose", "no evaluator gives %s; %s", by, remedy)
}

// settleGoal decides whether less is better, and warns of a choice that is unlikely to be meant.
func (p *plan) settleGoal(file *config.File, shortName bool) {
	choose := p.file.Choose
	isError := slices.ContainsFunc(file.Evaluate, func(s eval.Spec) bool { return s.Heads(p.decider) && s.MeasuresError() })
	switch {
	case choose.Goal != "" || !isError:
		p.minimise = choose.Goal == "min"
	case shortName || p.searches():
		p.minimise = true
	default: // Such a config has always meant max, and its folders must resume to the same choice.
		p.warnf("choose.by is %s, which is an error, yet the largest value wins; to choose the smallest, write choose: {by: %[1]s, goal: min}", choose.By)
	}
	if _, rest, _ := strings.Cut(p.decider, "."); strings.HasPrefix(rest+".", "train.") {
		p.warnf("choose.by is %s, which scores the training rows, and so favours overfitting; leave out .%s to choose on the validation rows", choose.By, rest)
	}
}

// score returns a run's deciding metric on the validation rows, or NaN.
func (p *plan) score(r *run) float64 { return r.metric(eval.ValidationPrefix + p.decider) }

// merit is score, signed so that more is better.
func (p *plan) merit(r *run) float64 {
	if p.minimise {
		return -p.score(r)
	}
	return p.score(r)
}

// checkDecider refuses a choose.by that the finished runs of a cell show to be no metric, so that the others are not wasted.
// For an evaluator that does not say what its metrics are called, this is also when a short name is completed.
func (p *plan) checkDecider(c *cell) error {
	runs := c.possibleRuns()
	first := slices.IndexFunc(runs, func(r *run) bool { return r.result != nil })
	if first < 0 || !c.tuned() {
		return nil
	}
	given := map[string]bool{}
	for _, metric := range finishedMetrics(runs) {
		if rest, ok := strings.CutPrefix(metric, eval.ValidationPrefix); ok {
			given[rest] = true
		}
	}
	if !given[p.decider] && given[p.decider+heldOut] {
		p.decider += heldOut
	}
	// A run may lack a metric that others have: one that came out as NaN is left out, with a warning that names it.
	name, warned := eval.ValidationPrefix+p.decider, strings.Fields(strings.Join(runs[first].warnings, " "))
	if given[p.decider] || slices.Contains(foresee(runs[first].file).names, p.decider) || slices.Contains(warned, name) || slices.Contains(warned, name+heldOut) {
		return nil
	}
	return p.file.Locate(fault.Atf("choose", "the run %s has no metric %s; %s Mend the name, and -resume will keep the runs",
		runs[first].name, name, alternatives(p.decider, slices.Sorted(maps.Keys(given)))))
}

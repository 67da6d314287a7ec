package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/internal/names"
)

// WriteStudy writes report.html and figures into a study's folder. After an error, all that could be written is there.
func WriteStudy(dir string, s *Study) error {
	out := newFolder(dir)
	variants, _ := groupBy(s.Results, func(r Result) string { return r.Variant })
	p := &page{Title: cmp.Or(s.Name, "Study"), Facts: s.Facts, Config: s.Config}
	p.Subtitle = "study · " + count(len(variants), "variant") + " · " + count(len(s.Runs), "run")
	if len(s.Keys) > 0 {
		p.Subtitle += " · sweeping " + strings.Join(s.each(s.Keys), ", ")
	}
	p.judge(s.Status, slices.Concat(s.Warnings, s.troubles()))
	done, judged := 0, 0
	for _, run := range s.Runs {
		if run.Status == "done" {
			done++
		}
		if run.Counted && len(run.Verdicts) > 0 {
			judged++
		}
	}
	p.condemn(s.Status, s.Verdicts(s.Runs), "Finished, but "+count(judged, "run")+" got a verdict")
	p.Reason = fmt.Sprintf("%d of %s finished.", done, count(len(s.Runs), "run"))

	metrics, summary := s.headlines(), slices.Clone(s.Summary)
	var figures []figure
	for _, metric := range metrics {
		results := s.resultsOf(metric)
		if len(results) == 1 || slices.ContainsFunc(results, func(r Result) bool { return r.Mean != results[0].Mean }) {
			figures = append(figures, out.draw(s.drawMetric(metric))...)
		}
		if metric == s.Decider {
			summary = slices.Insert(summary, 0, s.extremes(metric))
		} else {
			summary = append(summary, s.extremes(metric))
		}
	}
	if len(metrics) > 0 {
		p.Reason += " On this page, ± and whiskers are the " + s.Meaning() + " over seeds."
	}
	p.Summary = listOf(summary, 4)
	tuning, details := s.tuning(out), section{Title: "Details"}
	if len(s.resultsOf(s.Decider)) > 1 {
		p.lead(&figures)
	} else { // With nothing to compare, how the winner was found says more than its lone mark.
		p.lead(&tuning.Figures, &figures)
	}
	results := section{Title: "Results", Figures: figures}
	if len(metrics) > 0 {
		results.Tables, details.Tables = []table{s.overview(metrics)}, []table{s.everyResult()}
	}
	if len(s.Runs) > 0 {
		details.Tables = append(details.Tables, s.runTable(dir))
	}
	p.Sections = []section{results, tuning, details}
	return p.write(out)
}

// headlines returns the metrics to draw: those that the study names, or else those that most likely score the features.
func (s *Study) headlines() []string {
	const most = 6
	all, _ := groupBy(s.Results, func(r Result) string { return r.Metric })
	metrics := slices.DeleteFunc(slices.Clone(s.Metrics), func(m string) bool { return !slices.Contains(all, m) || isDiagnostic(m, all) && m != s.Decider })
	if len(metrics) == 0 {
		rank := func(metric string) int {
			first, _, _ := strings.Cut(metric, ".")
			switch {
			case isDiagnostic(metric, all) || slices.Contains([]string{"steps", "epochs", "seconds"}, first):
				return 3
			case first == "validation":
				return 2
			case slices.Contains([]string{"units", "train", "error", "objective"}, first):
				return 1
			}
			return 0
		}
		metrics = slices.SortedFunc(slices.Values(all), func(a, b string) int { return cmp.Or(rank(a)-rank(b), names.Compare(a, b)) })
		if end := slices.IndexFunc(metrics, func(m string) bool { return rank(m) == 3 }); end > 0 {
			metrics = metrics[:end]
		}
	}
	return metrics[:min(len(metrics), most)]
}

// isDiagnostic reports whether one of all the metrics says how another was measured, rather than how good a model is.
// So loglik.exact does, but not structure.exact. A likelihood, whatever its name, is known by its partition function.
func isDiagnostic(metric string, all []string) bool {
	head, _, _ := strings.Cut(strings.TrimPrefix(metric, "validation."), ".")
	last := lastWord(metric)
	ofLikelihood := slices.Contains(all, head+".log_partition")
	return last == "sd" || last == "trivial" || ofLikelihood && slices.Contains([]string{"exact", "effective_chains", "log_partition", "low", "high", "se", "independent"}, last)
}

func (s *Study) resultsOf(metric string) []Result {
	return slices.DeleteFunc(slices.Clone(s.Results), func(r Result) bool { return r.Metric != metric })
}

// setting names a result's variant and point, with each key cut to its last word.
func (s *Study) setting(r Result) string {
	words := []string{s.Called(r.Variant)}
	for i, value := range r.Point[:min(len(r.Point), len(s.Keys))] {
		words = append(words, s.Wording.setting(s.Keys[i], value))
	}
	separator := " "
	if len(s.Names) > 0 { // Those have spaces of their own.
		separator = ", "
	}
	return cmp.Or(strings.TrimSpace(strings.Join(words, separator)), "all runs")
}

// extremes says which settings score highest and lowest, and not which is best, since that depends on the metric.
func (s *Study) extremes(metric string) string {
	results := slices.DeleteFunc(s.resultsOf(metric), func(r Result) bool { return !finite(r.Mean) })
	metric = s.Called(metric)
	if len(results) == 0 {
		return metric + " has no value in any setting."
	}
	byMean := func(a, b Result) int { return cmp.Compare(a.Mean, b.Mean) }
	low, high := slices.MinFunc(results, byMean), slices.MaxFunc(results, byMean)
	if len(results) == 1 {
		return fmt.Sprintf("%s is %s for %s.", metric, s.estimate(high), s.setting(high))
	}
	if low.Mean == high.Mean {
		return fmt.Sprintf("%s is %s in every setting.", metric, spell(high.Mean))
	}
	return fmt.Sprintf("%s is highest for %s (%s) and lowest for %s (%s).", metric, s.setting(high), s.estimate(high), s.setting(low), s.estimate(low))
}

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

// trainingMetrics are those that training may give for any kind of model, beside those that start with chosenPrefix.
var trainingMetrics = []string{"steps", "epochs", "best_epoch", "monitor.loglik", "monitor.impute", "monitor.target", "monitor.loss", "monitor.objective"}

// chosenPrefix starts the metrics that record what a model chose for itself.
const chosenPrefix = "chosen."

// layerPrefix starts the metrics of a stack's layers.
const layerPrefix = "layer."

// structureHeadings start the metrics that a model with a structure gives unasked.
var structureHeadings = []string{"units", "explained", "sharing"}

func ofTraining(metric string) bool {
	return slices.Contains(trainingMetrics, metric) || strings.HasPrefix(metric, chosenPrefix) || strings.HasPrefix(metric, layerPrefix)
}

// ofEvaluator reports whether a metric is headed by the name of one of a config's evaluators.
func ofEvaluator(file *config.File, metric string) bool {
	return slices.ContainsFunc(file.Evaluate, func(s eval.Spec) bool { return s.Heads(metric) })
}

// anyView stands for the name of a view that only the data will tell, as in a bundle.
const anyView = "*"

// foresight is what configs tell of their evaluators' metrics.
type foresight struct {
	names  []string        // each may end with anyView
	silent map[string]bool // the headings of the evaluators that do not say
}

func foresee(files ...*config.File) foresight {
	f := foresight{silent: map[string]bool{}}
	for _, file := range files {
		for _, spec := range file.Evaluate {
			own := spec.Metrics(viewsOf(file))
			f.names = append(f.names, own...)
			f.silent[spec.Heading()] = f.silent[spec.Heading()] || own == nil
		}
	}
	slices.SortFunc(f.names, names.Compare)
	f.names = slices.Compact(f.names)
	return f
}

func viewsOf(file *config.File) (views []string) {
	if generator := file.Data.Generate.Part; generator != nil {
		for _, view := range generator.Views() {
			views = append(views, view.Name)
		}
		return views
	}
	for _, view := range file.Data.Views {
		if view.Name == "" || file.Data.Bundle != nil {
			return []string{anyView}
		}
		views = append(views, view.Name)
	}
	if views == nil {
		return []string{anyView}
	}
	return views
}

// excludes reports whether a metric is headed by an evaluator that is known not to give it.
func (f foresight) excludes(metric string) bool {
	head, _, _ := strings.Cut(metric, ".")
	silent, isEvaluator := f.silent[head]
	return isEvaluator && !silent && !slices.ContainsFunc(f.names, func(name string) bool {
		stem, open := strings.CutSuffix(name, anyView)
		return name == metric || open && strings.HasPrefix(metric, stem)
	})
}

// foreseeColumns refuses an entry of summary.metrics that the evaluators show to be no metric. One that is not
// an evaluator's may be the model's own, which only a finished run can tell.
func (p *plan) foreseeColumns() error {
	if p.file.Summary == nil {
		return nil
	}
	var files []*config.File
	for _, c := range p.cells {
		for _, r := range c.seeds[0] {
			files = append(files, r.file)
		}
	}
	p.foreseen = foresee(files...)
	for i, written := range p.file.Summary.Metrics {
		short := strings.TrimPrefix(written, eval.ValidationPrefix)
		metric := fullName(short, p.foreseen.names)
		p.columns = append(p.columns, strings.TrimSuffix(written, short)+metric)
		head, _, _ := strings.Cut(metric, ".")
		_, isEvaluator := p.foreseen.silent[head]
		if ofTraining(metric) {
			continue
		}
		if p.foreseen.excludes(metric) {
			return fault.Atf(fmt.Sprint("summary.metrics.", i), "no evaluator gives %s; %s", written, alternatives(metric, p.foreseen.names))
		}
		if near := fault.Nearest(metric, slices.Concat(p.foreseen.names, trainingMetrics)); !isEvaluator && near != "" && !slices.Contains(structureHeadings, head) {
			p.warnf("summary.metrics names %s, which no evaluator gives; did you mean %s?", written, near)
		}
	}
	return nil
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

// doubtColumns takes note of some runs' metrics. It warns of each of summary.metrics that no run has given, as soon
// as that looks like a slip for one that they have, or every variant has been heard from.
func (s *study) doubtColumns(runs ...*run) {
	for _, r := range runs {
		if r.result != nil && r.trialOf == "" {
			s.heard[r.cell.variant] = true
			maps.Copy(s.given, r.result.Metrics)
		}
	}
	if len(s.heard) == 0 {
		return
	}
	given := append(slices.SortedFunc(maps.Keys(s.given), names.Compare), stabilityMetric)
	for _, metric := range s.columns {
		foreseen := slices.Contains(s.foreseen.names, strings.TrimPrefix(metric, eval.ValidationPrefix))
		likeASlip := !ofTraining(metric) && fault.Nearest(metric, given) != ""
		if !slices.Contains(given, metric) && !foreseen && (len(s.heard) >= len(s.file.Variants) || likeASlip) {
			s.warnOnce("summary.metrics "+metric, fmt.Sprintf("summary.metrics names %s, which no run has given so far; %s", metric, alternatives(metric, given)))
		}
	}
}

// alternatives offers, for an unknown metric, the likeliest of the known ones, or else all.
func alternatives(metric string, known []string) string {
	spellings := slices.Clone(known)
	for _, name := range known {
		spellings = append(spellings, plainName(name))
	}
	if near := fault.Nearest(metric, spellings); near != "" {
		return fmt.Sprintf("did you mean %s?", near)
	}
	if len(known) == 0 {
		return "a metric starts with its evaluator's name, as in knn.10."
	}
	return "the metrics are " + strings.Join(known, ", ") + "."
}

// Package eval holds the built-in evaluators, and runs those of a config: classifiers on the features, likelihoods,
// predictions, and comparisons with what a generator planted.
package eval

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/registry"
)

// ValidationPrefix starts the name of every metric that is measured on validation rows.
const ValidationPrefix = "validation."

// rowChecker is an evaluator that can tell from the rows alone that it would fail. It is asked before preprocessing,
// which can be slow.
type rowChecker interface {
	checkRows(in *evaluate.Input) error
}

// Spec is one entry of `evaluate`.
type Spec struct {
	registry.Choice[evaluate.Evaluator] `option:",inline"`

	Title    string                        `option:"name" help:"heads the metrics; by default the type"`
	Features []registry.Choice[FeatureSet] `option:"features" help:"what is evaluated, by default the model's features; several are scaled alike and joined"`
}

// Heading returns the name that heads the evaluator's metrics.
func (s Spec) Heading() string {
	if s.Title != "" {
		return s.Title
	}
	return s.Name
}

// A name goes into file names, and a dot in it would make metrics ambiguous.
var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN_+-]{0,63}$`)

// reserved are the heads of the runner's own metrics.
var reserved = map[string]bool{"validation": true, "steps": true, "epochs": true, "stability": true}

func splitsOf(in *evaluate.Input) []*evaluate.Rows {
	return []*evaluate.Rows{&in.Train, &in.Test, &in.Validation}
}

func viewNames(in *evaluate.Input) (names []string) {
	for _, view := range in.Train.Views {
		names = append(names, view.Name)
	}
	return names
}

// CheckNames refuses names that are unusable or repeated. Its errors, like those of Check and Run, are
// blamed on keys under `evaluate`.
func CheckNames(specs []Spec) error {
	taken := map[string]bool{}
	for i, spec := range specs {
		name, key := spec.Heading(), strconv.Itoa(i)
		folded := strings.ToLower(name) // as some file systems do
		switch {
		case !validName.MatchString(name):
			return fault.Atf(key+".name", "%q cannot name metrics and files; use up to 64 letters, digits, -, + and _", name)
		case reserved[name]:
			return fault.Atf(key+".name", "the run's own metrics use the name %q; choose another", name)
		case taken[folded]:
			return fault.Atf(key, "two evaluators are named %q, so their metrics would collide; give one a `name` of its own", name)
		}
		taken[folded] = true
	}
	return nil
}

// Check refuses, cheaply, the evaluators that could not score this run. Before there is a model, it checks what it can.
func Check(ctx context.Context, specs []Spec, in *evaluate.Input) error {
	if err := CheckNames(specs); err != nil {
		return err
	}
	for i, spec := range specs {
		own := *in
		own.Name = spec.Heading()
		if err := spec.check(ctx, &own); err != nil {
			return fault.At(strconv.Itoa(i), err)
		}
	}
	return nil
}

func (s Spec) check(ctx context.Context, in *evaluate.Input) error {
	if svm, ok := s.Part.(*SVM); ok && svm.fisher() && len(s.Features) > 0 {
		return fault.Atf("features", "the Fisher kernel is made of the model's codes and residuals; remove `features`")
	}
	if _, err := s.keepLabeled(in); err != nil {
		return err
	}
	if variance, ok := s.Part.(*Variance); ok {
		variance.ofOtherFeatures = len(s.Features) > 0
	}
	if checker, ok := s.Part.(rowChecker); ok {
		if err := checker.checkRows(in); err != nil {
			return err
		}
	}
	if in.Model == nil {
		return nil
	}
	for i, features := range s.Features {
		if _, err := features.Part.prepare(in); err != nil {
			return fault.At(fmt.Sprint("features.", i), err)
		}
	}
	if checker, ok := s.Part.(evaluate.Checker); ok {
		return checker.Check(ctx, in)
	}
	return nil
}

// Outcome is what a run's evaluators have found, and the classifiers that they have trained.
type Outcome struct {
	*models.Findings
	Classifiers []*Classifier
}

// Run runs the evaluators in turn. If one fails, what the earlier ones found comes with the error.
func Run(ctx context.Context, specs []Spec, in *evaluate.Input) (Outcome, error) {
	all := Outcome{Findings: &models.Findings{Metrics: map[string]float64{}}}
	shelf := &featureShelf{in: in}
	for i, spec := range specs {
		verdicts := len(all.Verdicts)
		err := all.run(ctx, spec, shelf)
		if len(spec.Features) > 0 { // Other features than the model's say nothing about it.
			all.Verdicts = all.Verdicts[:verdicts]
		}
		if err != nil {
			return all, fault.Under(strconv.Itoa(i), fmt.Errorf("evaluating %s: %w", spec.Heading(), err))
		}
	}
	return all, nil
}

// run gives one evaluator its features and its rows, and keeps what comes of it.
func (all *Outcome) run(ctx context.Context, spec Spec, shelf *featureShelf) error {
	whole := *shelf.in
	whole.Name = spec.Heading()
	recipe, err := shelf.supply(ctx, spec.Features, &whole)
	if err != nil {
		return err
	}
	own := whole
	passedOver, err := spec.keepLabeled(&own)
	if err != nil {
		return err
	}
	if passedOver != "" && !slices.Contains(all.Summary, passedOver) {
		all.Summary = append(all.Summary, passedOver)
	}
	kept, err := runOne(ctx, spec.Part, own, all.Findings)
	if err != nil || kept == nil {
		return err
	}
	if err := kept.complete(ctx, &whole, recipe); err != nil {
		return err
	}
	all.Classifiers = append(all.Classifiers, kept)
	return nil
}

// runOne adds one evaluator's findings to all. A classifier scores validation rows itself, so as to learn
// only once. Any other evaluator is run again with them in place of the test rows.
func runOne(ctx context.Context, e evaluate.Evaluator, in evaluate.Input, all *models.Findings) (kept *Classifier, err error) {
	stream, hasTest, verdicts := in.Stream, in.Test.Data != nil, len(all.Verdicts)
	in.Stream = stream.Fork("evaluator")
	var found *models.Findings
	if k, ok := e.(keeper); ok {
		found, kept, err = k.keep(ctx, &in)
	} else {
		found, err = e.Evaluate(ctx, &in)
	}
	if err != nil || found == nil {
		return nil, err
	}
	all.Add(headed(in.Name, found))
	if _, ok := e.(classifier); ok || in.Validation.Data == nil || in.Validation.Data == in.Test.Data {
		return kept, nil
	}
	in.Test, in.Stream = in.Validation, stream.Fork("evaluator")
	if found, err = e.Evaluate(ctx, &in); err != nil || found == nil {
		return nil, err
	}
	for _, verdict := range found.Verdicts {
		if !hasTest && len(all.Verdicts) == verdicts {
			all.Verdicts = append(all.Verdicts, strings.ReplaceAll(verdict, "test rows", "validation rows"))
		}
	}
	for key, value := range found.Metrics {
		all.Metrics[ValidationPrefix+dotted(in.Name, key)] = value
	}
	return kept, nil
}

// headed returns the findings under their full names.
func headed(name string, found *models.Findings) *models.Findings {
	out := *found
	out.Metrics = map[string]float64{}
	for key, value := range found.Metrics {
		if rest, ok := strings.CutPrefix(key+".", ValidationPrefix); ok {
			out.Metrics[ValidationPrefix+dotted(name, strings.TrimSuffix(rest, "."))] = value
		} else {
			out.Metrics[dotted(name, key)] = value
		}
	}
	for i, table := range out.Tables {
		out.Tables[i].Name = dotted(name, table.Name)
	}
	for i, array := range out.Arrays {
		out.Arrays[i].Name = dotted(name, array.Name)
	}
	return &out
}

// dotted joins the parts of a name that are not empty.
func dotted(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, ".")
}

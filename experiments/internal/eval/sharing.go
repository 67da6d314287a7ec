package eval

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/experiments/internal/eval/sharing"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

const sharingName = "sharing"

func init() {
	evaluate.Evaluators.Register(sharingName, "which units' links between views are significant: on held-out rows, or else against refits on shuffled views",
		func() evaluate.Evaluator { return &sharingTest{Level: 0.05, Refits: 39} })
}

// sharingTest asks of each unit and pair of its views whether the two agree about it more than views of different samples would.
type sharingTest struct {
	Level  float64 `option:"level" help:"the chance of confirming any unit that is not shared" above:"0" below:"1"`
	Refits int     `option:"refits" help:"without held-out rows, how often the model is fitted again to shuffled views" min:"1" max:"100000"`
}

// WithSharing returns the evaluators with sharing added, if the model has a structure over several views, and the run
// has held-out rows and does not ask for it already. If it cannot be added, note is a sentence for the summary.
func WithSharing(specs []Spec, in *evaluate.Input, s *models.Structure) (_ []Spec, note []string) {
	isAsked := slices.ContainsFunc(specs, func(s Spec) bool { return s.Name == sharingName || s.Heading() == sharingName })
	switch {
	case isAsked || s == nil || in.Train.Sequences != nil || len(in.Train.Views) < 2:
		return specs, nil
	case heldOut(in) == nil:
		return specs, []string{"The count of shared units is untested, and noise can give as many. " +
			"Hold rows out with `data.split: {test: 0.3}`, or add `evaluate: [sharing]`, which refits on shuffled views."}
	}
	return append(slices.Clip(specs), Spec{Choice: evaluate.Evaluators.Default(sharingName)}), nil
}

func heldOut(in *evaluate.Input) *dataset.Data {
	if in.Test.Data != nil {
		return in.Test.Data
	}
	return in.Validation.Data
}

// Check implements evaluate.Checker.
func (e *sharingTest) Check(_ context.Context, in *evaluate.Input) error {
	switch {
	case len(in.Train.Views) < 2:
		return fault.Inputf("sharing is between two or more views, and there is one; remove this evaluator")
	case in.Train.Sequences != nil:
		return fault.Inputf("the test of sharing takes rows to be independent, and those of a sequence are not; remove this evaluator")
	case heldOut(in) == nil && in.Unlabeled != nil:
		return fault.Inputf("the model learns from unlabeled rows, so give it test rows to be tested on, such as data.split: {test: 0.5}")
	case heldOut(in) == nil && 1/float64(e.Refits+1) >= e.Level:
		return fault.Atf("refits", "%d refits can show nothing at the level %g; give at least %.0f", e.Refits, e.Level, math.Ceil(1/e.Level))
	}
	_, _, err := estimates(in.Model, in.Train.Take([]int{0}))
	return err
}

// estimates returns what each view alone says of each unit, and which pairs of views the model claims for it.
// A model without a structure claims them all.
func estimates(m models.Model, rows *dataset.Data) (views []sharing.Estimates, links []sharing.Link, err error) {
	found := &models.Findings{}
	if describer, ok := m.(models.Describer); ok {
		if found, err = describer.Describe(); err != nil {
			return nil, nil, err
		}
	}
	for _, view := range rows.Views {
		at := slices.IndexFunc(found.Filters, func(f models.Filters) bool {
			return f.View == view.Name && view.Rows != nil && dense.From(f.Weights).Cols == dense.Lazily(view.Rows).Cols
		})
		if at < 0 {
			return nil, nil, fault.Inputf("sharing needs each unit's weights on the columns of %s, which this model of type %s does not have; remove this evaluator", view.Name, m.About().Kind.Name)
		}
		views = append(views, sharing.Estimate(dense.From(view.Rows), dense.From(found.Filters[at].Weights)))
	}
	for unit := range views[0].Cols {
		for b := range views {
			for a := range b {
				if s := found.Structure; s == nil || s.Links[unit][a].Connected && s.Links[unit][b].Connected {
					links = append(links, sharing.Link{Unit: unit, A: a, B: b})
				}
			}
		}
	}
	return views, links, nil
}

// Evaluate implements Evaluator.
func (e *sharingTest) Evaluate(ctx context.Context, in *evaluate.Input) (*models.Findings, error) {
	rows, how := heldOut(in), "on %d held-out rows"
	if rows == nil {
		rows, how = in.Train.Data, fmt.Sprintf("against %d refits on the %%d rows with each view shuffled", e.Refits)
	}
	views, links, err := estimates(in.Model, rows)
	if err != nil {
		return nil, err
	}
	tests := sharing.Correlate(views, links)
	var null []float64
	switch {
	case len(links) == 0:
	case heldOut(in) != nil:
		null, err = tests.Permute(ctx, in.Stream)
	default:
		null, err = e.refit(ctx, in)
	}
	if err != nil {
		return nil, err
	}
	return e.report(in, tests.Judge(null), fmt.Sprintf(how, rows.Len())), nil
}

// refit returns the strongest agreement in each of some models of views whose rows are shuffled apart. On its own training
// rows a model finds some even there.
func (e *sharingTest) refit(ctx context.Context, in *evaluate.Input) (null []float64, err error) {
	for n := range e.Refits {
		stream, shuffled := in.Stream.Fork(fmt.Sprint("refit ", n)), *in.Train.Data
		shuffled.Views = slices.Clone(shuffled.Views)
		for k, view := range shuffled.Views {
			shuffled.Views[k].Rows = dense.Lazily(view.Rows).Take(stream.Rand().Perm(shuffled.Len()))
		}
		m, err := models.Fit(ctx, in.Model.About().Kind, &shuffled, stream)
		if err != nil {
			return nil, fmt.Errorf("refitting on shuffled views: %w", err)
		}
		views, links, err := estimates(m, &shuffled)
		if err != nil {
			return nil, err
		}
		null = append(null, sharing.Correlate(views, links).Strongest())
	}
	return null, nil
}

func (e *sharingTest) report(in *evaluate.Input, results []sharing.Result, how string) *models.Findings {
	table := models.Table{Title: "Whether each unit's views agree about it", Header: []string{"unit", "view_a", "view_b", "n", "r", "p", "confirmed"}}
	names := viewNames(in)
	var claimed, tested, confirmed []int
	var untested []string
	for _, r := range results {
		isConfirmed := r.R > 0 && r.P < e.Level
		table.Rows = append(table.Rows, []any{r.Unit, names[r.A], names[r.B], r.N, r.R, r.P, int(indicator(isConfirmed))})
		if claimed = append(claimed, r.Unit); math.IsNaN(r.P) {
			untested = append(untested, names[r.A]+" with "+names[r.B])
			continue
		}
		if tested = append(tested, r.Unit); isConfirmed {
			confirmed = append(confirmed, r.Unit)
		}
	}
	claimed, tested, confirmed = slices.Compact(claimed), slices.Compact(tested), slices.Compact(confirmed)
	summary := fmt.Sprintf("%s: a test %s, at %g%% family-wise, confirms %d of the %d units that link views", in.Name, how, 100*e.Level, len(confirmed), len(claimed))
	const mostNamed = 12
	if len(confirmed) > 0 && len(confirmed) <= mostNamed {
		summary += ": " + strings.ReplaceAll(strings.Trim(fmt.Sprint(confirmed), "[]"), " ", ", ")
	}
	if summary += "."; untested != nil {
		slices.Sort(untested)
		summary += fmt.Sprintf(" Too few of those rows have both views to test %s.", strings.Join(slices.Compact(untested), ", "))
	}
	found := &models.Findings{
		Metrics: map[string]float64{"confirmed": float64(len(confirmed)), "tested": float64(len(tested))},
		Summary: []string{summary}, Tables: []models.Table{table},
	}
	if len(tested) > 0 && len(confirmed) == 0 {
		found.Warnings = []string{"No shared unit is confirmed, so the links between views may be noise. Do not read them as findings; more rows would tell."}
	}
	return found
}

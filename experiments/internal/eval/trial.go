package eval

import (
	"context"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/models"
)

// Trial does only what is needed to find one metric on the validation rows: it runs that metric's evaluator, once,
// and without the test rows.
func Trial(ctx context.Context, specs []Spec, metric string, in evaluate.Input) (*models.Findings, error) {
	specs = slices.DeleteFunc(slices.Clone(specs), func(s Spec) bool { return !s.Heads(metric) })
	in.Test = in.Validation
	for i := range specs {
		switch e := specs[i].Part.(type) {
		case classifier: // It scores the validation rows as they are.
			in.Test = evaluate.Rows{}
		case *loglik:
			cheaper := *e
			cheaper.Reverse = e.Reverse && strings.HasSuffix(metric, ".reverse")
			specs[i].Part = &cheaper
		}
	}
	found, err := Run(ctx, specs, &in)
	kept := &models.Findings{Metrics: map[string]float64{}, Warnings: found.Warnings}
	for name, value := range found.Metrics {
		kept.Metrics[ValidationPrefix+strings.TrimPrefix(name, ValidationPrefix)] = value
	}
	return kept, err
}

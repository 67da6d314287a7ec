package runner

import (
	"context"

	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/models"
)

// TrialVariable is the environment variable by which a study marks a run as a trial: one that serves only to rank a
// candidate. It holds the metric that does so.
const TrialVariable = "HARMONIUM_STUDY_TRIAL"

// scoreTrial stands for all that follows training. It writes no features, and leaves the test rows alone.
func (r *run) scoreTrial(ctx context.Context, fitted models.Model, metric string) error {
	r.data.Test = nil
	if err := r.timed("encode", func() error { return r.encode(ctx, fitted) }); err != nil {
		return err
	}
	return r.timed("evaluate", func() error {
		findings, err := eval.Trial(ctx, r.file.Evaluate, metric, *r.evaluatorsInput(fitted))
		r.add(findings)
		return err
	})
}

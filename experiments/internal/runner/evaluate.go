package runner

import (
	"context"

	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
)

// checkEvaluators refuses, before any training, what could not be evaluated after it. model is nil before there is one.
func (r *run) checkEvaluators(ctx context.Context, model models.Model) error {
	return fault.At("evaluate", eval.Check(ctx, r.file.Evaluate, r.evaluatorsInput(model)))
}

func (r *run) evaluate(ctx context.Context, model models.Model) error {
	in := r.evaluatorsInput(model)
	specs, note := eval.WithSharing(r.file.Evaluate, in, r.findings.Structure)
	r.add(&models.Findings{Summary: note})
	outcome, err := eval.Run(ctx, specs, in)
	r.add(outcome.Findings)
	r.classifiers = outcome.Classifiers
	return fault.Under("evaluate", err)
}

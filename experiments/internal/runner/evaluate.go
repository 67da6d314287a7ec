package runner

import (
	"context"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/fault"
)

// checkEvaluators refuses, before any training, what could not be evaluated after it.
func (r *run) checkEvaluators() error {
	plan := eval.Plan{Set: r.data, Model: r.file.Model.Type, Patches: r.file.Model.Patches != nil, Preprocessed: r.pipelines != nil}
	return fault.At("evaluate", eval.Check(r.file.Evaluate, plan))
}

func (r *run) evaluate(ctx context.Context, fitted model.Fitted) error {
	rows := func(s *dataset.Split) eval.Rows { return eval.Rows{Features: r.encoded[s], Split: s} }
	findings, err := eval.Run(ctx, r.file.Evaluate, &eval.Input{
		Train: rows(r.data.Train), Validation: rows(r.data.Validation), Test: rows(r.data.Test),
		Unlabeled: r.data.Unlabeled, Views: r.data.Names, Classes: r.data.Classes, Truth: r.data.Truth,
		Fitted: fitted, Stream: r.stream.Fork("evaluate"),
	})
	r.add(findings)
	return fault.Under("evaluate", err)
}

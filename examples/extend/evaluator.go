package main

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/models"
)

// activity is an evaluator: the share of the features that are above a threshold.
type activity struct {
	Above float64 `option:"above" help:"the value above which a feature counts as active"`
}

func (e *activity) Evaluate(_ context.Context, in *evaluate.Input) (*models.Findings, error) {
	features := in.Train.Features
	if in.Test.Data != nil {
		features = in.Test.Features
	}
	rows, columns := features.Dims()
	active := 0
	for i := range rows {
		active += floats.Count(func(x float64) bool { return x > e.Above }, mat.Row(nil, i, features))
	}
	share := float64(active) / float64(rows*columns)
	return &models.Findings{
		Metrics: map[string]float64{"": share}, // The empty name stands for the evaluator's own.
		Summary: []string{fmt.Sprintf("%s: %.1f%% of the features are active.", in.Name, 100*share)},
	}, nil
}

// Package models is the contract that every kind of model keeps, and the one loop that trains them all.
//
// The kinds lie in its sub-packages: harmonium, sparsecoding and linear. Each has a struct of options with a Fit method,
// and most programs need nothing else:
//
//	model, err := harmonium.SAMVH(100).Fit(ctx, dataset.Of(left, right), random.New(1))
//	features, err := model.Encode(ctx, dataset.Of(left, right))
//
// That gives the same bits as a config with the same options, views' names and seed. Fitting prints nothing and writes
// nothing. Progress, the history and checkpoints reach the caller through [WithHook].
//
// Every [Model] can encode rows and be saved. What else it can do is found by type assertion: see [Describer],
// [Predictor], [Sampler] and [Scorer]. A model serves one goroutine at a time.
//
// To add a kind, implement [Kind], [Trainer] and [Model], and register it in [Kinds]. A config can then name it.
//
// errors.Is finds [ErrInput] in any error that the caller can mend. Messages know an option by its key in a config,
// which the option tag of its field shows.
package models

import "github.com/harmonium/harmonium/internal/fault"

// ErrInput marks bad options and bad data, as against a failure such as divergence or a full disk.
// It is the same value as registry.ErrInput.
var ErrInput = fault.ErrInput

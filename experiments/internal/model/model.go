// Package model says what a trained model can do and tell. Its sub-packages hold the models.
package model

import (
	"context"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
)

// Fitted is a trained model. Further abilities are found by type assertion.
type Fitted interface {
	// Encode returns the features of preprocessed views, one row for each of theirs, and leaves the views unchanged.
	Encode(ctx context.Context, views []dataset.Block) (*dense.Matrix, error)
	// Save stores all that is needed, beside the config, to load the model again.
	Save(a *store.Archive) error
}

// Describer is a model that can say what it learned.
type Describer interface {
	Describe() (*Findings, error)
}

// Auditor is a model whose Encode solves a problem for each row, and so can fall short.
type Auditor interface {
	// Audit tells how well the rows encoded so far were solved.
	Audit() *Findings
}

// Predictor is a model that fills in one view from the others. All values are preprocessed ones.
type Predictor interface {
	// Predict returns the expected value of views[target], whose own contents it ignores. Views not given are all NaN.
	Predict(ctx context.Context, views []dataset.Block, target int) (*dense.Matrix, error)
}

// Sampler is a model that can be drawn from.
type Sampler interface {
	// Sample returns rows draws of each view, each from its own chain after the given number of steps.
	Sample(ctx context.Context, rows, steps int, seed uint64) ([]*dense.Matrix, error)
}

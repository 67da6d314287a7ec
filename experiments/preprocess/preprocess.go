// Package preprocess lets a program add its own preprocessing steps, which a config then names in a preprocess list.
//
// Register one before calling cli.Main or experiments.Run. Its options are its struct's tagged fields, as package
// registry describes. They are saved with a model as JSON, and so is whatever the step has learned.
package preprocess

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/experiments/internal/features"
)

// Step turns the rows of one view into others. NaN marks a missing cell.
type Step interface {
	// Apply returns a row for each of rows, which it must not change. A row's result must not depend on the other rows,
	// since they are another company at each call. learned is what Learn returned, or empty if the step is no Learner.
	Apply(ctx context.Context, rows mat.Matrix, learned map[string]mat.Matrix) (mat.Matrix, error)
}

// Learner is a Step that is fitted on the rows that the model learns from, and on no others.
type Learner interface {
	Learn(ctx context.Context, rows mat.Matrix) (learned map[string]mat.Matrix, err error)
}

// Inverter is a Step that can be undone, so that predictions and samples come out in the input's units.
type Inverter interface {
	Invert(rows mat.Matrix, learned map[string]mat.Matrix) mat.Matrix
}

// Steps adds to what a preprocess list can name.
var Steps Table

// Table is the type of Steps.
type Table struct{}

// Register adds a step. create returns a pointer to a new struct with its default options at each call.
// Register panics if the name is taken.
func (Table) Register(name, summary string, create func() Step) {
	features.Steps.Register(name, summary, func() features.Step {
		step := create()
		outside := features.Outside{Options: step, Apply: step.Apply}
		if inverter, ok := step.(Inverter); ok {
			outside.Invert = inverter.Invert
		}
		if learner, ok := step.(Learner); ok {
			return &features.OutsideLearner{Outside: outside, Learn: learner.Learn}
		}
		return &outside
	})
}

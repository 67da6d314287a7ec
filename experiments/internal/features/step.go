// Package features preprocesses views: it fits a chain of steps on the learning rows, applies it to every split,
// saves it with the model, and undoes it for display.
//
// A missing cell is NaN. Fitting passes over it, and it stays missing. No result depends on the number of threads.
// The sub-packages hold the arithmetic of the larger steps.
package features

import (
	"context"
	"fmt"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/registry"
)

// Steps holds what a preprocess list can name.
var Steps = registry.New[Step]("preprocessing step")

// Chain is a preprocess list.
type Chain = []registry.Choice[Step]

// Step is a struct of options that turns a block into another. What it learns is kept apart, in a state.
type Step interface {
	// apply changes in only through job.writable.
	apply(j *job, in splits.Block, s state) (splits.Block, error)
}

// fitter is a Step that learns from the rows.
type fitter interface {
	fit(j *job, learning splits.Block) (state, error)
}

// inverter is a Step that can be undone.
type inverter interface {
	// invert may overwrite m, and returns nil if there is no inverse after all.
	// With directions, the rows are differences between points, so no offset applies to them.
	invert(m *dense.Matrix, s state, directions bool) *dense.Matrix
}

// state is what a step has learned: float64 matrices, by name.
type state = map[string]*dense.Matrix

// Env is what preprocessing gets from the run.
type Env struct {
	Precision dense.Precision
	InPlace   bool         // the input's memory may be overwritten, which spares a copy
	Cache     string       // a folder for the results of costly steps; "" keeps none
	AnySize   bool         // pictures need not come out as large as the training rows
	Warn      func(string) // may be nil
}

// job is one block's passage through a pipeline.
type job struct {
	Env
	ctx       context.Context
	view      string  // its name, for warnings; "" for new rows
	step      string  // the name of the step that is running
	channels  int     // of the training images at this step, which grey ones are spread over
	meanWidth float64 // of all the views, when a balance step is fitted
}

func (j *job) warnf(format string, args ...any) {
	if j.Warn == nil {
		return
	}
	line := fmt.Sprintf(format, args...)
	if j.view != "" {
		line = "view " + j.view + ": " + line
	}
	j.Warn(line)
}

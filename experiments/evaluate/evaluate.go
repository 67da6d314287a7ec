// Package evaluate lets a program add its own evaluators, which a config then names under evaluate.
//
// Register one before calling cli.Main or experiments.Run:
//
//	evaluate.Evaluators.Register("spread", "the features' mean variance", func() evaluate.Evaluator { return &spread{} })
//
// Its options are its struct's tagged fields, as package registry describes. It gets the keys name and features for free.
package evaluate

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// Evaluators holds the types that evaluate can name.
var Evaluators = registry.New[Evaluator]("evaluator")

// Evaluator scores a model, and changes nothing in its input but the stream.
type Evaluator interface {
	// Evaluate names its metrics, tables and arrays relative to in.Name: "" becomes that name, and "10" becomes NAME.10.
	// If the run has validation rows, it is called again with them in place of the test rows, and those metrics have
	// "validation." before their names.
	Evaluate(ctx context.Context, in *Input) (*models.Findings, error)
}

// Checker is an Evaluator that can tell before training that it would fail.
type Checker interface {
	// Check is given the untrained model, to ask what it can do, and no features.
	Check(ctx context.Context, in *Input) error
}

// Input is what an evaluator may look at. All its rows are preprocessed.
type Input struct {
	Train, Test, Validation Rows
	Unlabeled               *dataset.Data // may be nil
	Truth                   *Truth        // nil unless a generator made the data
	Model                   models.Model

	// Stream depends on the seed alone, so every evaluator and every variant of a study makes the same draws.
	Stream *random.Stream
	// Name is the evaluator's in the config.
	Name string
}

// Rows is one split of the data. Its Data is nil if the run has no such split. Some labels may be dataset.NoLabel.
type Rows struct {
	*dataset.Data
	Features mat.Matrix
	Factors  mat.Matrix // the true values of a generator's factors; may be nil

	// Clean is the same rows without the damage of data.hide, or from a view's clean source. It is nil unless the run has
	// the evaluator psnr.
	Clean *dataset.Data
}

// Truth describes the factors behind generated data.
type Truth struct {
	Factors []string // the name of each column of Rows.Factors
	Edges   [][]bool // Edges[factor][view]: whether that factor enters that view
}

package models

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
)

// Model is a trained model. Embedding the *Info of its Job gives a type About and Accepts.
type Model interface {
	About() *Info
	// Accepts returns the error that Encode would find in the data, so that it can be known before any long work.
	Accepts(data *dataset.Data) error
	// Encode returns a row of features for each row of the data. mat.DenseCopyOf makes a *mat.Dense of them.
	Encode(ctx context.Context, data *dataset.Data) (mat.Matrix, error)
	// Store puts into an archive all that Kind.Load needs beside the options. To write a file, call Save.
	Store(a *Archive) error
}

// Describer is a model that can say what it has learned, for a report.
type Describer interface {
	Describe() (*Findings, error)
}

// Predictor is a model that fills in one view from the others.
type Predictor interface {
	// Predict returns the expected value of the named view. The data need not have that view, and any values that they
	// have for it are ignored.
	Predict(ctx context.Context, data *dataset.Data, view string) (mat.Matrix, error)
}

// Sampler is a model that can be drawn from.
type Sampler interface {
	// Sample returns new rows, each the end of a chain of its own that took the given number of steps.
	Sample(ctx context.Context, rows, steps int, stream *random.Stream) (*dataset.Data, error)
}

// Generator is a Sampler whose rows may depend on given views, or on the rows before them.
type Generator interface {
	// Generate returns the data with each row drawn whose other views are left out or missing, in the order of its sequence.
	// Any other row is kept as it is, and so may lead into a sequence.
	Generate(ctx context.Context, data *dataset.Data, steps int, stream *random.Stream) (*dataset.Data, error)
}

// Scorer is a model that has a likelihood.
type Scorer interface {
	// LogLikelihood scores each row. how may be nil for the defaults. If the data have no rows, it does no long work,
	// but still refuses a model that has no likelihood.
	LogLikelihood(ctx context.Context, data *dataset.Data, how *Estimation, stream *random.Stream) (*Likelihood, error)
}

// LossScorer is a model that was trained to minimise a loss of each row.
type LossScorer interface {
	// Loss returns each row's loss, without penalties. Any noise in it is drawn from stream.
	Loss(ctx context.Context, data *dataset.Data, stream *random.Stream) ([]float64, error)
}

// Estimation says how a Scorer finds its normalising constant Z: exactly, or by annealed importance sampling (AIS).
type Estimation struct {
	Method string  `option:"method" help:"how log Z is found; auto is exact wherever that is possible" choices:"auto,exact,ais"`
	Chains int     `option:"chains" help:"of AIS; where each row has a sum of its own, the most for one" min:"2" max:"100000"`
	Steps  int     `option:"steps" help:"temperatures of AIS; where each row has a sum of its own, the most that within may call for" min:"1" max:"100000000"`
	Within float64 `option:"within" help:"AIS adds rounds of chains until its interval reaches no further than this, in nats" min:"0"`
	Rounds int     `option:"rounds" help:"the most rounds of AIS" min:"1" max:"10000"`

	Reverse bool `option:"reverse" help:"also run AIS backwards from some of the rows, for a second estimate that should agree with the first"`

	// Training is the rows that the model learned from, whose means and spreads AIS then starts from. Without them it
	// starts from the means that the model keeps.
	Training *dataset.Data
	// Earlier is the same model's result on other rows. If it is set, its log Z is used again.
	Earlier *Likelihood
}

// SetDefaults gives every option its default.
func (e *Estimation) SetDefaults() {
	*e = Estimation{Method: "auto", Chains: 100, Steps: 20000, Within: 0.1, Rounds: 10}
}

// Likelihood is how probable a model finds some rows, in nats.
type Likelihood struct {
	Rows      []float64 // log p of each row's observed cells; NaN if it has too many missing ones to sum over
	Skipped   int       // the number of those
	Mean      float64   // over the other rows
	Error     float64   // the standard error of Mean over the rows
	Low, High float64   // the 95% interval of Mean that comes of estimating log Z
	Reverse   float64   // Mean by reverse AIS: Mean itself if log Z is exact, and NaN if it was not asked for or no row is whole

	LogPartition    float64 // with given views, the mean of the rows' own
	Exact           bool    // whether log Z is, and any sum over latent blocks
	EffectiveChains float64 // if not, what the chains of AIS are worth in independent draws
	Method          string  // how log Z was found, in words

	Warnings []string
}

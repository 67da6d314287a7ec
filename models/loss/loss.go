// Package loss holds the model that minimises any differentiable loss, written as a formula: an autoencoder, a
// regression, a small network. It has no sampler and no likelihood, and is trained by the same compiled step as a harmonium.
package loss

import (
	"context"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

const kindName = "loss"

func init() {
	models.Kinds.Register(kindName, "any differentiable loss, written as a formula; no sampler and no likelihood", func() models.Kind { return New("", "") })
}

// Options describes a model and its training. Start from New, which sets every default.
// Each field's tags give its key in a config, its meaning and its bounds.
type Options struct {
	Precision string `option:"precision" section:"." help:"the type of data and parameters" choices:"float32,float64"`

	Hidden      int                     `option:"hidden" help:"the size that shapes and formulas call hidden" min:"1" max:"1000000"`
	Parameters  []layers.Declaration    `option:"parameters" help:"the matrices that the loss is minimised in"`
	Define      []objectives.Definition `option:"define" help:"named sub-expressions, which the penalties and the features can read too"`
	Loss        string                  `option:"loss" help:"one value a row, in the views' names and the parameters"`
	Features    string                  `option:"features" help:"a formula with a row for each sample, and no noise; by default the loss, with any noise at its mean"`
	LabelView   string                  `option:"label_view" help:"lets the loss read the labels, as a one-hot view of this name"`
	InitFrom    string                  `option:"init_from,path" help:"an .npz file or a run's folder with starting values, named as in model.npz"`
	Penalties   []objectives.Term       `option:"penalties" help:"added to the loss; they replace the model's own, so [] means none"`
	Constraints []optim.Constraint      `option:"constraints" help:"projections of the parameters, at the start and after each step"`

	Epochs    *int                             `option:"epochs" section:"train" help:"passes over the data; 0 keeps the starting values; by default chosen from the data's size" min:"0" max:"1000000000"`
	Batch     int                              `option:"batch" section:"train" help:"rows in a step" min:"1"`
	Engine    string                           `option:"engine" section:"train" help:"what runs the graph: our executor, or Gorgonia's TapeMachine" choices:"fast,tape"`
	Optimizer registry.Choice[optim.Optimizer] `option:"optimizer" section:"train" help:"how the parameters follow it"`
	Average   float64                          `option:"average" section:"train" help:"the model is the mean of the parameters over about this share of the steps so far, which removes the noise of the last ones; 0 takes the last" min:"0" max:"1"`
	Shuffle   bool                             `option:"shuffle" section:"train" help:"take the rows in a new order in each epoch"`
}

const defaultHidden, defaultBatch = 100, 100

// New returns the options of the model that minimises the mean of loss over the rows, and encodes them by features.
// Both are formulas in the views' names and the parameters.
func New(loss, features string, parameters ...layers.Declaration) *Options {
	return &Options{
		Precision: "float32", Hidden: defaultHidden, Parameters: parameters, Loss: loss, Features: features,
		Batch: defaultBatch, Engine: "fast", Optimizer: optim.Optimizers.Default("adam"), Shuffle: true,
	}
}

// Fit is models.Fit for these options.
func (o *Options) Fit(ctx context.Context, data *dataset.Data, stream *random.Stream, options ...models.Option) (*Model, error) {
	fitted, err := models.Fit(ctx, registry.Choice[models.Kind]{Name: kindName, Part: o}, data, stream, options...)
	m, _ := fitted.(*Model)
	return m, err
}

func (o *Options) precision() dense.Precision { return dense.PrecisionNamed(o.Precision) }

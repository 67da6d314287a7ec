// Package config defines an experiment's settings, and reads them strictly from YAML.
//
// The structs here and those of the registered parts are the one definition of the keys: the validator, the JSON Schema
// and the reference page all come from their tags, which package registry describes. The kind of model owns the keys
// under model, most of those under train, precision, and some of each view's. A key that only other kinds have is
// accepted, so that a study can vary model.type, but it draws a warning and is left out of the completed config.
package config

import (
	"time"

	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/models"
	_ "github.com/harmonium/harmonium/models/harmonium"    // efh, dwh, mvh, sa-mvh, energy
	_ "github.com/harmonium/harmonium/models/linear"       // raw, pca, cca, sparse-filtering
	_ "github.com/harmonium/harmonium/models/loss"         // loss
	_ "github.com/harmonium/harmonium/models/sparsecoding" // sparse-coding
	_ "github.com/harmonium/harmonium/models/stack"        // stack
	"github.com/harmonium/harmonium/registry"
)

// Config is one experiment, or a study of many.
type Config struct {
	Seed     int64                        `option:"seed" help:"fixes the split, the starting values and every draw" min:"0"`
	Extends  []string                     `option:"extends" help:"configs that this one builds on; its own keys, and those of later ones, win"`
	Data     Data                         `option:"data,section" help:"the views, their labels and how they are split"`
	Model    registry.Choice[models.Kind] `option:"model,section,spread" help:"what is learned"`
	Train    Train                        `option:"train,section" help:"how it is learned"`
	Evaluate []eval.Spec                  `option:"evaluate" help:"how the features are scored"`
	Output   Output                       `option:"output" help:"what is written beside the usual files"`
	Study    `option:",inline"`
}

// Train holds the keys of train that do not depend on the kind of model.
type Train struct {
	Checkpoint time.Duration   `option:"checkpoint" help:"the time between checkpoints; 0 saves one only on interruption"`
	Monitor    *models.Monitor `option:"monitor" help:"score validation rows as training goes, stop when that no longer improves, and keep the best parameters; without such rows, some are set aside"`
}

// Output is the output section.
type Output struct {
	CSV    bool `option:"csv" help:"also write the features as features_train.csv and so on"`
	Report bool `option:"report" help:"write report.html and figures/"`

	Classifiers bool `option:"classifiers" help:"keep the evaluators' classifiers in classifiers.npz, for harmonium classify"`
	Reconstruct bool `option:"reconstruct" help:"write the training rows as the model rebuilds them to reconstructed/, as arrays and PNG files"`
}

const (
	defaultModel      = "sa-mvh"
	defaultCheckpoint = 30 * time.Second
)

// defaults returns the config that a file is laid over.
func defaults() *Config {
	return &Config{Seed: 1, Model: models.Kinds.Default(defaultModel), Train: Train{Checkpoint: defaultCheckpoint}, Output: Output{Report: true, Classifiers: true}}
}

func (c *Config) root() options.Field { return options.Root(c) }

// Marshal writes every setting that the model uses as YAML, which Parse reads back to the same config.
func Marshal(c *Config) []byte { return c.root().Encode() }

// Elements returns the precision of data and parameters. It is float64 for a kind of model that has no such option.
func (c *Config) Elements() dense.Precision {
	if f, ok := c.root().Options().Find("precision"); ok && !f.Ignored {
		return dense.PrecisionNamed(f.Value.String())
	}
	return dense.Float64
}

// SuggestUnit names the family of a view's units, if the model has such an option and the config leaves it open.
func (c *Config) SuggestUnit(view int, family string) error {
	data, _ := c.root().Options().Find("data")
	views, _ := data.Options().Find("views")
	unit, ok := views.With(views.Value.Index(view)).Options().Find("unit")
	if !ok || unit.Ignored || !unit.Unset() || family == "" || !unit.Options().Choice.Valid() {
		return nil
	}
	return unit.Options().Choice.Pick(family)
}

func (c *Config) validate() error {
	if len(c.Variants)+len(c.Sweep) > 0 {
		return nil // Each run is checked whole, and may be given its data by its variant.
	}
	return fault.At("data", c.Data.validate())
}

// Package config defines an experiment's settings, and reads them strictly from YAML.
//
// The structs here are the one definition of the keys: the validator, the JSON Schema and the reference
// page all come from their tags, which package registry describes. One more tag is known here: for,
// the model types that use a key. Under any other type the key is accepted, so that a study can vary
// model.type, but it draws a warning and is left out of the completed config.
package config

import (
	"time"

	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// Config is one experiment, or a study of many.
type Config struct {
	Seed      int64       `option:"seed" help:"fixes the split, the starting values and every draw" min:"0"`
	Precision string      `option:"precision" help:"the type of data and parameters; float64 by default for sparse coding and the baselines" choices:"float32,float64"`
	Data      Data        `option:"data" help:"the views, their labels and how they are split"`
	Model     Model       `option:"model" help:"what is learned"`
	Train     Train       `option:"train" help:"how it is learned"`
	Evaluate  []eval.Spec `option:"evaluate" help:"how the features are scored"`
	Output    Output      `option:"output" help:"what is written beside the usual files"`
	Study     `option:",inline"`
}

// Model is the model section.
type Model struct {
	Type     string `option:"type" help:"the kind of model" choices:"efh,dwh,mvh,sa-mvh,energy,sparse-coding,pca,cca,sparse-filtering,raw"`
	Hidden   *int   `option:"hidden" help:"units, atoms or components; by default 100, or as many as the data allow" min:"0" max:"1000000" for:"efh,dwh,mvh,sa-mvh,energy,sparse-coding,pca,cca,sparse-filtering"`
	InitFrom string `option:"init_from,path" help:"an .npz file or a run's folder with starting values, named as in model.npz" for:"efh,dwh,mvh,sa-mvh,energy,sparse-coding,sparse-filtering"`

	Penalised      `option:",inline" for:"efh,dwh,mvh,sa-mvh,energy,sparse-coding"`
	HarmoniumModel `option:",inline" for:"efh,dwh,mvh,sa-mvh,energy"`
	SparseModel    `option:",inline" for:"sparse-coding"`
	Patched        `option:",inline" for:"sparse-coding,pca,sparse-filtering"`
	BaselineModel  `option:",inline"`
}

// HiddenOr returns model.hidden, first setting it to fallback if the config left it out.
func (m *Model) HiddenOr(fallback int) int { return Settle(&m.Hidden, fallback) }

// Train is the train section.
type Train struct {
	Epochs     *int          `option:"epochs" help:"passes over the data; 0 keeps the starting values; by default chosen from the data's size" min:"0" max:"1000000000" for:"efh,dwh,mvh,sa-mvh,energy,sparse-coding,sparse-filtering"`
	Batch      *int          `option:"batch" help:"rows in a step" min:"1" for:"efh,dwh,mvh,sa-mvh,energy,sparse-coding"`
	Checkpoint time.Duration `option:"checkpoint" help:"the time between checkpoints; 0 saves one only on interruption"`
	Engine     string        `option:"engine" help:"what runs the graph: our executor, or Gorgonia's TapeMachine" choices:"fast,tape" for:"efh,dwh,mvh,sa-mvh,energy,sparse-coding,sparse-filtering"`

	HarmoniumTrain `option:",inline" for:"efh,dwh,mvh,sa-mvh,energy"`
	SparseTrain    `option:",inline" for:"sparse-coding"`
}

// Output is the output section.
type Output struct {
	CSV    bool `option:"csv" help:"also write the features as features_train.csv and so on"`
	Report bool `option:"report" help:"write report.html and figures/"`
}

// Settle returns the value of an option, first setting it to fallback if the config left it out.
func Settle[T any](option **T, fallback T) T {
	if *option == nil {
		*option = &fallback
	}
	return **option
}

// Defaults returns the config that a file of the given model.type is laid over.
func Defaults(modelType string) *Config {
	c := &Config{
		Seed:      1,
		Precision: "float32",
		Model:     Model{Type: modelType},
		Train:     Train{Checkpoint: 30 * time.Second, Engine: "fast"},
		Output:    Output{Report: true},
	}
	switch modelType {
	case "efh", "dwh", "mvh", "sa-mvh", "energy":
		harmoniumDefaults(c)
	case "sparse-coding":
		sparseDefaults(c)
	default:
		baselineDefaults(c)
	}
	return c
}

// Elements returns the precision of data and parameters.
func (c *Config) Elements() dense.Precision {
	if c.Precision == "float64" {
		return dense.Float64
	}
	return dense.Float32
}

func (c *Config) validate() error {
	if len(c.Variants)+len(c.Sweep) > 0 {
		return nil // Each run is checked whole, and may be given its data by its variant.
	}
	if err := c.Data.validate(); err != nil {
		return fault.At("data", err)
	}
	return nil
}

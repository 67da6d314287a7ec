package config

import (
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/registry"
	"github.com/harmonium/harmonium/samplers"
)

// Penalised holds the keys of model that harmoniums and sparse coding share.
type Penalised struct {
	Penalties []objectives.Term `option:"penalties" help:"added to the loss; they replace the model's own, so [] means none"`
}

// HarmoniumModel holds the keys of model that only harmoniums use.
type HarmoniumModel struct {
	HiddenUnit registry.Choice[layers.Family] `option:"hidden_unit" help:"the family of the hidden units"`
	Center     bool                           `option:"center" help:"train with views less their means, and hidden units less theirs at rest; on for the presets, off for an energy"`
	Features   string                         `option:"features" help:"means or pre-activations of the hidden units, or a formula with a row for each sample"`
	SharedOnly bool                           `option:"shared_only" help:"keep only the features of units that are connected to two or more views"`
	LabelView  string                         `option:"label_view" help:"adds the training labels as a categorical view of this name, which is never given when encoding or predicting"`
	Missing    Missing                        `option:"missing" help:"how missing cells and views are inferred"`

	Biases      string  `option:"biases" help:"where the views' biases start" choices:"data,zeros" for:"efh,dwh,mvh,sa-mvh"`
	StartSD     float64 `option:"start_sd" help:"the standard deviation of the weights' and switches' starting values" min:"1e-12" max:"1000" for:"efh,dwh,mvh,sa-mvh"`
	Specific    float64 `option:"specific" help:"the share of the hidden units that each view has to itself" min:"0" max:"1" for:"mvh"`
	SwitchStart float64 `option:"switch_start" help:"where the switches s start" for:"sa-mvh"`

	Parameters []layers.Declaration    `option:"parameters" help:"the matrices that the energy learns" for:"energy"`
	Define     []objectives.Definition `option:"define" help:"named sub-expressions" for:"energy"`
	Energy     string                  `option:"energy" help:"one value a row, in the views' names, h and the parameters" for:"energy"`
}

// Missing is model.missing.
type Missing struct {
	Method   string `option:"method,shorthand" help:"gibbs averages over draws, and is right in the limit; mean-field has no noise, and is an approximation" choices:"gibbs,mean-field"`
	Sweeps   int    `option:"sweeps" help:"when encoding or predicting" min:"1" max:"10000000"`
	Training int    `option:"training" help:"sweeps in each step of training" min:"1" max:"100"`
}

// HarmoniumTrain holds the keys of train that only harmoniums use.
type HarmoniumTrain struct {
	Solver      registry.Choice[optim.Solver]    `option:"solver" help:"where the gradient comes from"`
	Optimizer   registry.Choice[optim.Optimizer] `option:"optimizer" help:"how the parameters follow it"`
	Shuffle     bool                             `option:"shuffle" help:"take the rows in a new order in each epoch"`
	Convergence Convergence                      `option:"convergence" help:"when to stop early"`
}

// Convergence is train.convergence.
type Convergence struct {
	Tolerance float64 `option:"tolerance" help:"stop once the history's first figure varies by less than this share of itself; 0 never stops" min:"0"`
	Patience  int     `option:"patience" help:"the epochs over which it must do so" min:"1"`
}

// HarmoniumView holds the keys of a view that only harmoniums use.
type HarmoniumView struct {
	Unit    registry.Choice[layers.Family]    `option:"unit" help:"the family of the view's units; by default bernoulli if all values lie from 0 to 1, and otherwise gaussian"`
	Sampler registry.Choice[samplers.Sampler] `option:"sampler" help:"what draws the view; by default gibbs wherever that is exact"`
}

func harmoniumDefaults(c *Config) {
	c.Model.HarmoniumModel = HarmoniumModel{
		HiddenUnit:  layers.Families.Default("bernoulli"),
		Center:      c.Model.Type != "energy",
		Features:    "means",
		Missing:     Missing{Method: "gibbs", Sweeps: 100, Training: 3},
		Biases:      "data",
		StartSD:     0.01,
		Specific:    0.1,
		SwitchStart: -2,
	}
	c.Train.HarmoniumTrain = HarmoniumTrain{
		Solver:      optim.Solvers.Default("cd"),
		Optimizer:   optim.Optimizers.Default("momentum"),
		Shuffle:     true,
		Convergence: Convergence{Patience: 5},
	}
	if c.Model.Type == "sa-mvh" {
		// Eq. 24 of the paper. It holds each switch at its sign, so it waits until the switches have moved.
		c.Model.Penalties = []objectives.Term{{Penalty: objectives.Penalties.Default("l1-l2"), Of: objectives.SwitchName, Weight: -0.01, Start: 0.5}}
	}
}

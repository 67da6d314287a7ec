// Extend is the harmonium command with parts of its own: a penalty, a unit family, a solver, a function for formulas,
// a kind of model, an evaluator and a preprocessing step.
//
//	go run ./examples/extend list
//	go run ./examples/extend run -config examples/extend/config.yaml
//	go run ./examples/extend run -config examples/extend/k-means.yaml
package main

import (
	"github.com/harmonium/harmonium/experiments/cli"
	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/experiments/preprocess"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

func init() {
	objectives.Penalties.Register("pseudo-huber", "a square near 0, and a line far from it",
		func() objectives.Penalty { return &pseudoHuber{Delta: 1} })
	layers.Families.Register("continuous-bernoulli", "any number from 0 to 1, with a density proportional to exp(ηx)",
		func() layers.Family { return &continuousBernoulli{} })
	optim.Solvers.Register("restarting", "persistent chains, some of which go back to the data in each step",
		func() optim.Solver { return &restarting{Share: 0.05} })
	formula.Functions.Register("swish", "x times its sigmoid", func() formula.Function { return swish{} })
	models.Kinds.Register("k-means", "centroids of the first view, by mini-batches",
		func() models.Kind { return &kMeans{Hidden: 100, Epochs: 10, Batch: 100} })
	evaluate.Evaluators.Register("activity", "the share of the features that are active", func() evaluate.Evaluator { return &activity{} })
	preprocess.Steps.Register("median-center", "subtract each column's median", func() preprocess.Step { return &medianCenter{} })
}

func main() { cli.Main() }

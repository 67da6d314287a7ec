// Extend is the harmonium command with three parts of its own: a penalty, a unit family and a solver.
//
//	go run ./examples/extend list
//	go run ./examples/extend run -config examples/extend/config.yaml
package main

import (
	"github.com/harmonium/harmonium/experiments/cli"
	"github.com/harmonium/harmonium/layers"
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
}

func main() { cli.Main() }

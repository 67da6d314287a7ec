package optim

import (
	"cmp"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/objectives"
)

func init() {
	Solvers.Register("tempering", "parallel tempering: persistent chains that exchange states with hotter ones",
		func() Solver { return &Tempering{Temperatures: 10, K: 1} })
}

// Tempering is persistent contrastive divergence with parallel tempering (Desjardins et al., 2010). Hot chains
// cross between modes that a cold one would not leave, so the modes get their right weights. A step costs about
// Temperatures times CD's. If the reported share of exchanges is low, add temperatures.
type Tempering struct {
	Temperatures int `option:"temperatures" help:"evenly spaced in 1/T, from the model to its biases alone" min:"2" max:"200"`
	Chains       int `option:"chains" help:"at each temperature; 0 means the rows in a batch" min:"0" max:"100000"`
	K            int `option:"k" help:"rounds of a sweep and exchanges in each step" min:"1" max:"100"`
}

// Loss implements Solver.
func (t *Tempering) Loss(s *Step, data objectives.State) (*gorgonia.Node, error) {
	if t.K < 1 {
		return nil, fault.Atf("k", "tempering needs at least one round")
	}
	var chains objectives.State
	for range t.K {
		chains = s.Temper("ladder", cmp.Or(t.Chains, s.Batch), t.Temperatures)
	}
	return s.Mean(s.Sub(s.Field.ExpectedEnergy(data), s.Mean(s.Field.ExpectedEnergy(chains), graph.All)), graph.All), nil
}

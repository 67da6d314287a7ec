package main

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

// restarting lies between contrastive divergence, where Share is 1, and its persistent form, where it is 0.
// It keeps its chains by RecallState and RememberState, so checkpoints hold them.
type restarting struct {
	Share float64 `option:"share" help:"the chance that a chain goes back to the data in a step" min:"0" max:"1"`
}

func (r *restarting) Loss(s *optim.Step, data objectives.State) (*gorgonia.Node, error) {
	chains := s.RecallState("chains", s.Batch, data)
	if data.Rows() == s.Batch { // An epoch's last batch may be short.
		restart := s.Less(s.Uniform(s.Input("chains.shape", s.Batch, 1)), s.Scalar(r.Share))
		for k, view := range s.Field.Model().Views() {
			chains = chains.With(k, view.Statistics(s.Builder, s.Where(restart, data[k][0], chains[k][0])))
		}
	}
	chains = s.Sweep(chains)
	s.RememberState("chains", chains)
	positive, negative := s.Field.ExpectedEnergy(data), s.Field.ExpectedEnergy(chains)
	return s.Sub(s.Mean(positive, graph.All), s.Mean(negative, graph.All)), nil
}

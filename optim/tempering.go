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
	Temperatures int `option:"temperatures" help:"evenly spaced in 1/T, from the model to independent units like the data" min:"2" max:"200"`
	Chains       int `option:"chains" help:"at each temperature; 0 means the rows in a batch" min:"0" max:"100000"`
	K            int `option:"k" help:"rounds of a sweep and exchanges in each step" min:"1" max:"100"`
}

// Loss implements Solver.
func (t *Tempering) Loss(s *Step, data objectives.State) (*gorgonia.Node, error) {
	if t.K < 1 {
		return nil, fault.Atf("k", "tempering needs at least one round")
	}
	s.needOneDistribution()
	around := runningMeans(s, data)
	round := func() objectives.State { return s.Temper("ladder", cmp.Or(t.Chains, s.Batch), t.Temperatures, around) }
	s.Repeat(t.K-1, nil, func([]*gorgonia.Node) []*gorgonia.Node {
		round() // The circuit remembers the ladder.
		return nil
	})
	chains := round()
	return s.Mean(s.Sub(s.Field.ExpectedEnergy(data), s.Mean(s.Field.ExpectedEnergy(chains), graph.All)), graph.All), nil
}

// runningMeans returns, as one row, the mean of each block under the last few dozen batches.
func runningMeans(s *Step, data objectives.State) objectives.State {
	const memory = 0.97
	e := s.Field.Model()
	if h := e.Hidden(); h >= 0 {
		data = data.With(h, s.Field.Mean(data, h))
	}
	weight := s.Add(s.Scale(s.Recall("ladder.weight", 1, 1, 0), memory), s.Scalar(1))
	s.Remember("ladder.weight", weight)
	var means []*gorgonia.Node
	for k, block := range e.Blocks() {
		name := "ladder.sum." + block.Name
		sum := s.Add(s.Scale(s.Recall(name, 1, block.Size, 0), memory), s.Mean(data[k][0], 0))
		s.Remember(name, sum)
		means = append(means, s.Stop(s.Div(sum, weight)))
	}
	return s.Field.Observe(means...)
}

package optim

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/objectives"
)

func init() {
	Solvers.Register("score-matching", "denoising score matching, for continuous views: no sampler is needed",
		func() Solver { return &ScoreMatching{Noise: 0.1} })
}

// ScoreMatching minimises objectives.Field.DenoisingScore, which it reports as "score". Each row is blurred both by
// ε and by −ε, which cancels the part of the gradient's variance that grows as 1/σ². It sees only the density's
// slope near the data, so it cannot weigh modes that lie far apart.
type ScoreMatching struct {
	Noise float64 `option:"noise" help:"the standard deviation of the noise; the model learns the data blurred by it" above:"0"`
}

// Loss implements Solver.
func (m *ScoreMatching) Loss(s *Step, data objectives.State) (*gorgonia.Node, error) {
	var noise, opposite []*gorgonia.Node
	for k := range s.Field.Model().Views() {
		noise = append(noise, s.Normal(data[k][0]))
		opposite = append(opposite, s.Neg(noise[k]))
	}
	both := s.Add(s.Field.DenoisingScore(data, noise, m.Noise), s.Field.DenoisingScore(data, opposite, m.Noise))
	loss := s.Scale(s.Mean(both, graph.All), 0.5)
	s.Report("score", loss)
	return loss, nil
}

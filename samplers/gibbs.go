package samplers

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/objectives"
)

func init() {
	Samplers.Register("gibbs", "an exact draw, for a block in which the energy is affine", func() Sampler { return &Gibbs{} })
}

// Gibbs draws a block from its family, at the natural parameter −∂E/∂t.
type Gibbs struct{}

// Accepts implements Sampler.
func (*Gibbs) Accepts(e *objectives.Energy, k int) error { return e.Conjugate(k) }

// Move implements Sampler.
func (*Gibbs) Move(c *Chain, s objectives.State, k int) *gorgonia.Node {
	return c.Field.Family(s, k).Sample(c.Circuit, c.Field.Natural(s, k))
}

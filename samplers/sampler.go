package samplers

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/registry"
)

// Samplers holds the samplers that a view's sampler can name.
var Samplers = registry.New[Sampler]("sampler")

// Sampler moves one block of an energy.
type Sampler interface {
	// Accepts returns nil if the sampler is right for block k, and otherwise says why not.
	Accepts(e *objectives.Energy, k int) error
	// Move returns a new value for block k, such that its distribution under c.Field, given the other blocks
	// of s, is kept. What it tunes, it keeps by c.Recall and c.Remember, and changes only if c.Tune is set.
	Move(c *Chain, s objectives.State, k int) *gorgonia.Node
}

// Choose returns the sampler that suits block k: Gibbs where that is exact, and otherwise one with a Metropolis test.
func Choose(e *objectives.Energy, k int) (registry.Choice[Sampler], error) {
	for _, name := range []string{"gibbs", "langevin", "metropolis"} {
		if choice := Samplers.Default(name); choice.Part.Accepts(e, k) == nil {
			return choice, nil
		}
	}
	return registry.Choice[Sampler]{}, fault.Inputf("no sampler suits %s: only continuous, two-valued and categorical units have one for any energy. "+
		"Change the energy, or give the view a sampler of your own; %w", e.Blocks()[k].Name, e.Conjugate(k))
}

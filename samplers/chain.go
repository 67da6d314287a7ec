package samplers

import (
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
)

// Chain builds the steps of a Markov chain in a circuit, a row for each independent copy.
// No gradient passes through a state that it returns.
type Chain struct {
	*layers.Circuit
	Field *objectives.Field // may be replaced between steps, by a tempered one for instance

	// Tune lets samplers adapt their step sizes. The chain is then only close to exact, so it suits
	// training and burn-in.
	Tune bool
	// Means replaces each exact draw of a view by its mean, which is no longer a sampler of the model.
	Means bool

	samplers []Sampler
}

// NewChain returns a chain for e in c. chosen may give a sampler for each block; those that it leaves
// out or nil are picked by Choose.
func NewChain(c *layers.Circuit, e *objectives.Energy, chosen []Sampler) (*Chain, error) {
	chain := &Chain{Circuit: c, Field: e.On(c.Builder), samplers: make([]Sampler, len(e.Blocks()))}
	copy(chain.samplers, chosen)
	for k, sampler := range chain.samplers {
		if sampler != nil {
			if err := sampler.Accepts(e, k); err != nil {
				return nil, err
			}
			continue
		}
		choice, err := Choose(e, k)
		if err != nil {
			return nil, err
		}
		chain.samplers[k] = choice.Part
	}
	return chain, nil
}

// Move returns s with block k moved.
func (c *Chain) Move(s objectives.State, k int) objectives.State {
	if c.Err() != nil {
		return s
	}
	e := c.Field.Model()
	if _, exact := c.samplers[k].(*Gibbs); exact && c.Means && k != e.Hidden() {
		return c.Field.Stop(s.With(k, c.Field.Mean(s, k)))
	}
	return s.With(k, e.Blocks()[k].Statistics(c.Builder, c.Stop(c.samplers[k].Move(c, s, k))))
}

// MoveHidden returns s with the hidden block moved, if there is one.
func (c *Chain) MoveHidden(s objectives.State) objectives.State {
	if h := c.Field.Model().Hidden(); h >= 0 {
		return c.Move(s, h)
	}
	return s
}

// MoveViews returns s with each view moved in turn, given the newest values of the others. That is right
// whether or not the energy couples them, and costs nothing more if it does not.
func (c *Chain) MoveViews(s objectives.State) objectives.State {
	for k := range c.Field.Model().Views() {
		s = c.Move(s, k)
	}
	return s
}

// Sweep moves the hidden block, which s need not hold, and then the views.
func (c *Chain) Sweep(s objectives.State) objectives.State { return c.MoveViews(c.MoveHidden(s)) }

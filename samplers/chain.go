package samplers

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/registry"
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

// NewChain returns a chain for e in c. chosen may give a sampler for each block; one that it leaves out or nil
// is picked by Choose. A sampler that does not suit its block fails the circuit when that block is moved.
func NewChain(c *layers.Circuit, e *objectives.Energy, chosen []Sampler) *Chain {
	chain := &Chain{Circuit: c, Field: e.On(c.Builder), samplers: make([]Sampler, len(e.Blocks()))}
	copy(chain.samplers, chosen)
	for k, sampler := range chain.samplers {
		if err := registry.Validate(sampler); err != nil {
			c.Fail(fmt.Errorf("the sampler of %s: %w", e.Blocks()[k].Name, err))
		}
	}
	return chain
}

// Holding returns the chain, in the same circuit, of the other blocks given some of the views.
func (c *Chain) Holding(views ...int) *Chain {
	held := *c
	held.Field = c.Field.Holding(views...)
	return &held
}

// Move returns s with block k moved, unless that is given.
func (c *Chain) Move(s objectives.State, k int) objectives.State {
	e, sampler := c.Field.Model(), c.samplers[k]
	if e.Blocks()[k].Role == layers.Given {
		return s
	}
	if sampler == nil {
		choice, err := Choose(e, k)
		if sampler = choice.Part; err != nil {
			c.Fail(err)
		}
	} else if err := sampler.Accepts(e, k); err != nil {
		c.Fail(err)
	}
	if c.Err() != nil {
		return s.With(k, make(layers.Stats, e.Blocks()[k].NumStatistics()))
	}
	if _, exact := sampler.(*Gibbs); exact && c.Means && k != e.Hidden() {
		return c.Field.Stop(s.With(k, c.Field.Mean(s, k)))
	}
	return s.With(k, e.Blocks()[k].Statistics(c.Builder, c.Stop(sampler.Move(c, s, k))))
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

// Sweeps makes several sweeps. Its graph is no larger for a thousand than for four.
func (c *Chain) Sweeps(s objectives.State, sweeps int) objectives.State {
	if sweeps < 1 {
		return s
	}
	// The last stands apart, since the hidden block is not carried, and so that what follows can see that it has states.
	return c.Sweep(c.Repeated(s, sweeps-1, c.Sweep))
}

// Repeated applies step to s the given number of times, as by Circuit.Repeat. Only the views go from one turn to the
// next, so step must move the hidden block first. The result has none.
func (c *Chain) Repeated(s objectives.State, times int, step func(objectives.State) objectives.State) objectives.State {
	var moving []int
	for k, view := range c.Field.Model().Views() {
		if view.Role != layers.Given {
			moving = append(moving, k)
		}
	}
	carried := func(s objectives.State) (values []*gorgonia.Node) {
		for _, k := range moving {
			values = append(values, s[k]...)
		}
		return values
	}
	with := func(values []*gorgonia.Node) objectives.State {
		next := make(objectives.State, len(s))
		copy(next, s[:len(c.Field.Model().Views())])
		for _, k := range moving {
			next[k], values = values[:len(s[k]):len(s[k])], values[len(s[k]):]
		}
		return next
	}
	if times < 1 {
		return s
	}
	return with(c.Repeat(times, carried(s), func(values []*gorgonia.Node) []*gorgonia.Node { return carried(step(with(values))) }))
}

// RecallState returns the persistent chains that RememberState kept under name. In the first run, each block is as
// in start, if that has it with the same number of rows, and otherwise as near 0 as its support allows.
func (c *Chain) RecallState(name string, rows int, start objectives.State) objectives.State {
	fresh := c.Recall(name+".fresh", 1, 1, 1)
	c.Remember(name+".fresh", c.Scalar(0))
	var values []*gorgonia.Node
	for k, block := range c.Field.Model().Blocks() {
		support := block.Family.Support()
		x := c.Recall(name+".block."+block.Name, rows, block.Size, min(max(0, support.Min), support.Max))
		if k < len(start) && start[k] != nil && start.Rows() == rows {
			x = c.Where(fresh, c.Stop(start[k][0]), x)
		}
		values = append(values, x)
	}
	return c.Field.Observe(values...)
}

// RememberState keeps s, which has a value for every block, for RecallState in the next run.
func (c *Chain) RememberState(name string, s objectives.State) {
	for k, block := range c.Field.Model().Blocks() {
		c.Remember(name+".block."+block.Name, s[k][0])
	}
}

package samplers

import (
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
)

// Clamped infers the missing cells of a batch, which are unobserved variables, while it holds the others still.
// No gradient passes through a state that it returns.
type Clamped struct {
	chain    *Chain
	inputs   []*gorgonia.Node
	observed []*gorgonia.Node // for each view, 1 or 0 in each cell; nil for a given one
}

// Clamp reads a node for each view, in which NaN marks a missing cell. One NaN makes a whole one-hot group missing.
func (c *Chain) Clamp(views ...*gorgonia.Node) *Clamped {
	clamped := &Clamped{chain: c, inputs: views}
	for k, x := range views {
		if c.Field.Model().Blocks()[k].Role == layers.Given {
			clamped.observed = append(clamped.observed, nil)
			continue
		}
		missing := c.Where(c.Less(c.Abs(x), c.Scalar(math.Inf(1))), c.Scalar(0), c.Scalar(1))
		missing = c.eachGroup(c.Field.Model().Blocks()[k], missing)
		clamped.observed = append(clamped.observed, c.Sub(c.Scalar(1), missing))
	}
	return clamped
}

// Observed returns 1 in each cell of a view that is observed, and 0 in the others. It is nil for a given view.
func (cl *Clamped) Observed(view int) *gorgonia.Node { return cl.observed[view] }

// Freeing returns a copy of cl in which all of a view counts as missing.
func (cl *Clamped) Freeing(view int) *Clamped {
	freed, c := *cl, cl.chain
	freed.observed = slices.Clone(cl.observed)
	freed.observed[view] = c.Broadcast(c.Scalar(0), cl.inputs[view])
	return &freed
}

// eachGroup gives every unit the largest value that x has in its one-hot group.
func (c *Chain) eachGroup(block layers.Block, x *gorgonia.Node) *gorgonia.Node {
	if block.Group() == 1 {
		return x
	}
	rows, _ := graph.Shape(x)
	groups := c.Reshape(x, rows*block.Size/block.Group(), block.Group())
	return c.Reshape(c.Broadcast(c.Max(groups, 1), groups), rows, block.Size)
}

// Fill returns the state whose missing cells are taken from values: for each view, one row or a whole batch.
func (cl *Clamped) Fill(values ...*gorgonia.Node) objectives.State {
	c := cl.chain
	var filled []*gorgonia.Node
	for k, x := range values {
		if filled = append(filled, cl.inputs[k]); cl.observed[k] != nil {
			filled[k] = c.Where(cl.observed[k], cl.inputs[k], x)
		}
	}
	return c.Field.Stop(c.Field.Observe(filled...))
}

// hold returns s with the statistics t in the missing cells of view k.
func (cl *Clamped) hold(s objectives.State, k int, t layers.Stats) objectives.State {
	c := cl.chain
	held := slices.Clone(s[k])
	for i := range t {
		held[i] = c.Stop(c.Where(cl.observed[k], s[k][i], t[i]))
	}
	return s.With(k, held)
}

// MeanField sets the hidden block, and then the missing cells of each view, to their means given all the other
// means. Repeated, it settles on independent distributions that lie near the true one. A view that has no means
// in closed form is drawn as by Sweep.
func (cl *Clamped) MeanField(s objectives.State) objectives.State {
	f := cl.chain.Field
	if h := f.Model().Hidden(); h >= 0 {
		s = f.Stop(s.With(h, f.Mean(s, h)))
	}
	for k := range cl.inputs {
		if cl.observed[k] != nil && f.Model().Conjugate(k) == nil {
			s = cl.hold(s, k, f.Mean(s, k))
		} else {
			s = cl.move(s, k)
		}
	}
	return s
}

// Sweep draws the hidden block, and then the missing cells of each view. It keeps their distribution given the
// observed cells.
func (cl *Clamped) Sweep(s objectives.State) objectives.State {
	s = cl.chain.MoveHidden(s)
	for k := range cl.inputs {
		s = cl.move(s, k)
	}
	return s
}

// clampedProposals is the number of Metropolis-Hastings proposals in a sweep of a view that cannot be drawn exactly.
const clampedProposals = 3

func (cl *Clamped) move(s objectives.State, k int) objectives.State {
	c := cl.chain
	block := c.Field.Model().Blocks()[k]
	if block.Role == layers.Given {
		return s
	}
	if c.Field.Model().Conjugate(k) == nil {
		return cl.hold(s, k, block.Statistics(c.Builder, new(Gibbs).Move(c, s, k)))
	}
	// The view's own sampler would test a move of the observed cells too.
	x, propose := s[k][0], cl.langevin
	if support := block.Family.Support(); support.Discrete || !math.IsInf(support.Min, 0) || !math.IsInf(support.Max, 0) {
		if propose = cl.redraw; block.Conditional() == nil {
			c.Fail(fault.Inputf("missing cells of %s cannot be inferred, as its family has no sampler; leave those rows out", block.Name))
			return s
		}
		if support.Discrete { // A start between the values has no density to compare with.
			x = c.Where(c.Maximum(cl.observed[k], cl.isValue(block, x)), x, cl.fromBase(block, x))
		}
	}
	at := c.pointAt(s, k, x)
	for range clampedProposals {
		to, correction := propose(s, k, at)
		at, _ = c.test(at, to, correction)
	}
	return cl.hold(s, k, block.Statistics(c.Builder, at.x))
}

// isValue returns 1 where x is one of a discrete family's values.
func (cl *Clamped) isValue(block layers.Block, x *gorgonia.Node) *gorgonia.Node {
	c, values := cl.chain, block.Family.Support().Values
	if values == nil {
		return c.Sub(c.Scalar(1), c.eachGroup(block, c.Less(c.Floor(x), x)))
	}
	found := c.Scalar(0)
	for _, value := range values {
		found = c.Add(found, c.Equal(x, c.Scalar(value)))
	}
	return found
}

func (cl *Clamped) fromBase(block layers.Block, like *gorgonia.Node) *gorgonia.Node {
	c := cl.chain
	zeros := c.Broadcast(c.Scalar(0), like)
	return block.Conditional().Sample(c.Circuit, block.Padded(zeros, zeros))
}

// langevin proposes a step in the missing cells. Each row draws its own size, from e⁻⁴ to e, so nothing needs tuning.
func (cl *Clamped) langevin(s objectives.State, k int, from point) (point, *gorgonia.Node) {
	c := cl.chain
	size := c.Exp(c.Sub(c.Scale(c.Uniform(from.logDensity), 5), c.Scalar(4)))
	step, noise := c.Mul(size, c.Sub(c.Scalar(1), cl.observed[k])), c.Normal(from.x)
	kick := c.Add(noise, c.Scale(c.Mul(step, from.slope), 0.5))
	to := c.pointAt(s, k, c.Add(from.x, c.Mul(step, kick)))
	back := c.Add(kick, c.Scale(c.Mul(step, to.slope), 0.5))
	return to, c.Scale(c.Sum(c.Mul(c.Sub(noise, back), c.Add(noise, back)), 1), 0.5)
}

// redraw proposes to replace about two of a row's missing cells, and at most half, by draws from the base measure.
func (cl *Clamped) redraw(s objectives.State, k int, from point) (point, *gorgonia.Node) {
	c := cl.chain
	block, missing := c.Field.Model().Blocks()[k], c.Sub(c.Scalar(1), cl.observed[k])
	chance := c.Div(c.Scalar(2), c.Maximum(c.Sum(missing, 1), c.Scalar(4)))
	chosen := c.eachGroup(block, c.Mul(missing, c.Less(c.Uniform(missing), chance)))
	to := c.pointAt(s, k, c.Where(chosen, cl.fromBase(block, from.x), from.x))
	return to, c.Sum(c.Sub(block.Family.LogBase(c.Builder, from.x), block.Family.LogBase(c.Builder, to.x)), 1)
}

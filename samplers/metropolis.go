package samplers

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
)

func init() {
	Samplers.Register("metropolis", "flips guided by the gradient, with a Metropolis test, for a view of two-valued or categorical units",
		func() Sampler { return &Metropolis{Steps: defaultProposals} })
}

// Metropolis moves two-valued units under any energy. It proposes to flip each unit independently, with the
// log-odds Δ/2 + log ε, where Δ is the gain in log density that the gradient predicts for that flip.
// Categorical units, as in a Potts model, are each offered every other class with such odds against their own.
// The Metropolis-Hastings test then makes it exact. Zero Steps stand for the default.
type Metropolis struct {
	Steps int `option:"steps" help:"proposals in each sweep" min:"1" max:"200"`
}

// mostGain caps the predicted gain, so that every flip stays possible however poor the prediction.
const mostGain = 8

// Accepts implements Sampler.
func (*Metropolis) Accepts(e *objectives.Energy, k int) error {
	block := e.Blocks()[k]
	if support := block.Family.Support(); len(support.Values) != 2 && !support.OneHot || k == e.Hidden() {
		return fault.Inputf("metropolis moves views of two-valued or categorical units, and %s is not one", block.Name)
	}
	return nil
}

// Move implements Sampler.
func (m *Metropolis) Move(c *Chain, s objectives.State, k int) *gorgonia.Node {
	block := c.Field.Model().Blocks()[k]
	if block.Family.Support().OneHot {
		return m.moveClasses(c, s, k)
	}
	values := block.Family.Support().Values
	low, high := c.Scalar(values[0]), c.Scalar(values[1])
	middle := c.Scalar((values[0] + values[1]) / 2)
	flipped := func(x *gorgonia.Node) *gorgonia.Node { return c.Where(c.Less(x, middle), high, low) }
	odds := func(at point, logStep *gorgonia.Node) *gorgonia.Node {
		return c.Add(halfGain(c, c.Mul(at.slope, c.Sub(flipped(at.x), at.x))), logStep)
	}
	// Data between the two values are means, so draw from them. That leaves the values themselves alone.
	x := s[k][0]
	x = c.Where(c.Less(c.Scale(c.Uniform(x), values[1]-values[0]), c.Sub(x, low)), high, low)

	return c.walk(s, k, x, m.Steps, -math.Log(float64(block.Size))/2, 0, func(from point, logStep *gorgonia.Node) (point, *gorgonia.Node) {
		forward := odds(from, logStep)
		flips := c.Less(c.Uniform(forward), c.Sigmoid(forward))
		to := c.pointAt(s, k, c.Where(flips, flipped(from.x), from.x))
		logProposal := func(odds *gorgonia.Node) *gorgonia.Node { return c.Sub(c.Mul(flips, odds), c.Softplus(odds)) }
		return to, c.Sum(c.Sub(logProposal(odds(to, logStep)), logProposal(forward)), 1)
	})
}

func halfGain(c *Chain, gain *gorgonia.Node) *gorgonia.Node {
	return c.Scale(c.Minimum(c.Maximum(gain, c.Scalar(-mostGain)), c.Scalar(mostGain)), 0.5)
}

// leastShare stands for a share of 0 under a logarithm.
const leastShare = 1e-30

// moveClasses is Move for one-hot units.
func (m *Metropolis) moveClasses(c *Chain, s objectives.State, k int) *gorgonia.Node {
	block := c.Field.Model().Blocks()[k]
	proposal := &layers.Categorical{Classes: block.Group()}
	odds := func(at point, logStep *gorgonia.Node) layers.Stats {
		present := c.eachGroup(block, c.Where(at.x, at.slope, c.Scalar(-math.MaxFloat32)))
		return layers.Stats{c.Where(at.x, c.Scalar(0), c.Add(halfGain(c, c.Sub(at.slope, present)), logStep))}
	}
	logProposal := func(x *gorgonia.Node, odds layers.Stats) *gorgonia.Node {
		return c.Sub(c.Sum(c.Mul(x, odds[0]), 1), c.Sum(proposal.LogPartition(c.Builder, odds), 1))
	}
	// Soft classes in the data are means, so draw from them. That leaves one-hot rows alone.
	x := proposal.Sample(c.Circuit, layers.Stats{c.Log(c.Maximum(s[k][0], c.Scalar(leastShare)))})

	return c.walk(s, k, x, m.Steps, -math.Log(float64(block.Size))/2, 0, func(from point, logStep *gorgonia.Node) (point, *gorgonia.Node) {
		forward := odds(from, logStep)
		to := c.pointAt(s, k, proposal.Sample(c.Circuit, forward))
		return to, c.Sub(logProposal(from.x, odds(to, logStep)), logProposal(to.x, forward))
	})
}

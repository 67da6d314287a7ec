package samplers

import (
	"cmp"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/objectives"
)

const defaultStepSize = 0.3

func init() {
	Samplers.Register("langevin", "Metropolis-adjusted Langevin steps, for a continuous view",
		func() Sampler { return &Langevin{Steps: defaultProposals, Size: defaultStepSize} })
}

// Langevin is the Metropolis-adjusted Langevin algorithm. It proposes x + ε²/2 ∇log p(x) + ε N(0, I).
// One ε serves all columns, so it mixes slowly if their scales differ: standardise or whiten them.
// A zero option stands for its default.
type Langevin struct {
	Steps int     `option:"steps" help:"proposals in each sweep" min:"1" max:"200"`
	Size  float64 `option:"size" help:"the first step size, which training then tunes" above:"0"`
}

// Accepts implements Sampler.
func (*Langevin) Accepts(e *objectives.Energy, k int) error {
	if block := e.Blocks()[k]; block.Family.Support().Discrete || k == e.Hidden() {
		return fault.Inputf("langevin moves continuous views, and %s is not one", block.Name)
	}
	return nil
}

// Move implements Sampler.
func (l *Langevin) Move(c *Chain, s objectives.State, k int) *gorgonia.Node {
	support := c.Field.Model().Blocks()[k].Family.Support()
	logStep := math.Log(cmp.Or(l.Size, defaultStepSize))
	return c.walk(s, k, s[k][0], l.Steps, logStep, farthestLogStep, func(from point, logStep *gorgonia.Node) (point, *gorgonia.Node) {
		step, noise := c.Exp(logStep), c.Normal(from.x)
		half := c.Scale(step, 0.5)
		to := c.pointAt(s, k, c.Add(from.x, c.Mul(step, c.Add(c.Mul(half, from.slope), noise))))
		// The noise that would lead back is minus this.
		back := c.Add(noise, c.Mul(half, c.Add(from.slope, to.slope)))
		correction := c.Scale(c.Sum(c.Sub(c.Mul(noise, noise), c.Mul(back, back)), 1), 0.5)
		if !math.IsInf(support.Min, 0) || !math.IsInf(support.Max, 0) {
			outside := c.Max(c.Add(c.Less(to.x, c.Scalar(support.Min)), c.Less(c.Scalar(support.Max), to.x)), 1)
			correction = c.Where(outside, c.Scalar(math.Inf(-1)), correction)
		}
		return to, correction
	})
}

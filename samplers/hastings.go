package samplers

import (
	"cmp"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/objectives"
)

const (
	// targetAcceptance is the best rate for proposals that follow the gradient (Roberts and Rosenthal).
	targetAcceptance = 0.574
	// tuningGain is how far one move's acceptance shifts the log of its step size.
	tuningGain = 0.2
	// farthestLogStep bounds the log of a tuned step size on both sides, so that it stays finite and can come back.
	farthestLogStep = 20
	// defaultProposals is the number of proposals in a sweep.
	defaultProposals = 5
)

// These are functions because the graph's own comparisons pass a NaN on.
var (
	finiteOrZero = &graph.Function{Name: "finite-or-zero", Eval: func(args []float64) float64 {
		if math.Abs(args[0]) < math.Inf(1) {
			return args[0]
		}
		return 0
	}}
	accept = &graph.Function{Name: "accept", Eval: func(args []float64) float64 {
		if logRatio, u := args[0], args[1]; math.Log(u) < logRatio {
			return 1
		}
		return 0
	}}
)

// point is a value of one block, with the log density there and its gradient.
type point struct{ x, logDensity, slope *gorgonia.Node }

func (c *Chain) pointAt(s objectives.State, k int, x *gorgonia.Node) point {
	block := c.Field.Model().Blocks()[k]
	x = c.Alias(c.Stop(x))
	logDensity := c.Sub(c.Sum(block.Family.LogBase(c.Builder, x), 1), c.Field.Energy(s.With(k, block.Statistics(c.Builder, x))))
	slope := c.Grad(c.Sum(logDensity, graph.All), x)
	// The test corrects for any proposal, so a kink's infinite slope can be replaced by none.
	return point{x, logDensity, c.Apply(finiteOrZero, slope[0])}
}

// test accepts each row of proposal with the Metropolis-Hastings probability, and returns the point that results
// and which rows moved. correction is log q(from | to) − log q(to | from). A NaN is a rejection.
func (c *Chain) test(from, to point, correction *gorgonia.Node) (point, *gorgonia.Node) {
	logRatio := c.Add(c.Sub(to.logDensity, from.logDensity), correction)
	accepted := c.Apply(accept, logRatio, c.Uniform(logRatio))
	return point{
		c.Where(accepted, to.x, from.x),
		c.Where(accepted, to.logDensity, from.logDensity),
		c.Where(accepted, to.slope, from.slope),
	}, accepted
}

// walk makes several tested proposals for block k from x. propose is given the log of the step size, which
// starts at logStep and is tuned, up to mostLogStep, towards the target acceptance.
func (c *Chain) walk(s objectives.State, k int, x *gorgonia.Node, steps int, logStep, mostLogStep float64,
	propose func(from point, logStep *gorgonia.Node) (to point, correction *gorgonia.Node),
) *gorgonia.Node {
	name := c.Field.Model().Blocks()[k].Name
	at := c.pointAt(s, k, x)
	for range cmp.Or(steps, defaultProposals) {
		size := c.Recall("log-step."+name, 1, 1, logStep)
		to, correction := propose(at, size)
		var accepted *gorgonia.Node
		at, accepted = c.test(at, to, correction)
		c.Report("acceptance."+name, accepted)
		if c.Tune {
			excess := c.Sub(c.Mean(accepted, graph.All), c.Scalar(targetAcceptance))
			tuned := c.Minimum(c.Add(size, c.Scale(excess, tuningGain)), c.Scalar(mostLogStep))
			c.Remember("log-step."+name, c.Maximum(tuned, c.Scalar(-farthestLogStep)))
		}
	}
	return at.x
}

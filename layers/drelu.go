package layers

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Families.Register("drelu", "any number; a double rectified linear unit, which is normal on each side of 0 with a slope and a variance for each",
		func() Family { return &DReLU{} })
}

// DReLU units (Tubiana, Cocco and Monasson, 2019) have the statistics x, |x|, x₊² and x₋² over a standard normal base, where
// x₊ and x₋ are the positive and the negative part of x. On each side of 0 they are a truncated normal distribution, with
// the precision 1 − 2η₃ above and 1 − 2η₄ below. A negative η₂ makes them sparse, a positive one gives them two modes, and
// with η₂ = η₃ = η₄ = 0 they are Gaussian.
type DReLU struct{}

var (
	_ Exponential    = (*DReLU)(nil)
	_ ManyStatistics = (*DReLU)(nil)
)

// Support implements Family.
func (*DReLU) Support() Support { return realLine() }

// LogBase implements Family.
func (*DReLU) LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return logNormal(b, x) }

// Further implements ManyStatistics.
func (*DReLU) Further(b *graph.Builder, x *gorgonia.Node) Stats {
	return Stats{b.Abs(x), b.Square(b.Relu(x)), b.Square(b.Relu(b.Neg(x)))}
}

// FurtherNaturals implements ManyStatistics. The parameter's last two rows are the logs of the precisions.
func (*DReLU) FurtherNaturals(parameter string) []string {
	const ofSquare = "0.5 - 0.5 * exp(row(%s, %d))"
	return []string{fmt.Sprintf("row(%s, 0)", parameter), fmt.Sprintf(ofSquare, parameter, 1), fmt.Sprintf(ofSquare, parameter, 2)}
}

// half is |x| on one side of 0. It is scale times a TruncatedGaussian unit with the natural parameter eta.
type half struct{ eta, scale, logMass *gorgonia.Node }

func (*DReLU) halves(b *graph.Builder, eta Stats) (above, below half) {
	of := func(slope, ofSquare *gorgonia.Node) (h half) {
		h.scale = b.Div(b.Scalar(1), b.Sqrt(b.Sub(b.Scalar(1), b.Scale(ofSquare, 2))))
		h.eta = b.Mul(slope, h.scale)
		h.logMass = b.Add(b.Apply(truncatedLogPartition, h.eta), b.Log(h.scale))
		return h
	}
	return of(b.Add(eta[1], eta[0]), eta[2]), of(b.Sub(eta[1], eta[0]), eta[3])
}

// moments returns what h adds to the means of |x| and of x².
func (h half) moments(b *graph.Builder, other half) (first, second *gorgonia.Node) {
	share, mean := b.Sigmoid(b.Sub(h.logMass, other.logMass)), b.Apply(truncatedMean, h.eta)
	square := b.Add(b.Scalar(1), b.Mul(h.eta, mean))
	return b.Mul(share, b.Mul(h.scale, mean)), b.Mul(share, b.Mul(b.Square(h.scale), square))
}

// LogPartition implements Exponential.
func (f *DReLU) LogPartition(b *graph.Builder, eta Stats) *gorgonia.Node {
	above, below := f.halves(b, eta)
	return b.Add(below.logMass, b.Softplus(b.Sub(above.logMass, below.logMass)))
}

// Mean implements Exponential.
func (f *DReLU) Mean(b *graph.Builder, eta Stats) Stats {
	above, below := f.halves(b, eta)
	up, upSquare := above.moments(b, below)
	down, downSquare := below.moments(b, above)
	return Stats{b.Sub(up, down), b.Add(up, down), upSquare, downSquare}
}

// Sample implements Exponential. It draws the side, and then the size.
func (f *DReLU) Sample(c *Circuit, eta Stats) *gorgonia.Node {
	above, below := f.halves(c.Builder, eta)
	isAbove := c.Less(c.Uniform(above.eta), c.Sigmoid(c.Sub(above.logMass, below.logMass)))
	size := c.Apply(truncatedQuantile, c.Where(isAbove, above.eta, below.eta), c.Uniform(above.eta))
	return c.Mul(size, c.Where(isAbove, above.scale, c.Neg(below.scale)))
}

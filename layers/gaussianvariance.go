package layers

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Families.Register("gaussian-variance", "any number; normal with a learned variance, through the second statistic x²",
		func() Family { return &GaussianVariance{MinVariance: 0.05} })
}

// GaussianVariance units have the statistics x and x² over a standard normal base. Their variance is
// σ² = 1/(1 − 2η₂) and their mean σ²η₁, so η₂ must stay below ½. A zero MinVariance sets no floor.
type GaussianVariance struct {
	MinVariance float64 `option:"min_variance" help:"in the presets, the variance is this plus exp(z)" above:"0" below:"1"`
}

var (
	_ Exponential   = (*GaussianVariance)(nil)
	_ TwoStatistics = (*GaussianVariance)(nil)
)

// Support implements Family.
func (*GaussianVariance) Support() Support { return realLine() }

// LogBase implements Family.
func (*GaussianVariance) LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return logNormal(b, x)
}

// Second implements TwoStatistics.
func (*GaussianVariance) Second(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return b.Mul(x, x)
}

// SecondNatural implements TwoStatistics. Without the floor, a constant column's precision would grow until it overflowed.
func (g *GaussianVariance) SecondNatural(parameter string) string {
	return fmt.Sprintf("0.5 - 0.5 / (%g + exp(%s))", g.MinVariance, parameter)
}

// LogPartition implements Exponential.
func (g *GaussianVariance) LogPartition(b *graph.Builder, eta Stats) *gorgonia.Node {
	variance := g.variance(b, eta)
	return b.Scale(b.Add(b.Mul(b.Mul(eta[0], eta[0]), variance), b.Log(variance)), 0.5)
}

// Mean implements Exponential.
func (g *GaussianVariance) Mean(b *graph.Builder, eta Stats) Stats {
	variance := g.variance(b, eta)
	mean := b.Mul(eta[0], variance)
	return Stats{mean, b.Add(b.Mul(mean, mean), variance)}
}

// Sample implements Exponential.
func (g *GaussianVariance) Sample(c *Circuit, eta Stats) *gorgonia.Node {
	variance := g.variance(c.Builder, eta)
	return c.Add(c.Mul(eta[0], variance), c.Mul(c.Sqrt(variance), c.Normal(eta[0])))
}

func (*GaussianVariance) variance(b *graph.Builder, eta Stats) *gorgonia.Node {
	return b.Div(b.Scalar(1), b.Sub(b.Scalar(1), b.Scale(eta[1], 2)))
}

package layers

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Families.Register("gaussian", "any number; normal with variance 1", func() Family { return &Gaussian{} })
}

// Gaussian units are N(η, 1). The base measure is the standard normal density, so that B(η) = η²/2 and
// an energy does not repeat x²/2.
type Gaussian struct{}

var _ Exponential = (*Gaussian)(nil)

// Support implements Family.
func (*Gaussian) Support() Support { return realLine() }

// LogBase implements Family.
func (*Gaussian) LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return logNormal(b, x) }

// LogPartition implements Exponential.
func (*Gaussian) LogPartition(b *graph.Builder, eta Stats) *gorgonia.Node {
	return b.Scale(b.Mul(eta[0], eta[0]), 0.5)
}

// Mean implements Exponential.
func (*Gaussian) Mean(_ *graph.Builder, eta Stats) Stats { return Stats{eta[0]} }

// Sample implements Exponential.
func (*Gaussian) Sample(c *Circuit, eta Stats) *gorgonia.Node { return c.Add(eta[0], c.Normal(eta[0])) }

func realLine() Support { return Support{Min: math.Inf(-1), Max: math.Inf(1)} }

// logNormal returns the log of the standard normal density.
func logNormal(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return b.Scale(b.Add(b.Mul(x, x), b.Scalar(math.Log(2*math.Pi))), -0.5)
}

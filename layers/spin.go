package layers

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() { Families.Register("spin", "−1 or +1", func() Family { return &Spin{} }) }

// Spin units are −1 or +1, with B(η) = log(e^η + e^−η).
type Spin struct{}

var _ Exponential = (*Spin)(nil)

// Support implements Family.
func (*Spin) Support() Support {
	return Support{Min: -1, Max: 1, Discrete: true, Values: []float64{-1, 1}}
}

// LogBase implements Family.
func (*Spin) LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return zerosLike(b, x) }

// LogPartition implements Exponential.
func (*Spin) LogPartition(b *graph.Builder, eta Stats) *gorgonia.Node {
	return b.Sub(b.Softplus(b.Scale(eta[0], 2)), eta[0])
}

// Mean implements Exponential.
func (*Spin) Mean(b *graph.Builder, eta Stats) Stats { return Stats{b.Tanh(eta[0])} }

// Sample implements Exponential.
func (*Spin) Sample(c *Circuit, eta Stats) *gorgonia.Node {
	up := c.Less(c.Uniform(eta[0]), c.Sigmoid(c.Scale(eta[0], 2)))
	return c.Sub(c.Scale(up, 2), c.Scalar(1))
}

package main

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/layers"
)

// continuousBernoulli units lie anywhere from 0 to 1 over a flat base, so that B(η) = log((e^η − 1)/η).
// Unlike Bernoulli units, they give grey values a true likelihood.
type continuousBernoulli struct{}

var _ layers.Exponential = (*continuousBernoulli)(nil)

func (*continuousBernoulli) Support() layers.Support { return layers.Support{Min: 0, Max: 1} }

func (*continuousBernoulli) LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return b.Broadcast(b.Scalar(0), x)
}

// LogPartition is written in |η|, so that nothing overflows.
func (*continuousBernoulli) LogPartition(b *graph.Builder, eta layers.Stats) *gorgonia.Node {
	size, small := awayFromZero(b, eta[0])
	far := b.Add(b.Relu(eta[0]), b.Log(b.Div(b.Sub(b.Scalar(1), b.Exp(b.Neg(size))), size)))
	near := b.Add(b.Scale(eta[0], 0.5), b.Scale(b.Square(eta[0]), 1.0/24))
	return b.Where(small, near, far)
}

// Mean is the derivative of the log-partition, and the graph can find that itself.
func (f *continuousBernoulli) Mean(b *graph.Builder, eta layers.Stats) layers.Stats {
	at := b.Alias(eta[0])
	return b.Grad(b.Sum(f.LogPartition(b, layers.Stats{at}), graph.All), at)
}

// Sample inverts the distribution function, for the distance from the likelier end.
func (*continuousBernoulli) Sample(c *layers.Circuit, eta layers.Stats) *gorgonia.Node {
	one, size := c.Scalar(1), c.Maximum(c.Abs(eta[0]), c.Scalar(1e-3))
	reach := c.Mul(c.Uniform(size), c.Sub(c.Exp(c.Neg(size)), one))
	distance := c.Minimum(c.Div(c.Neg(c.Log1p(reach)), size), one)
	return c.Where(c.Less(eta[0], c.Scalar(0)), distance, c.Sub(one, distance))
}

// awayFromZero returns |η| kept clear of 0/0, and where a series must serve instead.
func awayFromZero(b *graph.Builder, eta *gorgonia.Node) (size, small *gorgonia.Node) {
	edge := b.Scalar(0.1)
	return b.Maximum(b.Abs(eta), edge), b.Less(b.Abs(eta), edge)
}

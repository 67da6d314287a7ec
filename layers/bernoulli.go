package layers

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Families.Register("bernoulli", "0 or 1; data between them are read as probabilities", func() Family { return &Bernoulli{} })
}

// Bernoulli units are 0 or 1, with B(η) = log(1 + e^η).
type Bernoulli struct{}

var _ Exponential = (*Bernoulli)(nil)

// Support implements Family.
func (*Bernoulli) Support() Support { return Support{Max: 1, Discrete: true, Values: []float64{0, 1}} }

// LogBase implements Family.
func (*Bernoulli) LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return zerosLike(b, x) }

// LogPartition implements Exponential.
func (*Bernoulli) LogPartition(b *graph.Builder, eta Stats) *gorgonia.Node { return b.Softplus(eta[0]) }

// Mean implements Exponential.
func (*Bernoulli) Mean(b *graph.Builder, eta Stats) Stats { return Stats{b.Sigmoid(eta[0])} }

// Sample implements Exponential.
func (*Bernoulli) Sample(c *Circuit, eta Stats) *gorgonia.Node {
	return c.Less(c.Uniform(eta[0]), c.Sigmoid(eta[0]))
}

package layers

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
)

func init() {
	Families.Register("categorical", "one of several classes, as one-hot columns", func() Family { return &Categorical{} })
}

// Categorical units are one-hot: of each group of columns, exactly one is 1. B(η) is the group's log Σ e^η.
type Categorical struct {
	Classes int `option:"classes" help:"the columns in each variable, if there are several; 0 makes all the columns one variable" min:"0"`
}

var _ Exponential = (*Categorical)(nil)

// Support implements Family.
func (f *Categorical) Support() Support {
	return Support{Max: 1, Discrete: true, OneHot: true, Group: f.Classes}
}

// LogBase implements Family.
func (*Categorical) LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return zerosLike(b, x)
}

// LogPartition implements Exponential.
func (f *Categorical) LogPartition(b *graph.Builder, eta Stats) *gorgonia.Node {
	return f.eachGroup(b, eta[0], func(eta *gorgonia.Node) *gorgonia.Node { return b.LogSumExp(eta, 1) })
}

// Mean implements Exponential.
func (f *Categorical) Mean(b *graph.Builder, eta Stats) Stats {
	return Stats{f.eachGroup(b, eta[0], func(eta *gorgonia.Node) *gorgonia.Node { return b.Softmax(eta, 1) })}
}

// Sample implements Exponential. It takes the class whose probability, over an exponential variate, is the largest.
func (f *Categorical) Sample(c *Circuit, eta Stats) *gorgonia.Node {
	return f.eachGroup(c.Builder, eta[0], func(eta *gorgonia.Node) *gorgonia.Node {
		score := c.Sub(c.Sub(eta, c.Max(eta, 1)), c.Log(c.Neg(c.Log(c.Uniform(eta)))))
		// In float32 two classes tie about once in ten million draws, and the later one is taken.
		rank := c.Mul(isLargest(c.Builder, score), positions(c.Builder, eta))
		return isLargest(c.Builder, rank)
	})
}

// eachGroup calls do with a row for each group of each sample, and gives its result a row for each sample again.
func (f *Categorical) eachGroup(b *graph.Builder, x *gorgonia.Node, do func(*gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
	rows, size := graph.Shape(x)
	if f.Classes == 0 || f.Classes == size {
		return do(x)
	}
	groups := size / f.Classes
	result := do(b.Reshape(x, rows*groups, f.Classes))
	_, cols := graph.Shape(result)
	return b.Reshape(result, rows, groups*cols)
}

func isLargest(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return b.Equal(x, b.Max(x, 1)) }

// positions returns the row 1, 2, ..., with as many columns as like.
func positions(b *graph.Builder, like *gorgonia.Node) *gorgonia.Node {
	_, cols := graph.Shape(like)
	row := make([]float64, max(cols, 1))
	for j := range row {
		row[j] = float64(j + 1)
	}
	return b.Constant("positions", dense.Of(1, len(row), row).Tensor())
}

package layers

import (
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Families.Register("multinomial", "counts that share out each row's own total, as the words of a document do (replicated softmax)",
		func() Family { return &Multinomial{} })
}

// Multinomial units share out a total N among the columns, over the base N!/Πx!, so that B(η) = N log Σ e^η. Each row's
// total is given: a model says nothing about it (Salakhutdinov and Hinton, 2009). The zero Multinomial has the total 1.
type Multinomial struct{ total *gorgonia.Node }

var _ Exponential = (*Multinomial)(nil)

// Of returns the family whose rows have the totals in a column.
func (*Multinomial) Of(total *gorgonia.Node) *Multinomial { return &Multinomial{total} }

func (f *Multinomial) timesTotal(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	if f.total == nil {
		return x
	}
	return b.Mul(f.total, x)
}

// Support implements Family.
func (*Multinomial) Support() Support { return Support{Max: math.Inf(1), Discrete: true} }

// LogBase implements Family. The cells of a row have equal shares of its log N!.
func (*Multinomial) LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	_, columns := graph.Shape(x)
	logFactorial := func(x *gorgonia.Node) *gorgonia.Node { return b.Lgamma(b.Add(x, b.Scalar(1))) }
	return b.Sub(b.Scale(logFactorial(b.Sum(x, 1)), 1/float64(columns)), logFactorial(x))
}

// LogPartition implements Exponential.
func (f *Multinomial) LogPartition(b *graph.Builder, eta Stats) *gorgonia.Node {
	return f.timesTotal(b, b.LogSumExp(eta[0], 1))
}

// Mean implements Exponential.
func (f *Multinomial) Mean(b *graph.Builder, eta Stats) Stats {
	return Stats{f.timesTotal(b, b.Softmax(eta[0], 1))}
}

// Sample implements Exponential. It splits the total between two halves of the columns by a binomial draw, then each of
// those counts between two quarters, and so on. The cost does not grow with the total.
func (f *Multinomial) Sample(c *Circuit, eta Stats) *gorgonia.Node {
	type level struct {
		left, right *gorgonia.Node // the masses that each of the next level's is the sum of
		width       int
	}
	var levels []level
	mass := c.Softmax(eta[0], 1)
	for rows, width := graph.Shape(mass); width > 1; width = (width + 1) / 2 {
		if width%2 == 1 {
			mass = c.Concat(1, mass, c.Input("no mass", rows, 1))
		}
		half := (width + 1) / 2
		l := level{c.SliceCols(mass, 0, half), c.SliceCols(mass, half, 2*half), width}
		levels, mass = append(levels, l), c.Add(l.left, l.right)
	}
	counts := c.Floor(c.Add(f.timesTotal(c.Builder, c.Broadcast(c.Scalar(1), mass)), c.Scalar(0.5)))
	for _, l := range slices.Backward(levels) {
		left := c.Apply(splitCount, counts, l.left, l.right, c.Uniform(l.left))
		counts = c.SliceCols(c.Concat(1, left, c.Sub(counts, left)), 0, l.width)
	}
	return counts
}

// splitCount draws the part of a count that goes to the first of two masses.
var splitCount = &graph.Function{
	Name: "split-count",
	Eval: func(args []float64) float64 {
		switch count, left, right := args[0], args[1], args[2]; {
		case count == 0 || left == 0:
			return 0
		case right == 0:
			return count
		default:
			return drawBinomial(count, math.Log(left/right), args[3])
		}
	},
}

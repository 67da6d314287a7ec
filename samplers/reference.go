package samplers

import (
	"cmp"
	"math"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
)

// reference is the hot end of a path of temperatures: a distribution in which all the units are independent.
type reference struct {
	*layers.Circuit
	parts []part // for each block
}

// part is one block of a reference: a member of the block's own family or, if that has none, a normal distribution.
// A given block takes no part, and stays at its mean.
type part struct {
	layers.Block
	family   layers.Exponential
	natural  layers.Stats
	mean, sd *gorgonia.Node
}

// referenceLike returns the reference that has the means of some rows of the views, and of the hidden units given them.
func referenceLike(c *layers.Circuit, e *objectives.Energy, views []*tensor.Dense) (*reference, error) {
	if e.IsConditional() {
		return nil, fault.Inputf("samplers: a model with given blocks has a Z for each row; use ConditionalAIS")
	}
	blocks, err := withHiddenMeans(e, views)
	if err != nil {
		return nil, err
	}
	r := &reference{Circuit: c}
	row := func(values []float64) *gorgonia.Node {
		return c.Constant("reference", dense.Of(1, len(values), values).Tensor())
	}
	for k, block := range e.Blocks() {
		means, sds := columnMoments(dense.FromTensor(blocks[k]))
		p := part{Block: block, family: block.Conditional(), mean: row(means), sd: row(sds)}
		if block.Conditional() != nil {
			first, err := block.Natural(means)
			if err != nil {
				return nil, err
			}
			p.natural = block.Padded(row(first), row(make([]float64, block.Size)))
		}
		r.add(p)
	}
	return r, c.Err()
}

func withHiddenMeans(e *objectives.Energy, views []*tensor.Dense) ([]*tensor.Dense, error) {
	if len(views) != len(e.Views()) {
		return nil, fault.Inputf("samplers: the model has %d views, and rows of %d were given", len(e.Views()), len(views))
	}
	b := graph.NewBuilder(e.Dtype())
	var nodes []*gorgonia.Node
	for k, x := range views {
		if nodes = append(nodes, b.Constant("rows", x)); b.Err() == nil && x.Shape()[1] != e.Views()[k].Size {
			return nil, fault.Inputf("samplers: %s has %d units, and its rows %d columns", e.Views()[k].Name, e.Views()[k].Size, x.Shape()[1])
		}
	}
	if f := e.On(b); e.Hidden() >= 0 {
		nodes = append(nodes, f.Mean(f.Observe(nodes...), e.Hidden())[0])
	}
	return layers.Evaluate(b, nodes...)
}

// columnMoments gives a column that does not vary a standard deviation of 1.
func columnMoments(x *dense.Matrix) (means, sds []float64) {
	s := x.Statistics()
	for _, variance := range s.Variances {
		sds = append(sds, cmp.Or(math.Sqrt(variance), 1))
	}
	return s.Means, sds
}

// referenceAround returns the reference in which each block has its distribution given the others at origin. That
// is one row of means, or has a row for each chain.
func referenceAround(c *Chain, origin objectives.State) *reference {
	e, r := c.Field.Model(), &reference{Circuit: c.Circuit}
	natural := make(objectives.State, len(origin))
	for k := range natural {
		if e.Conjugate(k) == nil && e.Blocks()[k].Role != layers.Given {
			natural[k] = c.Field.Natural(origin, k)
		}
	}
	for k, eta := range c.Field.Stop(natural) {
		block := e.Blocks()[k]
		if block.Role == layers.Given {
			r.parts = append(r.parts, part{Block: block, mean: origin[k][0]})
			continue
		}
		zeros, family := c.Input("reference", 1, block.Size), block.Conditional()
		if eta != nil {
			family = c.Field.Family(origin, k)
		} else if family != nil {
			eta = block.Padded(zeros, zeros)
		}
		r.add(part{Block: block, family: family, natural: eta, mean: zeros, sd: c.Add(zeros, c.Scalar(1))})
	}
	return r
}

func (r *reference) add(p part) {
	if s := p.Family.Support(); p.natural == nil && (s.Discrete || !math.IsInf(s.Min, 0) || !math.IsInf(s.Max, 0)) {
		r.Fail(fault.Inputf("tempering starts from a distribution that is easy to draw from, and the units of %s have none; "+
			"give their family a log-partition, a mean and a sampler", p.Name))
	}
	r.parts = append(r.parts, p)
}

// energy is for Field.Tempered.
func (r *reference) energy(s objectives.State) *gorgonia.Node {
	total := r.Scalar(0)
	for k, p := range r.parts {
		for i, eta := range p.natural {
			total = r.Sub(total, r.Sum(r.Mul(s[k][i], eta), 1))
		}
		if x := s[k][0]; p.natural == nil && p.Role != layers.Given {
			z := r.Div(r.Sub(x, p.mean), p.sd)
			total = r.Add(total, r.Sum(r.Add(r.Scale(r.Mul(z, z), 0.5), p.Family.LogBase(r.Builder, x)), 1))
		}
	}
	return total
}

// towards returns the field that is r at β = 0 and cold at β = 1.
//
// Summing a Gaussian view out gives the hidden units a term in β², which their bias cancels only at β = 1. On the way,
// the modes would have very wrong weights while chains can still cross between them. So with such a view, the bias
// that the hidden units have at the views' means is brought in as β² too.
func (r *reference) towards(cold *objectives.Field, beta *gorgonia.Node) *objectives.Field {
	e := cold.Model()
	h := e.Hidden()
	if h < 0 || !slices.ContainsFunc(e.Views(), func(view layers.Block) bool { return !view.Family.Support().Discrete }) {
		return cold.Tempered(beta, r.energy)
	}
	var means []*gorgonia.Node
	for _, p := range r.parts[:h] {
		means = append(means, p.mean)
	}
	delay := r.Mul(beta, r.Sub(cold.Natural(cold.Observe(means...), h)[0], r.parts[h].natural[0]))
	return cold.Tempered(beta, func(s objectives.State) *gorgonia.Node {
		return r.Add(r.energy(s), r.Sum(r.Mul(s[h][0], delay), 1))
	})
}

// logPartition returns the log of the integral of base × exp(−energy), for each row of the reference.
func (r *reference) logPartition() *gorgonia.Node {
	total := r.Scalar(0)
	for _, p := range r.parts {
		if p.Role == layers.Given {
			continue
		}
		each := r.Log(r.Scale(p.sd, math.Sqrt(2*math.Pi)))
		if p.natural != nil {
			each = p.family.LogPartition(r.Builder, p.natural)
		}
		axis := graph.All
		if rows, _ := graph.Shape(each); rows > 1 {
			axis = 1
		}
		total = r.Add(total, r.Sum(each, axis))
	}
	return total
}

// draw returns an exact draw of each block.
func (r *reference) draw(rows int) (values []*gorgonia.Node) {
	for _, p := range r.parts {
		like := r.Input("shape", rows, p.Size)
		if p.Role == layers.Given {
			values = append(values, p.mean)
			continue
		}
		if p.natural == nil {
			values = append(values, r.Add(p.mean, r.Mul(p.sd, r.Normal(like))))
			continue
		}
		var eta layers.Stats
		for _, row := range p.natural {
			eta = append(eta, r.Broadcast(row, like))
		}
		values = append(values, p.family.Sample(r.Circuit, eta))
	}
	return values
}

// logWeight returns the log density of the views of s under f, less the terms that no temperature changes.
func logWeight(f *objectives.Field, s objectives.State) *gorgonia.Node {
	if h := f.Model().Hidden(); h >= 0 {
		return f.LogWeight(s, h)
	}
	return f.LogWeight(s)
}

// Heated returns c's field at an inverse temperature, which is 1×1 or has a value for each row. At 0 the units are
// independent, each block being as if the others were held at around, which is one row.
func (c *Chain) Heated(beta *gorgonia.Node, around objectives.State) *objectives.Field {
	return c.Field.Tempered(beta, referenceAround(c, around).energy)
}

package layers

import (
	"cmp"
	"math"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

func init() {
	Families.Register("finite", "any finite set of values, with a formula for their log base measure",
		func() Family { return &Finite{Values: []float64{-1, 0, 1}, Base: "0"} })
}

// maxValues bounds a Finite family, whose graph grows with its support.
const maxValues = 256

// Finite is a family declared by its values and their log base measure. Its log-partition, mean and
// sampler are sums over those values. An empty Base is flat.
type Finite struct {
	Values []float64 `option:"support" help:"the values that a unit can take"`
	Base   string    `option:"log_base" help:"the log of the base measure, as a formula in x"`
}

var _ Exponential = (*Finite)(nil)

// Validate checks that the values are distinct, and that the base measure is finite at each.
func (f *Finite) Validate() error {
	values := f.Support().Values
	if n := len(values); n < 2 || n > maxValues || len(slices.Compact(slices.Clone(values))) != n {
		return fault.Atf("support", "a finite family needs from 2 to %d values, all different; got %v", maxValues, f.Values)
	}
	// Elementwise means that neither the rows of x are mixed, nor its columns.
	b := graph.NewBuilder(tensor.Float64)
	x := b.Input("x", 2, 3)
	mixer := cmp.Or(graph.MixesRows(f.LogBase(b, x), x), graph.MixesRows(f.LogBase(b, b.T(x)), x))
	if mixer != nil {
		return fault.Atf("log_base", "the base measure must apply to each element of x alone, but it mixes units by %s", b.Describe(mixer))
	}
	bases, err := Evaluate(b, f.LogBase(b, b.Constant("values", dense.Of(1, len(values), values).Tensor())))
	if err != nil {
		return fault.At("log_base", err)
	}
	for i, base := range bases[0].Float64s() {
		if math.IsNaN(base) || math.IsInf(base, 0) {
			return fault.Atf("log_base", "%s is %v at x = %v; it must be finite at every value of the support", f.Base, base, values[i])
		}
	}
	return nil
}

// Support implements Family.
func (f *Finite) Support() Support {
	s := Support{Discrete: true, Values: slices.Sorted(slices.Values(f.Values))}
	if len(s.Values) > 0 {
		s.Min, s.Max = s.Values[0], s.Values[len(s.Values)-1]
	}
	return s
}

// LogBase implements Family.
func (f *Finite) LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	parsed, err := formula.Parse(cmp.Or(f.Base, "0"))
	if err != nil {
		return b.Fail(err)
	}
	value, err := parsed.Build(b, formula.Scope{Values: map[string]*gorgonia.Node{"x": x}})
	if err != nil {
		return b.Fail(err)
	}
	return b.Broadcast(value, x)
}

// LogPartition implements Exponential.
func (f *Finite) LogPartition(b *graph.Builder, eta Stats) *gorgonia.Node {
	_, total, shift := f.masses(b, eta[0])
	return b.Add(b.Log(total), shift)
}

// Mean implements Exponential.
func (f *Finite) Mean(b *graph.Builder, eta Stats) Stats {
	masses, total, _ := f.masses(b, eta[0])
	moment := b.Scalar(0)
	for i, value := range f.Support().Values {
		moment = b.Add(moment, b.Scale(masses[i], value))
	}
	return Stats{b.Div(moment, total)}
}

// Sample implements Exponential, by inverting the distribution function.
func (f *Finite) Sample(c *Circuit, eta Stats) *gorgonia.Node {
	masses, total, _ := f.masses(c.Builder, eta[0])
	values := f.Support().Values
	u, below, x := c.Mul(c.Uniform(eta[0]), total), c.Scalar(0), c.Scalar(values[0])
	for i, value := range values[1:] {
		below = c.Add(below, masses[i])
		x = c.Where(c.Less(u, below), x, c.Scalar(value))
	}
	return x
}

// masses returns base(x)·exp(ηx − shift) for each value x, and their sum. The shift makes the largest 1.
func (f *Finite) masses(b *graph.Builder, eta *gorgonia.Node) (masses []*gorgonia.Node, total, shift *gorgonia.Node) {
	for i, value := range f.Support().Values {
		logMass := b.Add(b.Scale(eta, value), f.LogBase(b, b.Scalar(value)))
		masses = append(masses, logMass)
		if i == 0 {
			shift = logMass
		} else {
			shift = b.Maximum(shift, logMass)
		}
	}
	shift, total = b.Stop(shift), b.Scalar(0)
	for i, logMass := range masses {
		masses[i] = b.Exp(b.Sub(logMass, shift))
		total = b.Add(total, masses[i])
	}
	return masses, total, shift
}

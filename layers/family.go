package layers

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/registry"
)

// Families holds the families that a view's unit and model.hidden_unit can name.
var Families = registry.New[Family]("unit")

// Stats holds a block's sufficient statistics, or its natural parameters: one matrix for each
// statistic, with a row for each sample and a column for each unit.
type Stats []*gorgonia.Node

// Family is a kind of unit.
type Family interface {
	// Support returns the values that a unit can take.
	Support() Support
	// LogBase returns the log of the base measure at each element of x, normalising constants included.
	LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node
}

// Exponential is a Family whose conditional distribution has a closed form. Only such units can be
// hidden, or be drawn by Gibbs sampling.
type Exponential interface {
	Family
	// LogPartition returns B(η), with a column for each independent unit or group of units.
	LogPartition(b *graph.Builder, eta Stats) *gorgonia.Node
	// Mean returns E[t(x)], which is ∂B/∂η.
	Mean(b *graph.Builder, eta Stats) Stats
	// Sample returns a draw of x, made from the circuit's noise.
	Sample(c *Circuit, eta Stats) *gorgonia.Node
}

// TwoStatistics is a Family with a second statistic, which formulas write as stat(x, 2).
type TwoStatistics interface {
	Family
	// Second returns the second statistic of each element of x.
	Second(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node
	// SecondNatural returns the formula by which the presets turn the named parameter into a second natural
	// parameter. It lies in the natural domain for any value of the parameter, which starts at 0.
	SecondNatural(parameter string) string
}

// ManyStatistics is a Family with any number of further statistics, which formulas write as stat(x, 2), stat(x, 3) and so on.
type ManyStatistics interface {
	Family
	// Further returns the statistics of each element of x, from the second on.
	Further(b *graph.Builder, x *gorgonia.Node) Stats
	// FurtherNaturals is like TwoStatistics.SecondNatural for each of those. The parameter has a row for each.
	FurtherNaturals(parameter string) []string
}

// Support is the set of values of a unit. Data may lie anywhere from Min to Max, where a value between
// two of a discrete family's is read as a mean.
type Support struct {
	Min, Max float64   // either may be infinite
	Discrete bool      // a finite set, or else the whole numbers from Min to Max
	Values   []float64 // in ascending order, if they are finitely many
	OneHot   bool      // the units form groups, and exactly one in each is 1
	Group    int       // the units in a one-hot group; 0 means the whole block
}

// Block is a named set of units of one family: a view, or the hidden layer.
type Block struct {
	Name   string
	Family Family
	Size   int
	Role   Role
}

// Role says what a model does with a view.
type Role int

// The roles.
const (
	Observed Role = iota // it is in the data, and is sampled and scored
	Given                // it is conditioned on, and never sampled or scored
	Latent               // it is never observed, and so is inferred in every row
)

// Statistics returns t(x).
func (k Block) Statistics(b *graph.Builder, x *gorgonia.Node) Stats {
	switch f := k.Family.(type) {
	case TwoStatistics:
		return Stats{x, f.Second(b, x)}
	case ManyStatistics:
		return append(Stats{x}, f.Further(b, x)...)
	}
	return Stats{x}
}

// NumStatistics returns the length of the block's Stats.
func (k Block) NumStatistics() int { return 1 + len(k.FurtherNaturals("z")) }

// FurtherNaturals returns the presets' formula in a parameter for each natural parameter after the first.
func (k Block) FurtherNaturals(parameter string) []string {
	switch f := k.Family.(type) {
	case TwoStatistics:
		return []string{f.SecondNatural(parameter)}
	case ManyStatistics:
		return f.FurtherNaturals(parameter)
	}
	return nil
}

// Padded returns the block's natural parameters if the first is first, and every other is rest.
func (k Block) Padded(first, rest *gorgonia.Node) Stats {
	return append(Stats{first}, slices.Repeat(Stats{rest}, k.NumStatistics()-1)...)
}

// Group returns the number of units that are drawn together: 1 unless they are one-hot.
func (k Block) Group() int {
	s := k.Family.Support()
	if !s.OneHot {
		return 1
	}
	return cmp.Or(s.Group, k.Size)
}

// States returns the number of values that the whole block can take, which may be +Inf.
func (k Block) States() float64 {
	s := k.Family.Support()
	switch {
	case s.OneHot:
		return math.Pow(float64(k.Group()), float64(k.Size/k.Group()))
	case s.Values != nil:
		return math.Pow(float64(len(s.Values)), float64(k.Size))
	}
	return math.Inf(1)
}

// State writes the block's value number i, for i below States(), into x[:k.Size]. The first unit changes fastest.
func (k Block) State(x []float64, i int) {
	s, group := k.Family.Support(), k.Group()
	clear(x[:k.Size])
	for at := 0; at < k.Size; at += group {
		if s.OneHot {
			x[at+i%group] = 1
			i /= group
		} else {
			x[at] = s.Values[i%len(s.Values)]
			i /= len(s.Values)
		}
	}
}

// Validate reports a size or options that the family cannot have.
func (k Block) Validate() error {
	if k.Family == nil || k.Size < 1 {
		return fault.Inputf("%s needs a unit family and at least one unit", k.Name)
	}
	if err := registry.Validate(k.Family); err != nil {
		return fmt.Errorf("the units of %s: %w", k.Name, err)
	}
	if group := k.Group(); k.Family.Support().OneHot && (group < 2 || k.Size%group != 0) {
		return fault.Inputf("%s is categorical, so it needs a column for each class, in groups of two or more; "+
			"it has %d in groups of %d. Give a column of class numbers the preprocessing step one-hot", k.Name, k.Size, group)
	}
	return nil
}

// zerosLike returns zeros in x's shape, for a flat base measure.
func zerosLike(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return b.Broadcast(b.Scalar(0), x)
}

package objectives

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/layers"
)

// State holds the statistics of each block, in the order of Energy.Blocks, for one batch of rows. They may
// be those of a value, or their means.
type State []layers.Stats

// With returns a copy of s in which block k has the statistics t.
func (s State) With(k int, t layers.Stats) State {
	s = slices.Clone(s)
	s[k] = t
	return s
}

// Rows returns the size of the batch, or 1 if the builder has failed.
func (s State) Rows() int {
	for _, t := range s {
		if t != nil && t[0] != nil {
			return t[0].Shape()[0]
		}
	}
	return 1
}

// Field builds an energy, and what follows from it, in one graph. Its errors go to the builder.
// Unless it says otherwise, a method returns one value a row.
type Field struct {
	energy    *Energy
	b         *graph.Builder
	zeros     map[[2]int]layers.Stats // by block and rows
	beta      *gorgonia.Node
	reference func(State) *gorgonia.Node
	together  *together // see natural.go
	centered  map[statistic]layers.Stats
}

// statistic is the value of one block, by its first and last statistics.
type statistic struct {
	block       int
	first, last *gorgonia.Node
}

// On returns e's field in the graph of b, which has e's type.
func (e *Energy) On(b *graph.Builder) *Field {
	return &Field{energy: e, b: b, zeros: map[[2]int]layers.Stats{}, centered: map[statistic]layers.Stats{}}
}

// Model returns the energy that f builds.
func (f *Field) Model() *Energy { return f.energy }

// Tempered returns the field of βE + (1 − β)·reference, over the same base measures. beta is 1×1 or has
// a value for each row. A nil reference is 0; any other must be affine in each block in which E is.
func (f *Field) Tempered(beta *gorgonia.Node, reference func(State) *gorgonia.Node) *Field {
	tempered := *f
	tempered.beta, tempered.reference = beta, reference
	return &tempered
}

// Inputs returns a new input of the given rows for each view, named prefix.view.
func (f *Field) Inputs(prefix string, rows int) []*gorgonia.Node {
	var inputs []*gorgonia.Node
	for _, view := range f.energy.Views() {
		inputs = append(inputs, f.b.Input(prefix+"."+view.Name, rows, view.Size))
	}
	return inputs
}

// Observe returns the state in which the first blocks have the given values. Any later block is left nil.
func (f *Field) Observe(values ...*gorgonia.Node) State {
	s := make(State, len(f.energy.blocks))
	for k, x := range values {
		s[k] = f.energy.blocks[k].Statistics(f.b, x)
	}
	return s
}

// Parameters returns the node of each parameter, by name.
func (f *Field) Parameters() map[string]*gorgonia.Node { return f.energy.nodes(f.b) }

// Energy returns E. The statistics of a nil block are taken as 0.
func (f *Field) Energy(s State) *gorgonia.Node {
	s = f.fill(s)
	value, _ := f.Build(f.energy.formula, s) // The builder keeps the error.
	if f.beta != nil {
		value = f.b.Mul(f.beta, value)
		if f.reference != nil {
			value = f.b.Add(value, f.b.Mul(f.b.Sub(f.b.Scalar(1), f.beta), f.reference(s)))
		}
	}
	return value
}

// Build returns any formula in the names that the energy has, its definitions included.
func (f *Field) Build(expression *formula.Formula, s State) (*gorgonia.Node, error) {
	return expression.Build(f.b, f.scope(f.fill(s)))
}

func (f *Field) fill(s State) State {
	for k := range s {
		if s[k] == nil {
			s = s.With(k, f.zero(k, s.Rows()))
		}
	}
	return s
}

func (f *Field) scope(s State) formula.Scope {
	e := f.energy
	scope := formula.Scope{Values: f.Parameters(), Statistics: map[string][]*gorgonia.Node{}, Definitions: e.definitions, Sizes: e.sizes}
	for k, t := range s {
		key := statistic{k, t[0], t[len(t)-1]}
		if f.centered[key] == nil {
			f.centered[key] = e.centered(f.b, k, t)
		}
		t = f.centered[key]
		scope.Values[e.symbols[k]], scope.Statistics[e.symbols[k]] = t[0], t
	}
	return scope
}

// zero returns statistics of block k that are all 0, and from which no other node of a state is computed.
func (f *Field) zero(k, rows int) layers.Stats {
	key, block := [2]int{k, rows}, f.energy.blocks[k]
	if f.zeros[key] == nil {
		for range block.NumStatistics() {
			f.zeros[key] = append(f.zeros[key], f.b.Input("zero."+block.Name, rows, block.Size))
		}
	}
	return f.zeros[key]
}

// Mean returns the mean of block k's statistics, given the other blocks of s.
func (f *Field) Mean(s State, k int) layers.Stats {
	family := f.conditional(s, k)
	if family == nil {
		return make(layers.Stats, f.energy.blocks[k].NumStatistics())
	}
	return family.Mean(f.b, f.Natural(s, k))
}

// conditional is Family for a block that has a distribution of that family given the others. Any other fails the builder.
func (f *Field) conditional(s State, k int) layers.Exponential {
	if err := f.energy.Conjugate(k); err != nil {
		f.b.Fail(err)
		return nil
	}
	return f.Family(s, k)
}

// LogDensity returns Σ log base − E, which is log p + log Z. Every block must hold a value.
func (f *Field) LogDensity(s State) *gorgonia.Node { return f.b.Sub(f.logBase(s, -1), f.Energy(s)) }

// sumOut returns the free energy of the other blocks with block k summed out: −log Σₖ exp(LogDensity).
func (f *Field) sumOut(s State, k int) *gorgonia.Node {
	family := f.conditional(s, k)
	if family == nil {
		return nil
	}
	partition := f.b.Sum(family.LogPartition(f.b, f.Natural(s, k)), 1)
	atZero := f.Energy(s.With(k, f.zero(k, s.Rows())))
	return f.b.Sub(f.b.Sub(atZero, partition), f.logBase(s, k))
}

// FreeEnergy returns F(v) = −log p(v) − log Z, with any hidden block summed out.
func (f *Field) FreeEnergy(s State) *gorgonia.Node {
	if h := f.energy.Hidden(); h >= 0 {
		return f.sumOut(s, h)
	}
	return f.b.Neg(f.LogDensity(s))
}

// ExpectedEnergy returns E with the views held still, and the hidden statistics held at their mean given
// the views. Its first derivative in the parameters is the free energy's, and is cheaper.
func (f *Field) ExpectedEnergy(s State) *gorgonia.Node {
	if h := f.energy.Hidden(); h >= 0 {
		s = s.With(h, f.Mean(s, h))
	}
	return f.Energy(f.Stop(s))
}

// Stop returns s as values through which no gradient passes. Given blocks are left alone, since a state has parameters behind it.
func (f *Field) Stop(s State) State {
	stopped := make(State, len(s))
	for k, t := range s {
		for _, node := range t {
			if !f.energy.isGiven(k) {
				node = f.b.Stop(node)
			}
			stopped[k] = append(stopped[k], node)
		}
	}
	return stopped
}

func (f *Field) logBase(s State, except int) *gorgonia.Node {
	total := f.b.Scalar(0)
	for k, block := range f.energy.blocks {
		if k == except || block.Role == layers.Given {
			continue
		}
		if s[k] == nil {
			return f.b.Fail(fmt.Errorf("objectives: the state has no value for %s", block.Name))
		}
		total = f.b.Add(total, f.b.Sum(block.Family.LogBase(f.b, s[k][0]), 1))
	}
	return total
}

// PenaltyScope returns what penalties may read: the parameters, the views of s, and as h the hidden means given those.
// A view whose name is also a bare one, as b is for the biases, is known as view_b.
func (f *Field) PenaltyScope(s State) Scope {
	e := f.energy
	scope := Scope{Nodes: f.Parameters(), PerRow: []string{HiddenName}, Sizes: e.sizes}
	for _, view := range e.Views() {
		scope.Views = append(scope.Views, view.Name)
	}
	for k := range e.Views() {
		name := e.symbols[k]
		if slices.ContainsFunc(scope.Views, func(view string) bool { return e.Parameter(name+"_"+view) != nil }) {
			name = "view_" + name
		}
		if s[k] != nil && scope.Nodes[name] == nil {
			scope.Nodes[name], scope.PerRow = s[k][0], append(scope.PerRow, name)
		}
	}
	if h := f.energy.Hidden(); h >= 0 {
		scope.Nodes[HiddenName] = f.Mean(s, h)[0]
	}
	return scope
}

package objectives

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
)

// mostValues bounds the values of a variable whose free energies are each built in turn.
const mostValues = 64

// PseudoLikelihood returns the batch's mean of Σ log p(variable | the rest of its row), as 1×1 (Besag, 1975). A variable is
// a unit or a one-hot group of a view that is not given.
//
// Without hidden units, one pass gives all the terms of a view in which the energy is affine, or pairwise. Otherwise each
// term takes a free energy for each of the variable's values, so only some variables of each row are drawn: the result is
// then an unbiased estimate, and is exact if the view has no more than those.
func (f *Field) PseudoLikelihood(s State, variables int, noise formula.Noise) *gorgonia.Node {
	e, b := f.energy, f.b
	total := b.Scalar(0)
	for k, view := range e.views {
		support, one := view.Family.Support(), view
		one.Size = view.Group()
		var term *gorgonia.Node
		switch isVisible := e.Hidden() < 0; {
		case view.Role == layers.Given:
			continue
		case isVisible && e.Conjugate(k) == nil:
			term = f.logProbability(s, k, f.Family(s, k), f.Natural(s, k))
		case isVisible && e.Pairwise() && view.Conditional() != nil && view.NumStatistics() == 1 && (support.OneHot || len(support.Values) == 2):
			term = f.logProbability(s, k, view.Conditional(), layers.Stats{f.loneNatural(s, k)})
		case one.States() <= mostValues:
			term = f.someVariables(s, k, variables, noise)
		default:
			return b.Fail(fault.Inputf("a pseudo-likelihood sums over the values of each unit, and those of %s have more than %d; "+
				"train by score-matching if they are continuous, and otherwise by cd", view.Name, mostValues))
		}
		total = b.Add(total, b.Mean(term, graph.All))
	}
	return total
}

// logProbability returns that of block k's value in s, under the natural parameters eta.
func (f *Field) logProbability(s State, k int, family layers.Exponential, eta layers.Stats) *gorgonia.Node {
	b := f.b
	cells := family.LogBase(b, s[k][0])
	for i, t := range s[k] {
		cells = b.Add(cells, b.Mul(t, eta[i]))
	}
	return b.Sub(b.Sum(cells, 1), b.Sum(family.LogPartition(b, eta), 1))
}

// slope returns −∂E/∂x at the value x that block k has in s.
func (f *Field) slope(s State, k int) *gorgonia.Node {
	x := f.b.Alias(s[k][0])
	return f.b.Grad(f.b.Sum(f.b.Neg(f.Energy(s.With(k, layers.Stats{x}))), graph.All), x)[0]
}

// loneNatural returns the natural parameter of each variable of block k given all the others, in a pairwise energy.
//
// There −E = a·x + xSxᵀ/2. With B the part of S that couples a variable to itself, the slope has the term xB too many. And since
// x² = (low + high)x less a constant, for one-hot units as for two-valued ones, xBxᵀ/2 is really linear in x.
func (f *Field) loneNatural(s State, k int) *gorgonia.Node {
	b, view := f.b, f.energy.blocks[k]
	origin := make(State, len(s))
	S := b.Sub(f.slope(origin.With(k, layers.Stats{b.Eye(view.Size)}), k), f.slope(origin.With(k, f.zero(k, 1)), k))
	variable := f.columnsOf(view, func(j int) float64 { return float64(j / view.Group()) })
	B := b.Mul(S, b.Equal(variable, b.T(variable)))
	support := view.Family.Support()
	return b.Add(b.Sub(f.slope(s, k), b.MatMul(s[k][0], B)), b.Scale(b.Diag(B), (support.Min+support.Max)/2))
}

// columnsOf returns the row that has a value for each column of a block.
func (f *Field) columnsOf(block layers.Block, value func(column int) float64) *gorgonia.Node {
	row := dense.New(dense.Float64, 1, block.Size)
	for j := range row.F64 {
		row.F64[j] = value(j)
	}
	return f.b.Constant("columns", row.Tensor())
}

// someVariables returns log p(variable | the rest) times the number of view k's variables, for count of those in each row.
func (f *Field) someVariables(s State, k, count int, noise formula.Noise) *gorgonia.Node {
	b, view, rows := f.b, f.energy.blocks[k], s.Rows()
	all := view.Size / view.Group()
	count = min(count, all)
	copies := make(State, len(s))
	for block, t := range s {
		for _, x := range t {
			copies[block] = append(copies[block], b.Concat(0, slices.Repeat([]*gorgonia.Node{x}, count)...))
		}
	}
	inTurn := dense.New(dense.Float64, count*rows, 1)
	for i := range inTurn.F64 {
		inTurn.F64[i] = float64(i / rows)
	}
	picked := b.Constant("variables", inTurn.Tensor())
	if count < all {
		picked = b.Minimum(b.Floor(b.Scale(noise.Uniform(picked), float64(all))), b.Scalar(float64(all-1)))
	}
	x, isPicked := copies[k][0], b.Equal(picked, f.columnsOf(view, func(j int) float64 { return float64(j / view.Group()) }))

	one := view
	one.Size = view.Group()
	var logMasses, shares []*gorgonia.Node
	for state := range int(one.States()) {
		values := make([]float64, one.Size)
		one.State(values, state)
		value := f.columnsOf(view, func(j int) float64 { return values[j%one.Size] })
		changed := copies.With(k, view.Statistics(b, b.Where(isPicked, value, x)))
		logMasses = append(logMasses, b.Neg(f.FreeEnergy(changed)))
		share := b.Mul(x, value)
		if support := view.Family.Support(); !support.OneHot {
			share = shareOf(b, x, support.Values, state)
		}
		shares = append(shares, b.Sum(b.Mul(isPicked, share), 1))
	}
	logMass := b.Concat(1, logMasses...)
	logShare := b.Sub(logMass, b.LogSumExp(logMass, 1))
	return b.Scale(b.Sum(b.Mul(b.Concat(1, shares...), logShare), 1), float64(all))
}

// shareOf returns 1 where x is values[i], and 0 where it is another. A number between two values is a mean of those two.
func shareOf(b *graph.Builder, x *gorgonia.Node, values []float64, i int) *gorgonia.Node {
	share := b.Scalar(1)
	for _, neighbor := range values[max(i-1, 0):min(i+2, len(values))] {
		if neighbor != values[i] {
			share = b.Minimum(share, b.Scale(b.Sub(x, b.Scalar(neighbor)), 1/(values[i]-neighbor)))
		}
	}
	return b.Relu(share)
}

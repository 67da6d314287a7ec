// Package lasso finds the code a of one row x that minimises ‖x − aB‖² + Σ w_j |a_j|, in float64.
//
// The solvers work from a Gram and from a Row of correlations. All rows and threads share the Gram, unless the row's
// cells have weights, as they do where some are missing or the loss is another. Each solver owns its scratch memory,
// serves one thread and allocates nothing for a row; its answer depends on that row alone.
package lasso

import (
	"math"
	"slices"

	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

// lanes is the number of interleaved groups of atoms that kernel.LaneMaxima searches.
const lanes = 16

// Gram holds the inner products of a dictionary's atoms. The atoms are first scaled to unit length,
// so that tolerances and the choice of violators do not depend on their norms.
type Gram struct {
	Atoms, Columns int
	Width          int // Atoms, padded with zero atoms to a multiple of lanes

	source []float64 // the atoms as given, to notice when they change
	unit   []float64 // Width × Columns
	norms  []float64
	exact  []float64 // Width × Width
	rough  []float32 // the same, at half the memory traffic

	observed   int // the columns that count, which bounds the number of independent atoms
	byColumn   byColumn
	*weighting // nil unless Weighted made it
}

// NewGram returns the Gram of a dictionary of zeros.
func NewGram(atoms, columns int) *Gram {
	width := (atoms + lanes - 1) / lanes * lanes
	return &Gram{
		Atoms: atoms, Columns: columns, Width: width, observed: columns,
		source: memory.Make[float64](atoms * columns),
		unit:   memory.Make[float64](width * columns),
		norms:  make([]float64, width),
		exact:  memory.Make[float64](width * width),
		rough:  memory.Make[float32](width * width),
	}
}

// Update makes g describe these atoms, at no cost if it already does.
// It reports false, and changes nothing, if the length of one is not finite.
func (g *Gram) Update(atoms []float64) bool {
	if slices.Equal(atoms, g.source) {
		return true
	}
	if total := kernel.Dot(atoms, atoms); math.IsNaN(total) || math.IsInf(total, 0) {
		return false
	}
	copy(g.source, atoms)
	g.byColumn.current = false
	n := g.Columns
	for j := range g.Atoms {
		atom, unit := atoms[j*n:(j+1)*n], g.unit[j*n:(j+1)*n]
		g.norms[j] = math.Sqrt(kernel.Dot(atom, atom))
		clear(unit)
		if g.norms[j] > 0 {
			kernel.Axpy(1/g.norms[j], atom, unit)
		}
	}
	kernel.Gemm(false, true, g.Width, g.Width, n, 1, g.unit, n, g.unit, n, 0, g.exact, g.Width)
	kernel.Narrow(g.rough, g.exact)
	return true
}

// Correlate fills dst, rows × Width, with the Correlations of the rows of x.
func (g *Gram) Correlate(dst, x []float64) {
	n := g.Columns
	kernel.Gemm(false, true, len(x)/n, g.Width, n, 1, x, n, g.unit, n, 0, dst, g.Width)
}

// Norms returns the atoms' lengths, which the caller must not change.
func (g *Gram) Norms() []float64 { return g.norms[:g.Atoms] }

// row returns atom j's inner products. Only after that may they be read from exact or rough.
func (g *Gram) row(j int32) []float64 {
	if g.weighting != nil && g.due[j] {
		g.compute(j)
	}
	return g.exact[int(j)*g.Width:][:g.Width]
}

// Row is what a solver needs to know of x.
type Row struct {
	Correlations []float64 // with the unit atoms, from Gram.Correlate
	Length       float64   // ‖x‖
	X            []float64 // under a Loss, in place of the Correlations
}

// Solver minimises the objective of one row after another.
type Solver interface {
	// SetWeights sets w, one value from 0 to +Inf for each atom. It must follow every change to the Gram.
	SetWeights(w []float64)
	// Solve starts from code, and overwrites it.
	Solve(row Row, code []float64) Outcome
}

// End says why a solver stopped. Larger values are worse.
type End int

// The reasons to stop, in the order of optim.Termination.
const (
	Converged End = iota
	Stalled
	OutOfSteps
)

// Outcome describes how a row was solved.
type Outcome struct {
	End       End
	Steps     int
	Violation float64 // of the KKT conditions: the largest entry of the least subgradient
	Err       error   // from a Penalty or a Loss
}

// slopes computes the gradient of ‖x − aB‖², from the Gram rows of a's non-zeros alone.
type slopes struct {
	gram    *Gram
	support []int32
	values  []float64
	pull    []float64
}

func newSlopes(g *Gram) slopes {
	return slopes{g, make([]int32, g.Width+lanes), make([]float64, g.Width), make([]float64, g.Width)}
}

func (s *slopes) gradient(dst []float64, row Row, code []float64) {
	g := s.gram
	support := s.support[:kernel.NonZeros(s.support, code)]
	for i, j := range support {
		g.row(j)
		s.values[i] = code[j] * g.norms[j]
	}
	kernel.SubtractRows(s.pull, row.Correlations, g.exact, g.Width, support, s.values[:len(support)])
	for j := range dst {
		dst[j] = -2 * g.norms[j] * s.pull[j]
	}
}

// violation returns the size of the least subgradient of f(a) + w|a|, where f′(a) = slope.
func violation(a, slope, w float64, nonNegative bool) float64 {
	switch {
	case a > 0:
		return math.Abs(slope + w)
	case a < 0:
		return math.Abs(slope - w)
	case nonNegative:
		return max(0, -slope-w)
	default:
		return max(0, math.Abs(slope)-w)
	}
}

// feasible reports whether a coefficient of a warm start can be kept.
func feasible(a, w float64, nonNegative bool) bool {
	return math.Abs(a) <= math.MaxFloat64 && w <= math.MaxFloat64 && (a >= 0 || !nonNegative)
}

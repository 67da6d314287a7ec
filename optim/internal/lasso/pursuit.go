package lasso

import (
	"math"
	"slices"

	"github.com/harmonium/harmonium/internal/kernel"
)

// dependentPivot is the squared distance from the span of the chosen atoms within which another adds only rounding errors.
const dependentPivot = 1e-12

// Pursuit is orthogonal matching pursuit from the Gram matrix, as in Rubinstein, Zibulevsky and Elad (2008). It takes in the
// atom that is most correlated with the residual, fits all those taken by least squares, and repeats.
type Pursuit struct {
	gram     *Gram
	nonZeros int
	bound    float64

	factor       cholesky
	active, list []int32
	value, pulls []float64
	missed       float64 // ‖x − aB‖²
}

// NewPursuit returns a solver that stops at nonZeros atoms, or once ‖x − aB‖² is at most bound. A row with missing cells
// gets the share of that bound that it has observed.
func NewPursuit(g *Gram, nonZeros int, bound float64) *Pursuit {
	capacity := min(g.Atoms, g.Columns, nonZeros) + 1
	return &Pursuit{
		gram: g, nonZeros: nonZeros, bound: bound, factor: newCholesky(capacity),
		active: make([]int32, 0, capacity), list: make([]int32, g.Width+lanes), value: make([]float64, capacity), pulls: make([]float64, g.Width),
	}
}

// SetWeights implements Solver. A pursuit has no use for them.
func (*Pursuit) SetWeights([]float64) {}

// Solve implements Solver. A greedy choice may be worse than the last one, so the start's own atoms are fitted too, and
// are kept if they leave less error.
func (p *Pursuit) Solve(row Row, code []float64) (out Outcome) {
	least := math.Inf(1)
	if start := p.list[:kernel.NonZeros(p.list, code)]; len(start) > 0 && len(start) <= p.nonZeros {
		p.release(row)
		for _, j := range start {
			p.take(row, j)
		}
		least, out.Violation = p.missed, p.write(row, code)
	}
	bound, rounding := p.bound*float64(p.gram.observed)/float64(p.gram.Columns), slack*noise*row.Length
	for p.release(row); len(p.active) < p.nonZeros && p.missed > bound; out.Steps++ {
		if j, pull := p.mostCorrelated(row); pull <= rounding || !p.take(row, j) {
			if p.bound > 0 && min(p.missed, least) > bound+rounding*row.Length {
				out.End = Stalled
			}
			break
		}
	}
	if p.missed < least {
		out.Violation = p.write(row, code)
	}
	return out
}

func (p *Pursuit) release(row Row) {
	p.active, p.factor.n, p.missed = p.active[:0], 0, row.Length*row.Length
}

func (p *Pursuit) mostCorrelated(row Row) (atom int32, pull float64) {
	p.factor.solve(p.value)
	kernel.SubtractRows(p.pulls, row.Correlations, p.gram.exact, p.gram.Width, p.active, p.value[:len(p.active)])
	kernel.Map(kernel.Abs, p.pulls, p.pulls)
	for _, j := range p.active {
		p.pulls[j] = 0
	}
	pull = kernel.Max(p.pulls)
	return int32(slices.Index(p.pulls, pull)), pull
}

// take adds atom j, unless it depends on the others.
func (p *Pursuit) take(row Row, j int32) bool {
	n, products := len(p.active), p.gram.row(j)
	if n == p.gram.observed {
		return false
	}
	for i, k := range p.active {
		p.factor.border()[i] = products[k]
	}
	pivot := p.factor.pivot(products[j])
	if pivot <= dependentPivot {
		return false
	}
	p.factor.grow(pivot, row.Correlations[j])
	p.active, p.missed = append(p.active, j), p.missed-p.factor.z[n]*p.factor.z[n]
	return true
}

// write overwrites code with the least-squares fit, and returns the largest slope of the error along one of its atoms.
func (p *Pursuit) write(row Row, code []float64) (violation float64) {
	clear(code)
	p.factor.solve(p.value)
	for i, j := range p.active {
		products, pull := p.gram.row(j), row.Correlations[j]
		for n, k := range p.active {
			pull -= products[k] * p.value[n]
		}
		code[j] = p.value[i] / p.gram.norms[j]
		violation = max(violation, 2*p.gram.norms[j]*math.Abs(pull))
	}
	return violation
}

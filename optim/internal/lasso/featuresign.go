package lasso

import (
	"math"

	"github.com/harmonium/harmonium/internal/kernel"
)

const (
	// noise is the rounding error of a pull, relative to ‖x‖ + ‖a‖₁. Smaller violations are ignored.
	noise = 1e-14
	// An answer counts as converged if it violates by less than this many times the noise.
	slack = 1000
	// An atom whose squared distance from the active span is below leastPivot is taken to lie in it.
	leastPivot = 1e-14
	// A pivot below smallPivot leaves errors in the factor's right-hand side when its atom is swapped in.
	smallPivot = 1e-4
	// refinements bounds the rounds of iterative refinement for a row.
	refinements = 3
)

// FeatureSign is the active-set method of Lee, Battle, Raina and Ng (2007). Once the signs of the
// non-zeros are guessed, the objective is a quadratic with a closed-form minimum; the search walks
// towards it, drops an atom that reaches zero on the way, and takes in atoms that violate optimality.
//
// It works on unit atoms and half the objective. An atom's pull is its correlation with the
// residual. At the minimum, pull = sign × threshold for the active atoms, and |pull| ≤ threshold for
// the others.
type FeatureSign struct {
	gram        *Gram
	nonNegative bool
	maxSteps    int
	threshold   []float64

	row    Row
	steps  int
	size   float64 // ‖x‖ + ‖a‖₁, the scale of rounding errors
	factor cholesky
	active []int32
	value  []float64 // these three follow the order of active
	sign   []float64
	target []float64
	screen
}

// NewFeatureSign returns a search that solves at most maxSteps quadratics for a row.
// If maxSteps is 0, the budget is far more than any row is known to need.
func NewFeatureSign(g *Gram, nonNegative bool, maxSteps int) *FeatureSign {
	capacity := min(g.Atoms, g.Columns+1)
	if maxSteps == 0 {
		maxSteps = 1000 + 100*capacity
	}
	return &FeatureSign{
		gram: g, nonNegative: nonNegative, maxSteps: maxSteps,
		threshold: make([]float64, g.Width),
		factor:    newCholesky(capacity),
		active:    make([]int32, 0, capacity),
		value:     make([]float64, capacity),
		sign:      make([]float64, capacity),
		target:    make([]float64, capacity),
		screen:    newScreen(g.Width),
	}
}

// SetWeights implements Solver.
func (s *FeatureSign) SetWeights(w []float64) {
	for j, norm := range s.gram.norms {
		s.threshold[j] = math.Inf(1)
		if norm > 0 {
			s.threshold[j] = w[j] / (2 * norm)
		}
	}
	kernel.Narrow(s.limit, s.threshold)
}

// Solve implements Solver.
func (s *FeatureSign) Solve(row Row, code []float64) Outcome {
	s.row, s.steps = row, 0
	kernel.Narrow(s.roughCorrelations, row.Correlations)
	s.start(code)
	var worst excess
	for round := 0; ; round++ {
		worst = s.admitViolators()
		inside := s.activeExcess()
		worst.merge(inside)
		if inside.unit <= 4*noise*s.size || round == refinements || s.steps >= s.maxSteps {
			break
		}
		s.refine()
	}
	for i, j := range s.active {
		code[j] = s.value[i] / s.gram.norms[j]
		s.limit[j] = float32(s.threshold[j])
	}
	out := Outcome{Steps: s.steps, Violation: worst.violation}
	if worst.unit > slack*noise*s.size {
		out.End = Stalled
		if s.steps >= s.maxSteps {
			out.End = OutOfSteps
		}
	}
	return out
}

// start activates the non-zeros of code, but for those that depend on others, and clears code.
func (s *FeatureSign) start(code []float64) {
	s.active, s.factor.n, s.size = s.active[:0], 0, s.row.Length
	for _, j := range s.list[:kernel.NonZeros(s.list, code)] {
		a := code[j]
		code[j] = 0
		if len(s.active) == s.gram.Columns || !feasible(a, s.threshold[j], s.nonNegative) {
			continue
		}
		s.pullOn(j)
		if pivot := s.factor.pivot(s.gram.row(j)[j]); pivot > math.Sqrt(leastPivot) {
			s.activate(j, math.Copysign(1, a), a*s.gram.norms[j], pivot)
		}
	}
	s.descend()
}

// pullOn returns the pull on atom j, and leaves its Gram entries in the factor's border.
func (s *FeatureSign) pullOn(j int32) float64 {
	products, pull := s.gram.row(j), s.row.Correlations[j]
	border, value := s.factor.border()[:len(s.active)], s.value[:len(s.active)]
	for i, k := range s.active {
		border[i] = products[k]
		pull -= products[k] * value[i]
	}
	return pull
}

// enter activates atom j if it violates optimality, and moves to the new minimum.
// It reports whether the code changed.
func (s *FeatureSign) enter(j int32) bool {
	pull := s.pullOn(j)
	if s.beyond(j, pull) <= noise*s.size {
		return false
	}
	// If j lies in the active span, the quadratic has no minimum: it falls along a line that leaves
	// the residual alone. A pivot the size of a rounding error puts the target far down that line, so
	// the step ends where another atom reaches zero, and that atom's removal cures the factor.
	n := len(s.active)
	pivot := s.factor.pivot(s.gram.row(j)[j])
	dependent := pivot < leastPivot || n == s.gram.Columns
	s.activate(j, math.Copysign(1, pull), 0, max(pivot, leastPivot))
	leaving, share := s.aim()
	if s.target[n]*s.sign[n] <= 0 || dependent && leaving < 0 {
		s.deactivate(n) // neither can happen unless the violation was a rounding error
		return false
	}
	if s.advance(leaving, share) {
		return true
	}
	if pivot < smallPivot {
		s.resetRightHandSide()
	}
	s.descend()
	return true
}

// descend moves to the minimum over the active atoms, dropping those that reach zero.
func (s *FeatureSign) descend() {
	for len(s.active) > 0 {
		if s.advance(s.aim()) {
			return
		}
	}
}

// aim solves the quadratic for the current signs. It returns the atom that first reaches zero on the
// way there, or −1, and the share of the way at which it does.
func (s *FeatureSign) aim() (leaving int, share float64) {
	s.steps++
	s.factor.solve(s.target)
	leaving, share = -1, math.Inf(1)
	sign := s.sign[:len(s.active)]
	for i, t := range s.target[:len(sign)] {
		// A free coefficient has no kink at zero, and may pass through.
		if t*sign[i] >= 0 || s.threshold[s.active[i]] == 0 && !s.nonNegative {
			continue
		}
		if at := s.value[i] / (s.value[i] - t); at < share {
			leaving, share = i, at
		}
	}
	return leaving, share
}

// advance takes the step that aim found, and reports whether it reached the target.
func (s *FeatureSign) advance(leaving int, share float64) bool {
	value := s.value[:len(s.active)]
	if leaving < 0 {
		size := s.row.Length
		for i, t := range s.target[:len(value)] {
			value[i] = t
			size += math.Abs(t)
		}
		s.size = size
		return true
	}
	share = max(0, min(share, 1)) // a tie can leave a value a rounding error past zero
	for i, t := range s.target[:len(value)] {
		value[i] += share * (t - value[i])
	}
	s.deactivate(leaving)
	return false
}

func (s *FeatureSign) activate(j int32, sign, value, pivot float64) {
	n := len(s.active)
	s.active = append(s.active, j)
	s.sign[n], s.value[n], s.limit[j] = sign, value, closed
	s.factor.grow(pivot, s.rightHandSide(n))
}

func (s *FeatureSign) deactivate(i int) {
	j, n := s.active[i], len(s.active)
	s.limit[j] = float32(s.threshold[j])
	s.active = append(s.active[:i], s.active[i+1:]...)
	copy(s.value[i:], s.value[i+1:n])
	copy(s.sign[i:], s.sign[i+1:n])
	s.factor.remove(i)
}

func (s *FeatureSign) rightHandSide(i int) float64 {
	j := s.active[i]
	return s.row.Correlations[j] - s.sign[i]*s.threshold[j]
}

func (s *FeatureSign) resetRightHandSide() {
	z := s.factor.z[:len(s.active)]
	for i := range z {
		z[i] = s.rightHandSide(i)
	}
	s.factor.forward(z)
}

// activeExcess measures the active atoms' conditions from the Gram matrix, not from the factor,
// and leaves their errors in target.
func (s *FeatureSign) activeExcess() (worst excess) {
	errors, value := s.target[:len(s.active)], s.value[:len(s.active)]
	for i, j := range s.active {
		products, v := s.gram.row(j), value[i]
		e := s.rightHandSide(i) - products[j]*v
		for p, k := range s.active[:i] {
			e -= products[k] * value[p]
			errors[p] -= products[k] * v
		}
		errors[i] = e
	}
	for i, j := range s.active {
		worst.note(math.Abs(errors[i]), s.gram.norms[j])
	}
	return worst
}

// refine corrects the code for the errors that activeExcess found.
func (s *FeatureSign) refine() {
	errors := s.target[:len(s.active)]
	s.factor.forward(errors)
	kernel.Axpy(1, errors, s.factor.z[:len(errors)])
	s.descend()
}

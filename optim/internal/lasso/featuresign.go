package lasso

import (
	"math"

	"github.com/harmonium/harmonium/internal/kernel"
)

const (
	// noise is the rounding error of a pull, relative to ‖x‖ + ‖a‖₁. Smaller violations are ignored.
	noise = 1e-15
	// An answer counts as converged if it violates by less than this many times the noise.
	slack = 1e4
	// An atom whose squared distance from the active span is below smallPivot enters by exchange.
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
	capacity := min(g.Atoms, g.Columns) + 1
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
	warm := s.start(code)
	worst := s.search()
	if warm && worst.unit > slack*noise*row.Length && s.steps < s.maxSteps {
		// Among many minima, the start led to one whose atoms are nearly dependent.
		s.release()
		s.start(code)
		worst = s.search()
	}
	for i, j := range s.active {
		code[j] = s.value[i] / s.gram.norms[j]
	}
	s.release()
	out := Outcome{Steps: s.steps, Violation: worst.violation}
	if worst.unit > slack*noise*s.size {
		out.End = Stalled
		if s.steps >= s.maxSteps {
			out.End = OutOfSteps
		}
	}
	return out
}

// search goes from a minimum over the active atoms to the minimum over all.
func (s *FeatureSign) search() excess {
	for round := 0; ; round++ {
		worst, inside := s.admitViolators(), s.activeExcess()
		if inside.unit <= 4*noise*s.size || round == refinements || s.steps >= s.maxSteps {
			worst.merge(inside)
			return worst
		}
		s.refine()
	}
}

// release empties the active set.
func (s *FeatureSign) release() {
	for _, j := range s.active {
		s.limit[j] = float32(s.threshold[j])
	}
	s.active, s.factor.n = s.active[:0], 0
}

// start activates the non-zeros of code, but for those that depend on others, and clears code.
// It reports whether there were any.
func (s *FeatureSign) start(code []float64) (warm bool) {
	s.size = s.row.Length
	for _, j := range s.list[:kernel.NonZeros(s.list, code)] {
		a := code[j]
		code[j] = 0
		// No pull at the minimum exceeds ‖x‖, and a threshold far above it would swamp the right-hand side.
		if len(s.active) == s.gram.observed || s.threshold[j] >= s.row.Length || !feasible(a, 0, s.nonNegative) {
			continue
		}
		s.pullOn(j)
		if pivot := s.factor.pivot(s.gram.row(j)[j]); pivot > smallPivot {
			s.activate(j, math.Copysign(1, a), a*s.gram.norms[j], pivot)
		}
	}
	warm = len(s.active) > 0
	s.descend()
	return warm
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
// It reports whether the code changed. An atom near the active span enters only if it is the worst
// violator, since a worse one makes for a better conditioned active set.
func (s *FeatureSign) enter(j int32, worst bool) bool {
	pull := s.pullOn(j)
	by := s.beyond(j, pull)
	if by <= noise*s.size {
		return false
	}
	n, sign := len(s.active), math.Copysign(1, pull)
	pivot := s.factor.pivot(s.gram.row(j)[j])
	if pivot < smallPivot || n == s.gram.observed {
		return worst && s.exchange(j, sign, by, pivot)
	}
	s.activate(j, sign, 0, pivot)
	leaving, share := s.aim()
	if s.target[n]*sign <= 0 {
		s.deactivate(n) // only rounding can turn a violator back
		return false
	}
	if !s.advance(leaving, share) {
		s.descend()
	}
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
		if t*sign[i] >= 0 || s.free(i) {
			continue
		}
		left := max(0, sign[i]*s.value[i]) // a tie can leave a value a rounding error past zero
		if at := left / (left - sign[i]*t); at < share {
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

package lasso

import (
	"math"

	"github.com/harmonium/harmonium/internal/kernel"
)

// exchange takes in a violator j that lies in or near the span of the active atoms, where the
// quadratic that feature-sign search would solve is singular. It reports whether the code changed.
//
// Let b_j ≈ Σ u_i b_i. Raising |a_j| while lowering the others in the ratio u leaves the residual,
// and so every active pull, as it is, and lowers the ℓ1 term at the rate by. As in the simplex
// method, that goes on until an atom reaches zero and leaves; j is then independent of the rest.
func (s *FeatureSign) exchange(j int32, sign, by, pivot float64) bool {
	grown, moved := 0.0, false
	for {
		n := len(s.active)
		u := s.target[:n]
		copy(u, s.factor.border())
		s.factor.backward(u)
		// As a combination of the others, j inherits their rounding errors this many times over.
		gain := 1.0
		for _, x := range u {
			gain += math.Abs(x)
		}
		if !moved && by <= noise*s.size*gain/2 {
			return false
		}
		independent := n < s.gram.observed && pivot > noise*gain*gain
		leaving, reach := s.firstToVanish(u, sign, gain)
		if independent && (pivot >= smallPivot || by <= reach*pivot) {
			s.activate(j, sign, sign*grown, pivot)
			s.descend()
			return true
		}
		if leaving < 0 {
			// The objective is bounded below, so a descent without end is an artefact of rounding.
			if moved {
				s.descend()
			}
			return moved
		}
		s.steps++
		kernel.Axpy(-sign*reach, u, s.value[:n])
		s.deactivate(leaving)
		grown, by, moved = grown+reach, by-reach*max(pivot, 0), true
		s.pullOn(j)
		pivot = s.factor.pivot(s.gram.row(j)[j])
	}
}

// firstToVanish returns the active atom that first reaches zero in an exchange, or −1, and how
// far |a_j| grows until then. It passes over entries of u that may be rounding errors.
func (s *FeatureSign) firstToVanish(u []float64, sign, gain float64) (leaving int, reach float64) {
	leaving, reach = -1, math.Inf(1)
	for i, x := range u {
		if rate := sign * s.sign[i] * x; rate > 1e-11*gain && !s.free(i) {
			if at := max(0, s.sign[i]*s.value[i]) / rate; at < reach {
				leaving, reach = i, at
			}
		}
	}
	return leaving, reach
}

// free reports whether active atom i has no kink at zero, so that it may pass through.
func (s *FeatureSign) free(i int) bool { return s.threshold[s.active[i]] == 0 && !s.nonNegative }

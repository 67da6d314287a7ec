package lasso

import (
	"math"

	"github.com/harmonium/harmonium/internal/kernel"
)

// nominees is the most atoms that one pass over the gradient puts forward.
const nominees = 8

// closed is the limit of an atom that cannot enter: an active one, or one of zero length.
var closed = float32(math.Inf(1))

// screen is the memory with which feature-sign search looks for atoms that violate optimality.
//
// Computing every pull is bound by memory traffic, so it is done in float32, and only to nominate:
// an atom enters on its exact pull. The float32 pass also ends the search if every atom clears its
// threshold by more than that pass's worst possible error. Otherwise an exact pass decides.
type screen struct {
	limit             []float32 // the thresholds, or closed
	roughCorrelations []float32
	roughValues       []float32
	roughPulls        []float32
	pulls             []float64
	list              []int32
	best              [lanes]float32
	at                [lanes]int32
}

func newScreen(width int) screen {
	vector := func() []float32 { return make([]float32, width) }
	return screen{
		limit: vector(), roughCorrelations: vector(), roughValues: vector(), roughPulls: vector(),
		pulls: make([]float64, width), list: make([]int32, width+lanes),
	}
}

// excess is the largest violation met, for unit atoms and for the objective as it was given.
type excess struct{ unit, violation float64 }

func (e *excess) note(unit, norm float64) { e.merge(excess{unit, 2 * norm * unit}) }

func (e *excess) merge(other excess) {
	if other.unit > e.unit {
		e.unit = other.unit
	}
	if other.violation > e.violation {
		e.violation = other.violation
	}
}

// beyond returns how far a pull on the inactive atom j is past its threshold.
func (s *FeatureSign) beyond(j int32, pull float64) float64 {
	if !s.nonNegative {
		pull = math.Abs(pull)
	}
	return pull - s.threshold[j]
}

// admitViolators takes in atoms until none can enter, and returns what the inactive ones still violate by.
func (s *FeatureSign) admitViolators() excess {
	for {
		// Outside this range, float32 would overflow or lose its relative precision.
		if s.size > 1e-25 && s.size < 1e25 {
			entered, optimal := s.roughPass()
			if optimal {
				return excess{}
			}
			if entered {
				continue
			}
		}
		if entered, worst := s.exactPass(); !entered {
			return worst
		}
	}
}

// roughPass nominates the worst atom of each lane, and tries them from the worst down.
func (s *FeatureSign) roughPass() (entered, optimal bool) {
	g, n := s.gram, len(s.active)
	kernel.Narrow(s.roughValues[:n], s.value[:n])
	kernel.SubtractRows(s.roughPulls, s.roughCorrelations, g.rough, g.Width, s.active, s.roughValues[:n])
	mirror := float32(-1)
	if s.nonNegative {
		mirror = 1
	}
	kernel.LaneMaxima(s.roughPulls, s.limit, mirror, &s.best, &s.at)

	// A sum of n products errs by at most about n half-ulps of the sum of their sizes.
	margin := float32(float64(n+8) * 0x1p-24 * s.size)
	count := 0
	for lane := range lanes {
		by, j := s.best[lane], s.at[lane]
		if by < -margin {
			continue
		}
		i := count
		for ; i > 0 && s.best[i-1] < by; i-- {
			s.best[i], s.at[i] = s.best[i-1], s.at[i-1]
		}
		s.best[i], s.at[i] = by, j
		count++
	}
	for _, j := range s.at[:min(count, nominees)] {
		if s.steps < s.maxSteps && s.enter(j, !entered) {
			entered = true
		}
	}
	return entered, count == 0
}

// exactPass tries the violators from the worst down, until one enters.
func (s *FeatureSign) exactPass() (entered bool, worst excess) {
	g := s.gram
	kernel.SubtractRows(s.pulls, s.row.Correlations, g.exact, g.Width, s.active, s.value[:len(s.active)])
	for _, j := range s.active {
		s.pulls[j] = 0
	}
	violators := s.list[:0]
	for j, pull := range s.pulls {
		if by := s.beyond(int32(j), pull); by > 0 {
			worst.note(by, g.norms[j])
			if by > noise*s.size {
				s.pulls[j], violators = by, append(violators, int32(j))
			}
		}
	}
	for len(violators) > 0 && s.steps < s.maxSteps {
		first := 0
		for i, j := range violators {
			if s.pulls[j] > s.pulls[violators[first]] {
				first = i
			}
		}
		if s.enter(violators[first], true) {
			return true, worst
		}
		violators[first] = violators[0]
		violators = violators[1:]
	}
	return false, worst
}

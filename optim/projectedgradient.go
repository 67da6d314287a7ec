package optim

import (
	"math"

	"github.com/harmonium/harmonium/internal/kernel"
)

const (
	projectedGradientName = "projected gradient"
	defaultProjectedSteps = 5000

	// A step under a loss costs a pass over the data, and the codes are about to change. So the search is done once the
	// violation has fallen to this share of what it was.
	lossProgress = 0.1
	// mostCurvature is where the search for a short enough step gives up.
	mostCurvature = 1e9
)

func init() {
	AtomMethods.Register("projected-gradient", "accelerated gradient steps, each projected onto the unit ball", func() AtomMethod {
		return &ProjectedGradient{AtomOptions{}.orSteps(defaultProjectedSteps)}
	})
}

// ProjectedGradient finds atoms by gradient steps that are projected back onto the unit ball. Each
// atom's step is scaled by how much it is used; the steps have momentum, which restarts whenever the
// objective would rise.
//
// It takes any loss, missing cells, and penalties and constraints on the atoms. The other methods turn to it for those.
// The zero value is ready to use.
type ProjectedGradient struct {
	AtomOptions `option:",inline"`
}

var _ AtomMethod = ProjectedGradient{}

// BindAtoms implements AtomMethod.
func (m ProjectedGradient) BindAtoms(p SparseProblem) (SparseSolver, error) {
	return newAtomSolver(p, projectedGradientName, m.orSteps(defaultProjectedSteps), new(projectedSearch).minimise)
}

type projectedSearch struct {
	ahead atomPoint // the extrapolated point
}

func (s *projectedSearch) minimise(f *atomFit) (Termination, int) {
	s.ahead.resize(f.n * f.d)
	s.ahead.copyFrom(&f.best)
	goal := f.Tolerance
	if f.hasLoss() {
		goal = max(goal, lossProgress*f.violation(&f.best))
	}
	curvature, t := 1.0, 1.0
	for steps := 0; ; steps++ {
		switch {
		case f.err != nil:
			return Stalled, steps
		case f.violation(&f.best) <= goal:
			return Converged, steps
		case steps == f.MaxSteps:
			return OutOfSteps, steps
		}
		for !s.propose(f, curvature) && curvature < mostCurvature {
			curvature *= 1.5
		}
		switch descends := f.change(&f.best, &f.next) < 0; {
		case descends:
			later := (1 + math.Sqrt(1+4*t*t)) / 2
			f.best, f.next = f.next, f.best
			if s.extrapolate(f, (t-1)/later) {
				t = later
				continue
			}
		case t > 1:
		case f.terms == nil || curvature >= mostCurvature:
			return Stalled, steps
		default: // propose has not seen how the penalties curve.
			curvature *= 4
		}
		s.ahead.copyFrom(&f.best)
		t = 1
	}
}

// extrapolate goes on past f.best, from the point before it in f.next. It reports whether the objective is finite there.
func (s *projectedSearch) extrapolate(f *atomFit, momentum float64) bool {
	if momentum == 0 {
		s.ahead.copyFrom(&f.best)
		return true
	}
	kernel.Axpby(s.ahead.b, 1+momentum, f.best.b, -momentum, f.next.b)
	if f.terms == nil { // The slope is affine.
		kernel.Axpby(s.ahead.slope, 1+momentum, f.best.slope, -momentum, f.next.slope)
		return true
	}
	f.measure(&s.ahead)
	return s.ahead.isFinite()
}

// propose steps from the extrapolated point to f.next, and reports whether the data term curves no
// more along that step than was assumed.
func (s *projectedSearch) propose(f *atomFit, curvature float64) bool {
	f.step(f.next.b, &s.ahead, curvature)
	f.measure(&f.next)
	var actual, assumed float64
	for j := range f.n {
		for i := j * f.d; i < (j+1)*f.d; i++ {
			by := f.next.b[i] - s.ahead.b[i]
			actual += by * (f.next.slope[i] - s.ahead.slope[i])
			assumed += by * by * f.metric[j]
		}
	}
	return actual <= curvature*assumed
}

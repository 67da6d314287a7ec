package optim

import "math"

const defaultProjectedSteps = 5000

func init() {
	AtomMethods.Register("projected-gradient", "accelerated gradient steps, each projected onto the unit ball", func() AtomMethod {
		return &ProjectedGradient{AtomOptions{}.orSteps(defaultProjectedSteps)}
	})
}

// ProjectedGradient finds atoms by gradient steps that are projected back onto the unit ball. Each
// atom's step is scaled by how much it is used; the steps have momentum, which restarts whenever the
// objective would rise. The zero value is ready to use.
type ProjectedGradient struct {
	AtomOptions `option:",inline"`
}

var _ AtomMethod = ProjectedGradient{}

// BindAtoms implements AtomMethod.
func (m ProjectedGradient) BindAtoms(p SparseProblem) (SparseSolver, error) {
	return newAtomSolver(p, "projected gradient", m.orSteps(defaultProjectedSteps), new(projectedSearch).minimise)
}

type projectedSearch struct {
	ahead atomPoint // the extrapolated point; the slope is affine, so it is extrapolated too
}

func (s *projectedSearch) minimise(f *atomFit) (Termination, int) {
	s.ahead.resize(f.n * f.d)
	s.ahead.copyFrom(f.best)
	curvature, t := 1.0, 1.0
	for steps := 0; ; steps++ {
		switch {
		case f.violation(f.best) <= f.Tolerance:
			return Converged, steps
		case steps == f.MaxSteps:
			return OutOfSteps, steps
		}
		// The curvature of G scaled to a unit diagonal is at most its order.
		for !s.propose(f, curvature) && curvature < float64(f.n) {
			curvature *= 1.5
		}
		if f.change(f.best, f.next) >= 0 {
			if t == 1 {
				return Stalled, steps
			}
			s.ahead.copyFrom(f.best)
			t = 1
			continue
		}
		later := (1 + math.Sqrt(1+4*t*t)) / 2
		momentum := (t - 1) / later
		for i, b := range f.next.b {
			s.ahead.b[i] = b + momentum*(b-f.best.b[i])
			s.ahead.slope[i] = f.next.slope[i] + momentum*(f.next.slope[i]-f.best.slope[i])
		}
		f.best, f.next, t = f.next, f.best, later
	}
}

// propose steps from the extrapolated point to f.next, and reports whether the objective curves no
// more along that step than was assumed.
func (s *projectedSearch) propose(f *atomFit, curvature float64) bool {
	for j := range f.n {
		step, from, slope := 1/(curvature*f.usage(j)), f.row(s.ahead.b, j), f.row(s.ahead.slope, j)
		for i, b := range from {
			f.next.b[j*f.d+i] = b - step*slope[i]
		}
	}
	f.settle(f.next)
	var actual, assumed float64
	for j := range f.n {
		usage := f.usage(j)
		for i := j * f.d; i < (j+1)*f.d; i++ {
			by := f.next.b[i] - s.ahead.b[i]
			actual += by * (f.next.slope[i] - s.ahead.slope[i])
			assumed += by * by * usage
		}
	}
	return actual <= curvature*assumed
}

package optim

import (
	"math"

	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/optim/internal/spd"
)

const (
	defaultNewtonSteps = 50
	// anchor × G_jj‖b_j − start‖² is added to the objective. That makes G + Λ invertible when the codes
	// have dependent columns, and picks the minimum nearest to the start.
	anchor = 1e-9
)

func init() {
	AtomMethods.Register("lagrange-dual", "Newton's method on the dual, which has one variable for each atom", func() AtomMethod {
		return &LagrangeDual{AtomOptions{}.orSteps(defaultNewtonSteps)}
	})
}

// LagrangeDual finds atoms as Lee, Battle, Raina and Ng (2007) do. With G = AᵀA, C = AᵀX and a
// multiplier λ_j ≥ 0 for each constraint, the best atoms are B = (G + Λ)⁻¹C, and the dual is
//
//	D(λ) = −tr(CᵀB) − Σ λ_j,   ∂D/∂λ_j = ‖b_j‖² − 1,   ∂²D/∂λ² = −2 (BBᵀ) ∘ (G + Λ)⁻¹.
//
// Projected Newton steps maximise it. Each costs the cube of the number of atoms. When there are
// fewer rows than atoms the dual can be too flat to pin the atoms down, and sweeps of BlockDescent
// finish the work. The zero value is ready to use.
type LagrangeDual struct {
	AtomOptions `option:",inline"`
}

var _ AtomMethod = LagrangeDual{}

// BindAtoms implements AtomMethod.
func (m LagrangeDual) BindAtoms(p SparseProblem) (SparseSolver, error) {
	return newAtomSolver(p, "Newton's method on the Lagrange dual", m.orSteps(defaultNewtonSteps), new(dualSearch).minimise)
}

type dualSearch struct {
	*atomFit
	lambda, trial, ascent, direction []float64
	free                             []int
	anchored                         []float64 // C with the anchor's term
	inverse, work, factor, hessian   []float64 // n × n; inverse is (G + Λ)⁻¹
}

func (s *dualSearch) minimise(f *atomFit) (Termination, int) {
	s.prepare(f)
	steps := 0
	value, ok := s.evaluate(s.lambda)
	for ; ok && s.gap() > f.Tolerance && steps < f.MaxSteps; steps++ {
		if ok = s.aim(); ok {
			value, ok = s.search(value)
		}
	}
	f.settle(&f.best)
	if !(f.change(&f.start, &f.best) < 0) {
		f.best.copyFrom(&f.start)
	}
	end, sweeps := sweepAtoms(f, f.MaxSteps)
	return end, steps + sweeps
}

// prepare starts each multiplier at what it would be if the other atoms stayed where they are.
func (s *dualSearch) prepare(f *atomFit) {
	s.atomFit = f
	for _, v := range []*[]float64{&s.lambda, &s.trial, &s.ascent, &s.direction} {
		*v = resized(*v, f.n)
	}
	for _, m := range []*[]float64{&s.inverse, &s.work, &s.factor, &s.hessian} {
		*m = resized(*m, f.n*f.n)
	}
	s.anchored = resized(s.anchored, len(f.c))
	copy(s.anchored, f.c)
	for j := range f.n {
		s.lambda[j] = f.usage(j) * max(0, f.freeLength(&f.start, j)-1)
		kernel.Axpy(anchor*f.usage(j), f.row(f.start.b, j), f.row(s.anchored, j))
	}
}

// freeLength returns the length that atom j would take if it alone were optimised, without its constraint.
func (f *atomFit) freeLength(p *atomPoint, j int) float64 {
	atom, slope, step := f.row(p.b, j), f.row(p.slope, j), 1/f.usage(j)
	return math.Sqrt(max(0, kernel.Dot(atom, atom)-2*step*kernel.Dot(atom, slope)+step*step*kernel.Dot(slope, slope)))
}

// evaluate returns D(λ), and leaves its atoms in best and its gradient in ascent.
func (s *dualSearch) evaluate(lambda []float64) (value float64, ok bool) {
	n, d := s.n, s.d
	copy(s.work, s.g)
	for j := range n {
		s.work[j*n+j] += anchor*s.usage(j) + lambda[j]
	}
	if !spd.InverseFactor(s.factor, s.work, n) {
		return 0, false
	}
	// Two triangular products keep B accurate where one with the explicit inverse would not.
	kernel.Gemm(false, false, n, d, n, 1, s.factor, n, s.anchored, d, 0, s.next.b, d)
	kernel.Gemm(true, false, n, d, n, 1, s.factor, n, s.next.b, d, 0, s.best.b, d)
	value = -kernel.Dot(s.next.b, s.next.b)
	for j := range n {
		atom := s.row(s.best.b, j)
		s.ascent[j] = kernel.Dot(atom, atom) - 1
		value -= lambda[j]
	}
	return value, true
}

// gap lists the multipliers that are free to move, and returns how far their atoms are from length 1.
func (s *dualSearch) gap() (worst float64) {
	s.free = s.free[:0]
	for j, slope := range s.ascent {
		if s.lambda[j] > 0 || slope > 0 {
			s.free = append(s.free, j)
			worst = max(worst, math.Abs(slope)/2)
		}
	}
	return worst
}

// aim finds the Newton direction. A multiplier that its own curvature would send below 0 is sent to 0
// and kept out of the system, where it would bend the others' steps for a move that it cannot make.
func (s *dualSearch) aim() bool {
	n, d := s.n, s.d
	kernel.Gemm(true, false, n, n, n, 1, s.factor, n, s.factor, n, 0, s.inverse, n)
	kernel.Gemm(false, true, n, n, d, 2, s.best.b, d, s.best.b, d, 0, s.work, n)
	clear(s.direction)
	moving := s.free[:0]
	for _, j := range s.free {
		if curvature := s.work[j*n+j] * s.inverse[j*n+j]; s.lambda[j]*curvature+s.ascent[j] <= 0 {
			s.direction[j] = -s.lambda[j]
		} else {
			moving = append(moving, j)
		}
	}
	m := len(moving)
	slope := s.trial[:m]
	for p, i := range moving {
		for q, j := range moving {
			s.hessian[p*m+q] = s.work[i*n+j] * s.inverse[i*n+j]
		}
		s.hessian[p*m+p] *= 1 + 1e-12
		slope[p] = s.ascent[i]
	}
	if !spd.InverseFactor(s.work, s.hessian, m) {
		return false
	}
	step := s.hessian[:m]
	clear(step)
	for p := range m {
		row := s.work[p*m:][:m]
		kernel.Axpy(kernel.Dot(row, slope), row, step)
	}
	for p, j := range moving {
		s.direction[j] = step[p]
	}
	return true
}

// search halves the step until the dual does not fall.
func (s *dualSearch) search(from float64) (float64, bool) {
	for share := 1.0; share > 1e-6; share /= 2 {
		for j, lambda := range s.lambda {
			s.trial[j] = max(0, lambda+share*s.direction[j])
		}
		if value, ok := s.evaluate(s.trial); ok && value >= from-1e-14*math.Abs(from) {
			s.lambda, s.trial = s.trial, s.lambda
			return value, true
		}
	}
	return from, false
}

package optim

import (
	"cmp"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/registry"
)

const (
	defaultAtomTolerance = 1e-6
	defaultRelax         = 1.8
)

// AtomOptions are common to the methods for atoms. A zero field stands for the method's default.
type AtomOptions struct {
	Tolerance float64 `option:"tolerance" help:"the KKT violation to reach, in lengths of an atom" above:"0"`
	MaxSteps  int     `option:"max_steps" help:"the most steps for one batch" min:"1"`

	// Alternation zigzags: the codes hold the atoms back, and the atoms the codes. Going past the best
	// atoms for the present codes saves passes, and on a quadratic any factor below 2 still descends.
	// It would only magnify the noise of mini-batches, so it is not applied while Moments.Keep is above 0.
	Relax float64 `option:"relax" help:"on full batches, go this many times as far as the best atoms, where that still lowers the objective; 1 stops at them" min:"1" max:"2"`
}

func (o AtomOptions) orSteps(maxSteps int) AtomOptions {
	return AtomOptions{cmp.Or(o.Tolerance, defaultAtomTolerance), cmp.Or(o.MaxSteps, maxSteps), cmp.Or(o.Relax, defaultRelax)}
}

// atomFit is the problem of the n atoms in use: minimise tr(BᵀGB) − 2 tr(BᵀC), which is ‖X − AB‖² less
// a constant, over rows of length at most 1.
type atomFit struct {
	AtomOptions
	n, d       int
	g, c       []float64 // G = AᵀA and C = AᵀX
	start      atomPoint
	best, next atomPoint // a method leaves its answer in best, and may use next
}

// atomPoint is a dictionary B with half the gradient there, GB − C.
type atomPoint struct{ b, slope []float64 }

func (p atomPoint) copyFrom(q atomPoint) {
	copy(p.b, q.b)
	copy(p.slope, q.slope)
}

func (p *atomPoint) resize(size int) {
	p.b, p.slope = resized(p.b, size), resized(p.slope, size)
}

func resized(x []float64, size int) []float64 {
	if cap(x) < size {
		return memory.Make[float64](size)
	}
	return x[:size]
}

func (f *atomFit) row(m []float64, j int) []float64 { return m[j*f.d:][:f.d] }

// usage returns G_jj, the sum of an atom's squared coefficients.
func (f *atomFit) usage(j int) float64 { return f.g[j*f.n+j] }

// settle projects p's atoms onto the unit ball, and computes its slope.
func (f *atomFit) settle(p atomPoint) {
	for j := range f.n {
		projectAtom(f.row(p.b, j))
	}
	copy(p.slope, f.c)
	kernel.Gemm(false, false, f.n, f.d, f.n, 1, f.g, f.n, p.b, f.d, -1, p.slope, f.d)
}

func projectAtom(atom []float64) {
	if squared := kernel.Dot(atom, atom); squared > 1 {
		kernel.Scale(1/math.Sqrt(squared), atom)
	}
}

// change returns the objective at to less that at from, without subtracting two large values.
func (f *atomFit) change(from, to atomPoint) (sum float64) {
	for i, b := range to.b {
		sum += (b - from.b[i]) * (from.slope[i] + to.slope[i])
	}
	return sum
}

// violation returns the farthest that an atom would move if it alone were optimised.
func (f *atomFit) violation(p atomPoint) (worst float64) {
	for j := range f.n {
		atom, slope := f.row(p.b, j), f.row(p.slope, j)
		step, scale := 1/f.usage(j), 1/max(1, f.freeLength(p, j))
		moved := 0.0
		for i, b := range atom {
			by := (b-step*slope[i])*scale - b
			moved += by * by
		}
		worst = max(worst, moved)
	}
	return math.Sqrt(worst)
}

// freeLength returns the length that atom j would take if it alone were optimised, without its constraint.
func (f *atomFit) freeLength(p atomPoint, j int) float64 {
	atom, slope, step := f.row(p.b, j), f.row(p.slope, j), 1/f.usage(j)
	return math.Sqrt(max(0, kernel.Dot(atom, atom)-2*step*kernel.Dot(atom, slope)+step*step*kernel.Dot(slope, slope)))
}

// relax moves best further from the start, as far as still leaves the objective below the start's.
func (f *atomFit) relax() {
	for extra := f.Relax - 1; extra > 0.05; extra /= 2 {
		for i, b := range f.best.b {
			f.next.b[i] = b + extra*(b-f.start.b[i])
		}
		f.settle(f.next)
		if f.change(f.start, f.next) < 0 {
			f.best, f.next = f.next, f.best
			return
		}
	}
}

// atomSolver reduces a batch to an atomFit, and hands that to a method.
type atomSolver struct {
	problem  SparseProblem
	sums     *accumulator
	fit      atomFit
	minimise func(*atomFit) (Termination, int)
	used     []int
	report   SparseReport
}

func newAtomSolver(p SparseProblem, name string, o AtomOptions, minimise func(*atomFit) (Termination, int)) (_ SparseSolver, err error) {
	defer memory.Recover(&err)
	_, atoms, columns, err := p.sizes()
	if err = cmp.Or(err, registry.Validate(o)); err != nil {
		return nil, err
	}
	if p.Moments == nil {
		p.Moments = NewCodeMoments(atoms, columns)
	}
	if len(p.Moments.AA) != atoms*atoms || len(p.Moments.AX) != atoms*columns {
		return nil, fault.Inputf("optim: the moments are not those of %d atoms of %d columns; make them with NewCodeMoments", atoms, columns)
	}
	return &atomSolver{
		problem: p, sums: newAccumulator(p.Moments, atoms, columns), minimise: minimise,
		fit: atomFit{AtomOptions: o, d: columns}, report: SparseReport{Method: name},
	}, nil
}

// Report implements SparseSolver.
func (s *atomSolver) Report() SparseReport { return s.report }

// Step implements gorgonia.Solver.
func (s *atomSolver) Step(model []gorgonia.ValueGrad) (err error) {
	defer memory.Recover(&err)
	x, codes, atoms, err := s.problem.operands(model, s.problem.Codes, s.problem.Atoms)
	if err != nil {
		return err
	}
	if keep := s.problem.Moments.Keep; !(keep >= 0 && keep <= 1) {
		return fault.Inputf("optim: the moments' Keep is %v; it is a share, from 0 to 1", keep)
	}
	s.sums.add(x, codes)
	s.report = SparseReport{Method: s.report.Method}
	f := &s.fit
	if s.gather(); f.n == 0 {
		return nil
	}
	for i, j := range s.used {
		atoms.ReadRow(f.row(f.start.b, i), j)
	}
	f.settle(f.start)
	if size := kernel.Dot(f.start.slope, f.start.slope); math.IsNaN(size) || math.IsInf(size, 0) {
		return fault.Inputf("the data, codes or atoms hold NaN, or values too large to square; scale the data down")
	}
	f.best.copyFrom(f.start)
	s.report.Termination, s.report.Steps = s.minimise(f)
	if !(f.change(f.start, f.best) < 0) {
		f.best.copyFrom(f.start)
	}
	s.report.Violation = f.violation(f.best)
	if s.problem.Moments.Keep == 0 {
		f.relax()
	}
	for i, j := range s.used {
		atoms.SetRow(j, f.row(f.best.b, i))
	}
	return nil
}

// gather copies the moments of the atoms in use. The others would make G singular.
func (s *atomSolver) gather() {
	f, m, k := &s.fit, s.problem.Moments, s.sums.atoms
	largest := 0.0
	for j := range k {
		largest = max(largest, m.AA[j*k+j])
	}
	s.used = s.used[:0]
	for j := range k {
		if !(m.AA[j*k+j] <= 1e-24*largest) {
			s.used = append(s.used, j)
		}
	}
	f.n = len(s.used)
	f.g, f.c = resized(f.g, f.n*f.n), resized(f.c, f.n*f.d)
	for _, p := range []*atomPoint{&f.start, &f.best, &f.next} {
		p.resize(f.n * f.d)
	}
	for i, j := range s.used {
		copy(f.row(f.c, i), f.row(m.AX, j))
		for p, other := range s.used {
			f.g[i*f.n+p] = m.AA[j*k+other]
		}
	}
}

package optim

import (
	"cmp"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/registry"
)

const (
	defaultAtomTolerance = 1e-6
	defaultRelax         = 1.8
	unusedAtom           = 1e-24 // an atom's sum of squared coefficients, as a share of the largest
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

// atomSolver reduces a batch to an atomFit, and hands that to a method.
type atomSolver struct {
	problem  SparseProblem
	options  AtomOptions
	sums     *accumulator
	fit      atomFit
	minimise func(*atomFit) (Termination, int)
	used     []int
	report   SparseReport
}

func newAtomSolver(p SparseProblem, name string, o AtomOptions, minimise func(*atomFit) (Termination, int)) (_ SparseSolver, err error) {
	defer memory.Recover(&err)
	rows, atoms, columns, err := p.sizes()
	if err = cmp.Or(err, registry.Validate(o)); err != nil {
		return nil, err
	}
	if p.Moments == nil {
		p.Moments = NewCodeMoments(atoms, columns)
	}
	if len(p.Moments.AA) != atoms*atoms || len(p.Moments.AX) != atoms*columns {
		return nil, fault.Inputf("optim: the moments are not those of %d atoms of %d columns; make them with NewCodeMoments", atoms, columns)
	}
	if err := cmp.Or(p.Objective.Check(atoms), p.Objective.CheckLoss(columns)); err != nil {
		return nil, err
	}
	terms, err := newAtomTerms(p, rows, atoms, columns)
	if err != nil {
		return nil, err
	}
	if terms != nil {
		name, minimise = projectedGradientName, new(projectedSearch).minimise
	}
	return &atomSolver{
		problem: p, options: o, sums: newAccumulator(p.Moments, atoms, columns), minimise: minimise,
		fit: atomFit{d: columns, terms: terms}, report: SparseReport{Method: name},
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
	m := s.problem.Moments
	if !(m.Keep >= 0 && m.Keep <= 1) || m.Padding < 0 || m.Padding >= x.Rows {
		return fault.Inputf("optim: the moments' Keep is %v and their Padding %d; give a share from 0 to 1, and fewer rows than a batch has", m.Keep, m.Padding)
	}
	s.add(x.Slice(0, x.Rows-m.Padding), codes.Slice(0, x.Rows-m.Padding))
	s.report = SparseReport{Method: s.report.Method}
	f := &s.fit
	if s.gather(); f.n == 0 {
		return nil
	}
	for i, j := range s.used {
		atoms.ReadRow(f.row(f.start.b, i), j)
	}
	if f.settle(&f.start); !f.start.isFinite() {
		return cmp.Or(f.err, fault.Inputf("the data, codes or atoms hold NaN, or values too large to square; scale the data down, and see that each penalty is finite"))
	}
	f.scale()
	f.best.copyFrom(&f.start)
	s.report.Termination, s.report.Steps = s.minimise(f)
	if !(f.change(&f.start, &f.best) < 0) {
		f.best.copyFrom(&f.start)
	}
	s.report.Violation = f.violation(&f.best)
	if m.Keep == 0 {
		f.relax()
	}
	for i, j := range s.used {
		atoms.SetRow(j, f.row(f.best.b, i))
	}
	return f.err
}

// add brings a batch into the problem.
func (s *atomSolver) add(x, codes *dense.Matrix) {
	f, m := &s.fit, s.problem.Moments
	s.sums.add(x, codes)
	if f.AtomOptions, f.err = s.options, nil; f.terms != nil {
		f.terms.rows = m.Rows
	}
	if !f.hasLoss() {
		return
	}
	f.terms.loss.x, f.terms.loss.codes, f.terms.rows = x, codes, float64(x.Rows)
	// A loss cannot remember earlier batches. They only shorten the step, and a second step would undo that.
	if m.Keep > 0 {
		f.MaxSteps = 1
	}
}

// gather copies the moments of the atoms in use. The others would make G singular, but terms need them all.
func (s *atomSolver) gather() {
	f, m, k := &s.fit, s.problem.Moments, s.sums.atoms
	largest := 0.0
	for j := range k {
		largest = max(largest, m.AA[j*k+j])
	}
	s.used = s.used[:0]
	for j := range k {
		if !(m.AA[j*k+j] <= unusedAtom*largest) || f.terms != nil {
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

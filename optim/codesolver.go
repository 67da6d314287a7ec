package optim

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/optim/internal/codepenalty"
	"github.com/harmonium/harmonium/optim/internal/lasso"
	"github.com/harmonium/harmonium/registry"
)

const (
	codeChunk = 1024 // rows whose correlations one matrix product gives
	codeJob   = 8    // rows that a thread takes at a time
)

// codePlan is what tells the methods for codes apart.
type codePlan struct {
	name      string
	options   any
	lasso     func(*lasso.Gram) lasso.Solver // nil for proximal gradient alone
	tolerance float64                        // these two govern the handling of penalties
	maxSteps  int
}

// codeSolver shares rows out among threads, each with a solver of its own.
type codeSolver struct {
	problem SparseProblem
	plan    codePlan
	shape   codepenalty.Shape
	gram    *lasso.Gram
	workers []*codeWorker
	report  SparseReport

	// The chunk in hand.
	first          int
	x              []float64
	codes, weights *dense.Matrix
	correlations   []float64
	outcomes       []lasso.Outcome

	wideX, wideAtoms []float64
}

type codeWorker struct {
	lasso.Solver
	code, weights []float64
}

func newCodeSolver(p SparseProblem, plan codePlan) (_ SparseSolver, err error) {
	defer memory.Recover(&err)
	rows, atoms, columns, err := p.sizes()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(registry.Validate(plan.options), p.Objective.Check(atoms)); err != nil {
		return nil, err
	}
	s := &codeSolver{problem: p, plan: plan, gram: lasso.NewGram(atoms, columns), report: SparseReport{Method: plan.name}}
	s.outcomes = make([]lasso.Outcome, min(rows, codeChunk))
	s.correlations = memory.Make[float64](len(s.outcomes) * s.gram.Width)
	if len(p.Objective.Penalties) == 0 {
		return s, nil
	}
	if s.shape, err = codepenalty.Examine(p.Objective, atoms); err != nil {
		return nil, fault.At("penalties", err)
	}
	s.report.Method = proximalGradientName
	if s.shape.Concave && plan.lasso != nil {
		s.report.Method = "reweighted " + plan.name
	}
	return s, nil
}

// Report implements SparseSolver.
func (s *codeSolver) Report() SparseReport { return s.report }

// Step implements gorgonia.Solver.
func (s *codeSolver) Step(model []gorgonia.ValueGrad) (err error) {
	defer memory.Recover(&err)
	x, atoms, codes, err := s.problem.operands(model, s.problem.Atoms, s.problem.Codes)
	if err != nil {
		return err
	}
	if !s.gram.Update(widened(atoms, &s.wideAtoms)) {
		return fault.Inputf("the atoms hold NaN, or values too large to square")
	}
	if err := s.readWeights(); err != nil {
		return err
	}
	if err := s.prepareWorkers(); err != nil {
		return err
	}
	s.codes, s.report = codes, SparseReport{Method: s.report.Method}
	job := s.solveRows
	for s.first = 0; s.first < x.Rows; s.first += codeChunk {
		rows := min(codeChunk, x.Rows-s.first)
		s.x = widened(x.Slice(s.first, s.first+rows), &s.wideX)
		s.gram.Correlate(s.correlations, s.x)
		kernel.For((rows+codeJob-1)/codeJob, job)
		if err := s.tally(s.outcomes[:rows]); err != nil {
			return err
		}
	}
	return nil
}

func (s *codeSolver) readWeights() (err error) {
	node := s.problem.Objective.Weights
	if node == nil {
		return nil
	}
	if s.weights, err = boundMatrix(node, node.Value()); err != nil {
		return err
	}
	for i := range s.weights.Rows {
		for j := range s.weights.Cols {
			if w := s.weights.At(i, j); !(w >= 0) || math.IsInf(w, 0) {
				return fault.Inputf("the weight in row %d, column %d is %v; weights must be finite and not negative", i, j, w)
			}
		}
	}
	return nil
}

func (s *codeSolver) prepareWorkers() error {
	for len(s.workers) < kernel.Threads() {
		solver, err := s.newRowSolver()
		if err != nil {
			return err
		}
		s.workers = append(s.workers, &codeWorker{solver, make([]float64, s.gram.Atoms), make([]float64, s.gram.Atoms)})
	}
	for _, w := range s.workers {
		s.weigh(w, 0)
	}
	return nil
}

func (s *codeSolver) newRowSolver() (lasso.Solver, error) {
	objective := s.problem.Objective
	settings := lasso.Settings{
		Penalty: noPenalty{}, Concave: s.shape.Concave, NonNegative: objective.NonNegative,
		Tolerance: s.plan.tolerance, MaxSteps: s.plan.maxSteps,
	}
	if s.plan.lasso != nil {
		if settings.Lasso = s.plan.lasso(s.gram); len(objective.Penalties) == 0 {
			return settings.Lasso, nil
		}
	}
	if len(objective.Penalties) > 0 {
		evaluator, err := codepenalty.NewEvaluator(objective, s.gram.Atoms, s.shape.Even)
		if err != nil {
			return nil, err
		}
		settings.Penalty = evaluator
	}
	return lasso.NewPenalised(s.gram, settings), nil
}

type noPenalty struct{}

func (noPenalty) Evaluate(_, _, _ []float64) (float64, error) { return 0, nil }

// weigh gives a worker the weights of a row.
func (s *codeSolver) weigh(w *codeWorker, row int) {
	for j := range w.weights {
		w.weights[j] = s.problem.Objective.Beta
		if s.weights != nil {
			w.weights[j] *= s.weights.At(row, j)
		}
	}
	w.SetWeights(w.weights)
}

var errNotFinite = errors.New("it holds NaN, or values too large to square")

func (s *codeSolver) solveRows(worker, job int) {
	w, g := s.workers[worker], s.gram
	for i := job * codeJob; i < min((job+1)*codeJob, len(s.x)/g.Columns); i++ {
		x, at := s.x[i*g.Columns:][:g.Columns], s.first+i
		row := lasso.Row{Correlations: s.correlations[i*g.Width:][:g.Width], Length: math.Sqrt(kernel.Dot(x, x))}
		if s.weights != nil && s.weights.Rows > 1 {
			s.weigh(w, at)
		}
		switch {
		case !(row.Length <= math.MaxFloat64):
			s.outcomes[i] = lasso.Outcome{Err: errNotFinite}
		case s.codes.F64 != nil:
			s.outcomes[i] = w.Solve(row, s.codes.F64[at*g.Atoms:][:g.Atoms])
		default:
			s.outcomes[i] = w.Solve(row, s.codes.ReadRow(w.code, at))
			s.codes.SetRow(at, w.code)
			s.outcomes[i].Violation += roundingViolation(w.code, g.Norms())
		}
	}
}

// roundingViolation bounds what storing code as float32 adds to the gradient of the squared error.
func roundingViolation(code, norms []float64) float64 {
	var shift, longest float64
	for j, a := range code {
		if norms[j] > longest {
			longest = norms[j]
		}
		shift += math.Abs(a-float64(float32(a))) * norms[j]
	}
	return 2 * longest * shift
}

func (s *codeSolver) tally(outcomes []lasso.Outcome) error {
	r := &s.report
	for i, out := range outcomes {
		if errors.Is(out.Err, lasso.ErrUnbounded) {
			return fault.Atf("penalties", "%w; make the negative weights smaller", out.Err)
		}
		if out.Err != nil {
			return fmt.Errorf("coding row %d: %w", s.first+i, out.Err)
		}
		r.Steps += out.Steps
		r.Violation = max(r.Violation, out.Violation)
		if out.End != lasso.Converged {
			r.Termination = max(r.Termination, Termination(out.End))
			r.Unconverged++
		}
	}
	return nil
}

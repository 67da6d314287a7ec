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
	"github.com/harmonium/harmonium/objectives"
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
	lasso     func(g *lasso.Gram, tolerance float64) lasso.Solver // nil for proximal gradient alone
	tolerance float64                                             // these two govern the handling of penalties and losses
	maxSteps  int
}

// codeSolver shares rows out among threads, each with a solver of its own.
type codeSolver struct {
	problem SparseProblem
	recipe  codeRecipe
	gram    *lasso.Gram
	report  SparseReport

	// Each thread has a worker for whole rows under squared error, and one for any other. They are made when first needed.
	plain, weighted []*codeWorker

	// The chunk in hand.
	first          int
	x              []float64
	codes, weights *dense.Matrix
	correlations   []float64
	outcomes       []lasso.Outcome

	wideX, wideAtoms []float64
}

func newCodeSolver(p SparseProblem, plan codePlan) (_ SparseSolver, err error) {
	defer memory.Recover(&err)
	rows, atoms, columns, err := p.sizes()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(registry.Validate(plan.options), p.Objective.Check(atoms), p.Objective.CheckLoss(columns)); err != nil {
		return nil, err
	}
	s := &codeSolver{problem: p, gram: lasso.NewGram(atoms, columns), outcomes: make([]lasso.Outcome, min(rows, codeChunk))}
	s.correlations = memory.Make[float64](len(s.outcomes) * s.gram.Width)
	if s.recipe, err = newCodeRecipe(p.Objective, plan, atoms, columns); err != nil {
		return nil, err
	}
	s.report.Method = s.recipe.method()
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
	s.codes, s.report = codes, SparseReport{Method: s.report.Method}
	job := s.solveRows
	for s.first = 0; s.first < x.Rows; s.first += codeChunk {
		rows := min(codeChunk, x.Rows-s.first)
		s.x = widened(x.Slice(s.first, s.first+rows), &s.wideX)
		if err := s.prepareChunk(); err != nil {
			return err
		}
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

// prepareChunk sets up the workers that the rows in hand need.
func (s *codeSolver) prepareChunk() (err error) {
	objective := s.problem.Objective
	if objective.Squared() {
		s.gram.Correlate(s.correlations, s.x)
		if s.plain, err = s.hire(s.plain, func() *lasso.Gram { return s.gram }); err != nil {
			return err
		}
	}
	if !objective.Squared() || objective.Missing && !kernel.AllFinite(s.x) {
		s.gram.PrepareWeighted()
		s.weighted, err = s.hire(s.weighted, s.gram.Weighted)
	}
	return err
}

// hire returns a worker for each thread, ready for the present atoms.
func (s *codeSolver) hire(workers []*codeWorker, gram func() *lasso.Gram) ([]*codeWorker, error) {
	for len(workers) < kernel.Threads() {
		w, err := newCodeWorker(s.recipe, gram(), s.problem.Refit)
		if err != nil {
			return nil, err
		}
		workers = append(workers, w)
	}
	for _, w := range workers {
		s.weigh(w, 0)
	}
	return workers, nil
}

// weigh gives a worker the weights of a row's coefficients.
func (s *codeSolver) weigh(w *codeWorker, row int) {
	for j := range w.weights {
		w.weights[j] = s.problem.Objective.Beta
		if s.weights != nil {
			w.weights[j] *= s.weights.At(row%s.weights.Rows, j)
		}
	}
	w.solver.SetWeights(w.weights)
}

var errNotFinite = errors.New("it holds NaN, or values too large to square")

func (s *codeSolver) solveRows(thread, job int) {
	g := s.gram
	for i := job * codeJob; i < min((job+1)*codeJob, len(s.x)/g.Columns); i++ {
		w, row := s.pose(thread, i)
		switch at := s.first + i; {
		case !(row.Length <= math.MaxFloat64):
			s.outcomes[i] = lasso.Outcome{Err: errNotFinite}
		case s.codes.F64 != nil:
			s.outcomes[i] = w.solve(row, s.codes.F64[at*g.Atoms:][:g.Atoms])
		default:
			s.outcomes[i] = w.solve(row, s.codes.ReadRow(w.code, at))
			s.codes.SetRow(at, w.code)
			s.outcomes[i].Violation += roundingViolation(w.code, w.gram.Norms())
		}
	}
}

// pose returns the problem of row i of the chunk, and the worker to solve it.
func (s *codeSolver) pose(thread, i int) (w *codeWorker, row lasso.Row) {
	g, objective := s.gram, s.problem.Objective
	x := s.x[i*g.Columns:][:g.Columns]
	row.Length = math.Sqrt(kernel.Dot(x, x))
	incomplete := objective.Missing && math.IsNaN(row.Length)
	if objective.Squared() && !incomplete {
		w, row.Correlations = s.plain[thread], s.correlations[i*g.Width:][:g.Width]
	} else if w = s.weighted[thread]; incomplete {
		row = w.gram.Weigh(nil, x)
	}
	if incomplete || s.weights != nil && s.weights.Rows > 1 {
		s.weigh(w, s.first+i)
	}
	if !objective.Squared() {
		row.X = x
	}
	return w, row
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
			if !s.problem.Objective.Penalises(objectives.Codes) {
				return fault.Atf("loss", "%w; write a loss that is bounded below", out.Err)
			}
			return fault.Atf("penalties", "%w; make the negative weights smaller", out.Err)
		}
		if errors.Is(out.Err, lasso.ErrLoss) {
			return fault.Atf("loss", "%w in some row; it must be where y = 0, as log(y + 1e-6) is and log(y) is not", out.Err)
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

package sparsecoding

import (
	"context"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

// windowRows is the most rows that a solver is given at once, and so how often an interrupt is noticed.
const windowRows = 1024

// coder codes any number of rows with a solver that is bound to nodes of one shape.
type coder struct {
	objective objectives.SparseCoding
	method    optim.CodeMethod
	atoms     *dense.Matrix
	tally     *tally
	refit     bool

	problem        optim.SparseProblem
	solver         optim.SparseSolver // nil until the number of rows is known
	paddedX, coded *dense.Matrix      // for a last window that is short
}

func newCoder(objective objectives.SparseCoding, method optim.CodeMethod, atoms *dense.Matrix, tally *tally) *coder {
	return &coder{objective: objective, method: method, atoms: atoms, tally: tally}
}

// newProblem returns nodes that share the memory of the matrices.
func newProblem(b *graph.Builder, objective objectives.SparseCoding, x, codes, atoms *dense.Matrix) optim.SparseProblem {
	return optim.SparseProblem{
		Objective: objective,
		Data:      b.Shared("x", x.Tensor()),
		Codes:     b.Shared("a", codes.Tensor()),
		Atoms:     b.Shared("B", atoms.Tensor()),
	}
}

// evenly returns the size of the fewest equal parts, of at most limit, that cover total.
func evenly(total, limit int) int {
	parts := (total + limit - 1) / limit
	return (total + parts - 1) / parts
}

// bind makes the solver, with windows that suit calls of the given number of rows.
func (c *coder) bind(rows int) (err error) {
	p, rows := c.atoms.Precision(), evenly(rows, windowRows)
	c.paddedX, c.coded = dense.New(p, rows, c.atoms.Cols), dense.New(p, rows, c.atoms.Rows)
	c.problem = newProblem(graph.NewBuilder(p.Dtype()), c.objective, c.paddedX, c.coded, c.atoms)
	c.problem.Refit = c.refit
	c.solver, err = c.method.BindCodes(c.problem)
	return fault.Under("model", err)
}

// code starts from codes, and overwrites them with the codes of x.
func (c *coder) code(ctx context.Context, codes, x *dense.Matrix) error {
	return c.codeFrom(ctx, new(int), codes, x)
}

// codeFrom is code for the rows from *next on. It leaves there the row to go on from, which is 0 once all are done.
func (c *coder) codeFrom(ctx context.Context, next *int, codes, x *dense.Matrix) error {
	for _, block := range x.Blocks() {
		if !c.objective.Missing && (!kernel.AllFinite(block.F32) || !kernel.AllFinite(block.F64)) {
			c.objective.Missing, c.solver = true, nil
		}
	}
	if c.solver == nil && x.Rows > 0 {
		if err := c.bind(x.Rows); err != nil {
			return err
		}
	}
	for ; *next < x.Rows; *next += c.coded.Rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		from, to := *next, min(*next+c.coded.Rows, x.Rows)
		if err := c.window(codes.Slice(from, to), x.Slice(from, to)); err != nil {
			return err
		}
	}
	*next = 0
	return nil
}

func (c *coder) window(codes, x *dense.Matrix) error {
	if x.Rows == c.coded.Rows {
		return c.solve(codes, x, x.Rows)
	}
	c.paddedX.Tile(x)
	c.coded.Tile(codes)
	if err := c.solve(c.coded, c.paddedX, x.Rows); err != nil {
		return err
	}
	codes.CopyFrom(c.coded.Slice(0, x.Rows))
	return nil
}

func (c *coder) solve(codes, x *dense.Matrix, rows int) error {
	if err := gorgonia.Let(c.problem.Data, x.Tensor()); err != nil {
		return err
	}
	if err := gorgonia.Let(c.problem.Codes, codes.Tensor()); err != nil {
		return err
	}
	if err := c.solver.Step([]gorgonia.ValueGrad{c.problem.Codes}); err != nil {
		return fault.Under("model", err)
	}
	report := c.solver.Report()
	c.tally.add(tally{Solves: rows, Unconverged: min(rows, report.Unconverged), Worst: report.Termination, Violation: report.Violation})
	return nil
}

// tally sums up how a solver's problems ended.
type tally struct {
	Solves      int               `json:"solves"`
	Unconverged int               `json:"unconverged"`
	Worst       optim.Termination `json:"worst"`
	Violation   float64           `json:"violation"`
}

func (t *tally) add(other tally) {
	t.Solves += other.Solves
	t.Unconverged += other.Unconverged
	t.Worst, t.Violation = max(t.Worst, other.Worst), max(t.Violation, other.Violation)
}

func (t tally) String() string {
	if t.Unconverged == 0 {
		return fmt.Sprintf("all %d converged", t.Solves)
	}
	return fmt.Sprintf("%d of %d did not converge (%v)", t.Unconverged, t.Solves, t.Worst)
}

func (t tally) warnings(what, key string) []string {
	if t.Unconverged == 0 {
		return nil
	}
	remedy := "allow more steps, or a larger tolerance, in " + key
	if t.Worst == optim.Stalled {
		remedy = "the loss or a penalty may have a kink away from single zeros (for a norm of several coefficients, use {type: groups}), or " +
			key + " may ask for more than rounding or the atoms allow"
	}
	return []string{fmt.Sprintf("%s: %v, with a KKT violation of up to %.2g; %s", what, t, t.Violation, remedy)}
}

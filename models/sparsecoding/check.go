package sparsecoding

import (
	"context"
	"math"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/checkup"
	"github.com/harmonium/harmonium/internal/dense"
)

// The rows that Check differentiates at, and that it codes.
const (
	gradientRows = 4
	trialRows    = 100
)

// The codes that Check differentiates at have sizes in this range, which is clear of the kink at 0.
const leastCode, codeRange = 0.01, 0.5

// Check implements checkup.Checker.
func (t *trainer) Check(ctx context.Context) (*checkup.Report, error) {
	m, c := t.model, &checkup.Report{}
	c.Note("objective", "%s", t.objective.Formula())
	c.Note("shape", "x is %d×%d, a is %d×%d, B is %d×%d", t.x.Rows, t.x.Cols, t.codes.Rows, t.codes.Cols, m.atoms.Rows, m.atoms.Cols)
	if m.design.Patches != nil {
		c.Note("shape", "the rows of x are patches; pooling gives each image %d features", m.design.Patches.Width(m.atoms.Rows))
	}
	c.Note("solver", "codes by %s; atoms by %s", t.codeMethod(), t.atomSolver.Report().Method)

	x := t.x.Slice(0, min(gradientRows, t.x.Rows)).As(dense.Float64).Clone()
	codes := dense.New(dense.Float64, x.Rows, m.atoms.Rows)
	rng := t.stream.Fork("check").Rand()
	for i := range codes.F64 {
		codes.F64[i] = leastCode + codeRange*rng.Float64()
		if !t.objective.NonNegative && rng.IntN(2) == 0 {
			codes.F64[i] *= -1
		}
	}
	atoms := m.atoms.As(dense.Float64).Clone()
	for i := 0; !t.problem.PlainAtoms() && i < len(atoms.F64); i++ { // Their penalties may have kinks at 0 too.
		atoms.F64[i] += math.Copysign(leastCode, atoms.F64[i])
	}
	b := graph.NewBuilder(dense.Float64.Dtype())
	p := newProblem(b, t.objective, x, codes, atoms)
	rows, err := t.objective.Build(b, p.Data, p.Codes, p.Atoms)
	if err != nil {
		return nil, err
	}
	mean := b.Mean(rows, graph.All)
	c.DOT = graph.DOT(mean)
	worst, mismatch := graph.CheckGradient(b, mean, p.Codes, p.Atoms)
	if mismatch != nil {
		c.Fail("gradient", "%v", mismatch)
		return c, nil //nolint:nilerr // A failed item is the answer, and a trial on a wrong gradient would say nothing.
	}
	c.Note("gradient", "those of a and B agree with finite differences to %.1g", worst)

	solved, scored, err := t.trial(ctx)
	if err != nil {
		return nil, err
	}
	record := c.Note
	if solved.Unconverged > 0 {
		record = c.Fail
	}
	record("trial", "codes under the starting atoms: %v, with %.1f non-zeros a row and a KKT violation of at most %.2g",
		solved, scored.nonZeros(), solved.Violation)
	return c, nil
}

// trial codes the first few rows, and leaves the trainer as it was.
func (t *trainer) trial(ctx context.Context) (solved tally, scored score, err error) {
	m, x := t.model, t.x.Slice(0, min(trialRows, t.x.Rows))
	codes := dense.New(x.Precision(), x.Rows, m.atoms.Rows)
	if err = newCoder(t.objective, t.options.CodeSolver.Part, m.atoms, &solved).code(ctx, codes, x); err == nil {
		err = t.meter.add(&scored, codes, x)
	}
	return solved, scored, err
}

package optim_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

// fataler is what testing.T and rapid.T share.
type fataler interface {
	Helper()
	Fatal(...any)
}

// coding is a sparse-coding problem whose matrices the tests can read and write.
type coding struct {
	optim.SparseProblem
	builder         *graph.Builder
	x, codes, atoms *dense.Matrix
	weights         *dense.Matrix
}

func newCoding(objective objectives.SparseCoding, x, atoms *dense.Matrix) *coding {
	c := &coding{builder: graph.NewBuilder(x.Precision().Dtype()), x: x, atoms: atoms, codes: dense.New(x.Precision(), x.Rows, atoms.Rows)}
	c.SparseProblem = optim.SparseProblem{
		Objective: objective,
		Data:      c.builder.Shared("x", x.Tensor()),
		Codes:     c.builder.Shared("a", c.codes.Tensor()),
		Atoms:     c.builder.Shared("B", atoms.Tensor()),
	}
	return c
}

func (c *coding) weigh(weights *dense.Matrix) {
	c.weights, c.Objective.Weights = weights, c.builder.Shared("w", weights.Tensor())
}

func stepSparse(t fataler, solver optim.SparseSolver, node *gorgonia.Node) optim.SparseReport {
	t.Helper()
	if err := solver.Step([]gorgonia.ValueGrad{node}); err != nil {
		t.Fatal(err)
	}
	return solver.Report()
}

func (c *coding) encode(t fataler, method optim.CodeMethod) optim.SparseReport {
	t.Helper()
	solver, err := method.BindCodes(c.SparseProblem)
	if err != nil {
		t.Fatal(err)
	}
	return stepSparse(t, solver, c.Codes)
}

func (c *coding) fitAtoms(t fataler, method optim.AtomMethod) optim.SparseReport {
	t.Helper()
	solver, err := method.BindAtoms(c.SparseProblem)
	if err != nil {
		t.Fatal(err)
	}
	return stepSparse(t, solver, c.Atoms)
}

// rowValues returns the graph's objective for each row.
func (c *coding) rowValues(t fataler) []float64 {
	t.Helper()
	rows, err := c.Objective.Build(c.builder, c.Data, c.Codes, c.Atoms)
	if err != nil {
		t.Fatal(err)
	}
	return c.run(t, rows)
}

func (c *coding) run(t fataler, node *gorgonia.Node) []float64 {
	t.Helper()
	program, err := c.builder.Compile(graph.Fast, []*gorgonia.Node{node})
	if err == nil {
		err = program.RunAll()
	}
	if err != nil {
		t.Fatal(err)
	}
	return dense.Values[float64](dense.FromTensor(program.Value(node)).Clone())
}

func (c *coding) value(t fataler) float64 {
	t.Helper()
	return floats.Sum(c.rowValues(t)) / float64(c.x.Rows)
}

func gonumOf(m *dense.Matrix) *mat.Dense {
	return mat.NewDense(m.Rows, m.Cols, dense.Values[float64](m))
}

// kkt measures the lasso's optimality conditions from the residual, with none of the solvers' code.
func (c *coding) kkt() (worst float64) {
	var residual, slopes mat.Dense
	residual.Mul(gonumOf(c.codes), gonumOf(c.atoms))
	residual.Sub(&residual, gonumOf(c.x))
	slopes.Mul(&residual, gonumOf(c.atoms).T())
	for i := range c.codes.Rows {
		for j := range c.codes.Cols {
			a, slope, w := c.codes.At(i, j), 2*slopes.At(i, j), c.Objective.Beta
			if c.weights != nil {
				w *= c.weights.At(i%c.weights.Rows, j)
			}
			switch {
			case a < 0 && c.Objective.NonNegative:
				return math.Inf(1)
			case a != 0:
				worst = max(worst, math.Abs(slope+math.Copysign(w, a)))
			case c.Objective.NonNegative:
				worst = max(worst, -slope-w)
			default:
				worst = max(worst, math.Abs(slope)-w)
			}
		}
	}
	return worst
}

// unitRows returns random directions.
func unitRows(rng *rand.Rand, rows, cols int) *dense.Matrix {
	m := dense.New(dense.Float64, rows, cols)
	for i := range rows {
		row := m.Slice(i, i+1).F64
		for j := range row {
			row[j] = rng.NormFloat64()
		}
		floats.Scale(1/floats.Norm(row, 2), row)
	}
	return m
}

func randomCoding(seed uint64, objective objectives.SparseCoding, rows, atoms, columns int) *coding {
	rng := rand.New(rand.NewPCG(seed, 0))
	return newCoding(objective, unitRows(rng, rows, columns), unitRows(rng, atoms, columns))
}

// lassoMethods are those that minimise the objective as it is written, β and penalties included.
var lassoMethods = slices.DeleteFunc(optim.CodeMethods.Names(), func(name string) bool { return name == "omp" })

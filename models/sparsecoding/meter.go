package sparsecoding

import (
	"context"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/objectives"
)

// meterRows keeps the graph's intermediate values in cache.
const meterRows = 240

// meter evaluates the objective's graph, some rows at a time.
type meter struct {
	program  graph.Program
	x, codes *dense.Matrix
	rows     *gorgonia.Node
	found    []int32
}

// score holds sums over rows.
type score struct {
	Rows      int     `json:"rows"`
	Objective float64 `json:"objective"`
	NonZeros  int     `json:"nonzeros"`
}

func (s score) objective() float64 { return s.Objective / float64(s.Rows) }
func (s score) nonZeros() float64  { return float64(s.NonZeros) / float64(s.Rows) }

func newMeter(objective objectives.SparseCoding, atoms *dense.Matrix, rows int, engine graph.Engine) (m *meter, err error) {
	p, rows := atoms.Precision(), evenly(rows, meterRows)
	m = &meter{x: dense.New(p, rows, atoms.Cols), codes: dense.New(p, rows, atoms.Rows), found: make([]int32, rows*atoms.Rows)}
	b := graph.NewBuilder(p.Dtype())
	problem := newProblem(b, objective, m.x, m.codes, atoms)
	if m.rows, err = objective.Build(b, problem.Data, problem.Codes, problem.Atoms); err != nil {
		return nil, fault.Under("model", err)
	}
	m.program, err = b.Compile(engine, []*gorgonia.Node{m.rows})
	return m, err
}

// add adds rows and their codes to s.
func (m *meter) add(s *score, codes, x *dense.Matrix) error {
	err := dense.Windows(context.Background(), []*dense.Matrix{m.x, m.codes}, []*dense.Matrix{x, codes}, func(_, count int) error {
		taken := m.codes.Slice(0, count)
		s.NonZeros += kernel.NonZeros(m.found, taken.F32) + kernel.NonZeros(m.found, taken.F64)
		err := m.program.RunAll()
		values := dense.FromTensor(m.program.Value(m.rows))
		for i := range count {
			s.Objective += values.At(i, 0)
		}
		return err
	})
	if err != nil {
		return err
	}
	s.Rows += x.Rows
	if math.IsNaN(s.Objective) || math.IsInf(s.Objective, 0) {
		return fault.Atf("model", "the objective is %v; scale the data down, use precision: float64, or see that each penalty is finite", s.Objective)
	}
	return nil
}

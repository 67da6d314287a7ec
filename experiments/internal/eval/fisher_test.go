package eval

import (
	"context"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models/dataset"
)

// correlator takes a row's correlations with the atoms as its code.
type correlator struct {
	described
	atoms *mat.Dense
}

func (c correlator) Decompose(_ context.Context, rows *dataset.Data) (codes, residuals mat.Matrix, err error) {
	m := dense.From(rows.Views[0].Rows)
	x := mat.NewDense(m.Rows, m.Cols, m.F64)
	var a, r mat.Dense
	a.Mul(x, c.atoms.T())
	r.Mul(&a, c.atoms)
	r.Sub(x, &r)
	return dense.Of(m.Rows, a.RawMatrix().Cols, a.RawMatrix().Data), dense.Of(m.Rows, m.Cols, r.RawMatrix().Data), nil
}

// gradient differentiates ‖x − aB‖² with respect to B, on the graph.
func (c correlator) gradient(t *testing.T, rows evaluate.Rows, i int) []float64 {
	a, _, _ := c.Decompose(t.Context(), rows.Data)
	codes := dense.From(a)
	b := graph.NewBuilder(tensor.Float64)
	B := b.Shared("B", dense.Of(codes.Cols, dense.From(rows.Features).Cols, c.atoms.RawMatrix().Data).Tensor())
	residual := b.Sub(b.Shared("x", dense.From(rows.Features).Slice(i, i+1).Tensor()), b.MatMul(b.Shared("a", codes.Slice(i, i+1).Tensor()), B))
	gradient := b.Grad(b.Sum(b.Square(residual), graph.All), B)[0]
	program, err := b.Compile(graph.Fast, []*gorgonia.Node{gradient})
	if err == nil {
		err = program.RunAll()
	}
	if err != nil {
		t.Fatal(err)
	}
	return program.Value(gradient).Float64s()
}

func TestExportedKernels(t *testing.T) {
	f := readFixture(t)
	in := f.input()
	fitted := correlator{atoms: mat.NewDense(5, f.Columns, f.Components)}
	in.Train, in.Test, in.Model = f.rows(0, 12), f.rows(12, 15), fitted
	for kernel, want := range map[string]func(i, j int) float64{
		"fisher": func(i, j int) float64 {
			return floats.Dot(fitted.gradient(t, in.Test, i), fitted.gradient(t, in.Train, j)) / 4
		},
		"fisher-cosine": func(i, j int) float64 {
			u, v := fitted.gradient(t, in.Test, i), fitted.gradient(t, in.Train, j)
			return floats.Dot(u, v) / floats.Norm(u, 2) / floats.Norm(v, 2)
		},
		"linear": func(i, j int) float64 {
			return floats.Dot(mat.Row(nil, 0, f.rows(12+i, 13+i).Features), mat.Row(nil, 0, f.rows(j, j+1).Features))
		},
		"gaussian": func(i, j int) float64 {
			return math.Exp(-0.01 * math.Pow(floats.Distance(mat.Row(nil, 0, f.rows(12+i, 13+i).Features), mat.Row(nil, 0, f.rows(j, j+1).Features), 2), 2))
		},
	} {
		arrays := run(t, in, spec("svm", "k", func(e *SVM) { e.Kernel, e.Export, e.Gamma = kernel, true, []float64{0.01} })).Arrays
		if len(arrays) != 2 || arrays[0].Name != "k.kernel.train" || dense.From(arrays[0].Matrix).Rows != 12 {
			t.Fatalf("%s: exported %+v", kernel, arrays)
		}
		for i := range 3 {
			for j := range 4 {
				if got := arrays[1].Matrix.At(i, j); math.Abs(got-want(i, j)) > 1e-9 {
					t.Errorf("%s(%d, %d) = %g, want %g", kernel, i, j, got, want(i, j))
				}
			}
		}
	}
}

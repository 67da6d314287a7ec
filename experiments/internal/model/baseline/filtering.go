package baseline

import (
	"context"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

// softness is ε of the soft absolute value √(z² + ε).
const softness = 1e-8

// Filtering learns a Projection by sparse filtering, with L-BFGS on all the rows at once.
type Filtering struct {
	Solver *optim.LBFGS

	rows    *Rows
	mean    []float64
	weights *graph.Parameter
	program graph.Program
	loss    *gorgonia.Node
	z       *gorgonia.Node
}

// NewFiltering starts k filters at random, each scaled so that its activations have a variance near 1.
func NewFiltering(rows *Rows, k int, engine graph.Engine, stream *random.Stream) (*Filtering, error) {
	n, d, p := rows.X.Rows, rows.X.Cols, rows.X.Precision()
	// The graph holds about ten arrays of activations, and L-BFGS about fifty of weights.
	if err := memory.Need(memory.Bytes(8, k, 10*n+50*d), "sparse filtering"); err != nil {
		return nil, err
	}
	f := &Filtering{rows: rows, mean: observedMeans(rows.X)}
	x, row, variance := dense.New(p, n, d), make([]float64, d), 0.0
	for i := range n {
		centre(rows.X.ReadRow(row, i), f.mean)
		x.SetRow(i, row)
		variance += kernel.Dot(row, row) / float64(n)
	}
	if variance == 0 {
		return nil, fault.Inputf("every row is the same, so sparse filtering has nothing to learn; check the data and their preprocessing")
	}
	start := make([]float64, d*k)
	random.FillNormal(stream.Fork("filters"), start)
	kernel.Scale(1/math.Sqrt(variance), start)
	f.weights = graph.NewParameter("W", dense.Of(d, k, start).As(p).Tensor())

	b := graph.NewBuilder(p.Dtype())
	f.z = b.MatMul(b.Shared("x", x.Tensor()), b.Param(f.weights))
	f.loss = objectives.SparseFiltering(b, f.z, softness)
	var err error
	f.program, err = b.Compile(engine, []*gorgonia.Node{f.loss, f.z}, b.Backward(f.loss, f.weights)...)
	f.Solver = optim.NewLBFGS(f.evaluate)
	return f, err
}

func (f *Filtering) evaluate() (float64, error) {
	err := f.program.RunAll()
	return dense.FromTensor(f.program.Value(f.loss)).At(0, 0), err
}

// Step takes one step of L-BFGS.
func (f *Filtering) Step(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return f.Solver.Step([]gorgonia.ValueGrad{f.weights})
}

// SetWeights takes each view's weights from an archive, which names them as model.npz does.
func (f *Filtering) SetWeights(a *store.Archive) error {
	for _, p := range f.rows.parts {
		if err := a.Fill(dense.FromTensor(f.weights.Tensor()).Slice(p.From, p.To), "W_"+p.Name); err != nil {
			return err
		}
	}
	return nil
}

// Save stores the state of training.
func (f *Filtering) Save(a *store.Archive) error {
	for _, p := range f.rows.parts {
		a.Put("W_"+p.Name, dense.FromTensor(f.weights.Tensor()).Slice(p.From, p.To))
	}
	state, err := f.Solver.MarshalBinary()
	a.PutBytes("solver.state", state)
	return err
}

// Restore reads what Save stored.
func (f *Filtering) Restore(a *store.Archive) error {
	state, err := a.Bytes("solver.state")
	if err != nil {
		return err
	}
	if err := f.Solver.UnmarshalBinary(state); err != nil {
		return fault.Inputf("%s: %w", a.Path(), err)
	}
	return f.SetWeights(a)
}

// Projection returns the model as it stands, and its loss. It keeps the columns' scales from the
// learning rows, so that a row's features do not depend on the rows that it is encoded with.
func (f *Filtering) Projection() (m *Projection, loss float64, err error) {
	if loss, err = f.evaluate(); err != nil {
		return nil, 0, err
	}
	z := dense.FromTensor(f.program.Value(f.z))
	m = f.rows.projection(f.mean, dense.FromTensor(f.weights.Tensor()).As(dense.Float64).Clone())
	m.scale = make([]float64, z.Cols)
	row := make([]float64, z.Cols)
	for i := range z.Rows {
		kernel.MulAdd(m.scale, z.ReadRow(row, i), row, m.scale)
	}
	kernel.Affine(m.scale, m.scale, 1/float64(z.Rows), softness)
	kernel.Map(kernel.Sqrt, m.scale, m.scale)
	return m, loss, nil
}

// normalise turns one row's activations into the features of sparse filtering.
func normalise(z, scale []float64) {
	for j, x := range z {
		z[j] = math.Sqrt(x*x+softness) / scale[j]
	}
	kernel.Scale(1/math.Sqrt(kernel.Dot(z, z)), z)
}

package linear

import (
	"cmp"
	"context"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/design"
	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/models/internal/start"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

// softness is ε of the soft absolute value √(z² + ε).
const softness = 1e-8

const filteringObjective = "mean(sum(g, 1) / norm2(g, 1)), with g = f / norm2(f, 0) and f = sqrt((x @ W)^2 + 1e-8)"

// The graph holds about this many arrays of activations, and L-BFGS this many of weights.
const activationCopies, weightCopies = 10, 50

// filtering trains by L-BFGS on all the rows at once, and counts each of its steps as an epoch.
type filtering struct {
	model    *Model
	epochs   int
	solver   *optim.LBFGS
	weights  *graph.Parameter
	program  graph.Program
	loss, z  *gorgonia.Node
	warnings []string
}

// prepareFiltering starts the filters at random, each scaled so that its activations have a variance near 1.
func (o *Options) prepareFiltering(m *Model, rows *dense.Matrix, stream *random.Stream) (models.Trainer, error) {
	if o.Hidden = cmp.Or(o.Hidden, defaultComponents); o.Hidden < 2 {
		return nil, fault.Atf("model.hidden", "sparse filtering sets features against each other, so it needs at least 2")
	}
	n, d, k, p := rows.Rows, rows.Cols, o.Hidden, rows.Precision()
	if err := cmp.Or(memory.Need(memory.Bytes(8, k, activationCopies*n+weightCopies*d), "sparse filtering"), m.allocate(k)); err != nil {
		return nil, err
	}
	m.mean = rows.Statistics().Means
	x, variance := rows.Centered(m.mean), 0.0
	for i := range n {
		row := x.Slice(i, i+1).F64
		variance += kernel.Dot(row, row) / float64(n)
	}
	if variance == 0 {
		return nil, fault.Inputf("every row is the same, so sparse filtering has nothing to learn; check the data and their preprocessing")
	}
	random.FillNormal(stream.Fork("filters"), m.weights.F64)
	kernel.Scale(1/math.Sqrt(variance), m.weights.F64)
	f := &filtering{model: m, epochs: o.Epochs, weights: graph.NewParameter("W", m.weights.As(p).Clone().Tensor())}
	if err := f.startFrom(o.InitFrom); err != nil {
		return nil, err
	}

	b := graph.NewBuilder(p.Dtype())
	f.z = b.MatMul(b.Shared("x", x.As(p).Tensor()), b.Param(f.weights))
	f.loss = objectives.SparseFiltering(b, f.z, softness)
	var err error
	f.program, err = b.Compile(setting.Engine(o.Engine), []*gorgonia.Node{f.loss, f.z}, b.Backward(f.loss, f.weights)...)
	f.solver = optim.NewLBFGS(f.evaluate)
	return f, err
}

func (f *filtering) startFrom(path string) error {
	values, err := start.Read(path)
	if values == nil {
		return err
	}
	for _, part := range f.model.design.Parts() {
		W := f.matrix().Slice(part.From, part.To)
		order, err := values.Columns(part.View)
		if err = cmp.Or(err, values.FillFinite(W, weightsName(part))); err != nil {
			return fault.At(start.Key, err)
		}
		if order != nil {
			W.CopyFrom(W.Take(order))
		}
	}
	f.warnings = values.Warnings
	return nil
}

func (f *filtering) matrix() *dense.Matrix { return dense.FromTensor(f.weights.Tensor()) }

func (f *filtering) evaluate() (float64, error) {
	err := f.program.RunAll()
	return dense.FromTensor(f.program.Value(f.loss)).At(0, 0), err
}

func (f *filtering) Schedule() models.Schedule { return models.Schedule{Epochs: f.epochs} }

func (f *filtering) Step(context.Context, models.Batch) error {
	return f.solver.Step([]gorgonia.ValueGrad{f.weights})
}

func (f *filtering) EndEpoch(int) (models.Epoch, error) {
	epoch := models.Epoch{Figures: []models.Figure{{Name: "objective", Value: f.solver.Loss()}}}
	if status := f.solver.Status(); status != optim.OutOfSteps {
		epoch.Stopped = status.String()
	}
	return epoch, nil
}

// Measure implements models.Measurer.
func (f *filtering) Measure(metric string, rows *dataset.Data) (*models.Measure, error) {
	x, err := f.model.design.Held(metric, rows)
	if err != nil {
		return nil, err
	}
	b := graph.NewBuilder(x.Precision().Dtype())
	loss := objectives.SparseFiltering(b, b.MatMul(b.Shared("x", x.Centered(f.model.mean).As(x.Precision()).Tensor()), b.Param(f.weights)), softness)
	program, err := b.Compile(graph.Fast, []*gorgonia.Node{loss})
	return &models.Measure{Metric: design.Objective, IsLoss: true, Score: func() (float64, error) {
		err := program.RunAll()
		return dense.FromTensor(program.Value(loss)).At(0, 0), err
	}}, err
}

const solverKey = "solver.state"

func (f *filtering) Store(a *models.Archive) error {
	for _, part := range f.model.design.Parts() {
		a.Put(weightsName(part), f.matrix().Slice(part.From, part.To))
	}
	state, err := f.solver.MarshalBinary()
	(*store.Archive)(a).PutBytes(solverKey, state)
	return err
}

func (f *filtering) Restore(archive *models.Archive) error {
	a := (*store.Archive)(archive)
	state, err := a.Bytes(solverKey)
	if err != nil {
		return err
	}
	if err := f.solver.UnmarshalBinary(state); err != nil {
		return fault.Inputf("%s: %w", a.Path(), err)
	}
	for _, part := range f.model.design.Parts() {
		if err := a.Fill(f.matrix().Slice(part.From, part.To), weightsName(part)); err != nil {
			return err
		}
	}
	return nil
}

// Model keeps the columns' scales from the learning rows, so that a row's features do not depend on the rows that it
// is encoded with.
func (f *filtering) Model() (models.Model, error) {
	if _, err := f.evaluate(); err != nil {
		return nil, err
	}
	m, z := *f.model, dense.FromTensor(f.program.Value(f.z))
	m.weights, m.scale = f.matrix().As(dense.Float64).Clone(), make([]float64, z.Cols)
	row := make([]float64, z.Cols)
	for i := range z.Rows {
		kernel.MulAdd(m.scale, z.ReadRow(row, i), row, m.scale)
	}
	kernel.Affine(m.scale, m.scale, 1/float64(z.Rows), softness)
	kernel.Map(kernel.Sqrt, m.scale, m.scale)
	return &m, nil
}

func (f *filtering) Review(context.Context, models.Model, models.Progress) (*models.Findings, error) {
	loss, err := f.evaluate()
	return &models.Findings{Metrics: map[string]float64{"objective": loss}, Warnings: f.warnings}, err
}

// normalise turns one row's activations into the features of sparse filtering.
func normalise(z, scale []float64) {
	for j, x := range z {
		z[j] = math.Sqrt(x*x+softness) / scale[j]
	}
	kernel.Scale(1/math.Sqrt(kernel.Dot(z, z)), z)
}

package linear

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/design"
)

// Model is a trained model. Unless it is the raw one, its features start from z = Σ over views of (x − mean) W, in
// which a missing cell counts as its mean. For PCA and CCA they are z itself.
type Model struct {
	*models.Info
	name    string
	design  design.Design
	mean    []float64
	weights *dense.Matrix // columns × features, in float64; nil in the raw model
	scale   []float64     // for sparse filtering, the root mean square of each √(z² + ε); otherwise nil
}

var _ models.Describer = (*Model)(nil)

// Load is models.Load for a model of this package.
func Load(path string) (*Model, error) { return models.LoadAs[*Model](path) }

// Save is models.Save.
func (m *Model) Save(path string) error { return models.Save(path, m) }

func (m *Model) allocate(features int) (err error) {
	m.mean = make([]float64, m.design.Width())
	if m.weights, err = dense.Allocate(dense.Float64, len(m.mean), features, "the matrix of weights"); err != nil {
		return fault.At("model.hidden", err)
	}
	if m.name == filteringName {
		m.scale = make([]float64, features)
	}
	return nil
}

// Accepts implements models.Model.
func (m *Model) Accepts(data *dataset.Data) error { return m.design.Accepts(data) }

// Encode implements models.Model. The raw features of a lone view with no missing cell may share its memory.
func (m *Model) Encode(ctx context.Context, data *dataset.Data) (_ mat.Matrix, err error) {
	defer memory.Recover(&err)
	if m.weights != nil {
		return m.design.Encode(ctx, data, m.weights.Cols, func(features, x *dense.Matrix) error { return m.project(ctx, features, x) })
	}
	x, err := m.design.Join(data)
	if err != nil {
		return nil, err
	}
	return x.Filled(m.mean).As(m.design.Precision), nil
}

// projectBlock is the rows that are centred at a time.
const projectBlock = 1024

func (m *Model) project(ctx context.Context, features, x *dense.Matrix) error {
	d, k := m.weights.Rows, m.weights.Cols
	block := dense.New(dense.Float64, min(projectBlock, x.Rows), d)
	z := make([]float64, block.Rows*k)
	for from := 0; from < x.Rows; from += projectBlock {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := min(projectBlock, x.Rows-from)
		kernel.For(n, func(_, i int) { dense.Center(x.ReadRow(block.F64[i*d:], from+i), m.mean) })
		kernel.Gemm(false, false, n, k, d, 1, block.F64, d, m.weights.F64, k, 0, z, k)
		kernel.For(n, func(_, i int) {
			if m.scale != nil {
				normalise(z[i*k:][:k], m.scale)
			}
			features.SetRow(from+i, z[i*k:])
		})
	}
	return nil
}

// Describe implements models.Describer.
func (m *Model) Describe() (*models.Findings, error) {
	if m.weights == nil {
		return &models.Findings{}, nil
	}
	found := &models.Findings{Noun: "component", Filters: m.design.Filters(dense.From(m.weights.T()))}
	if m.scale != nil {
		found.Noun, found.Objective = "filter", filteringObjective
	}
	return found, nil
}

// parameter is a named matrix that shares the model's memory.
type parameter struct {
	name string
	*dense.Matrix
}

func (m *Model) parameters() (all []parameter) {
	row := func(values []float64) *dense.Matrix { return dense.Of(1, len(values), values) }
	if m.weights == nil {
		return []parameter{{"mean", row(m.mean)}}
	}
	for _, part := range m.design.Parts() {
		all = append(all, parameter{weightsName(part), m.weights.Slice(part.From, part.To)}, parameter{"mean_" + part.Name, row(m.mean[part.From:part.To])})
	}
	if m.scale != nil {
		all = append(all, parameter{"scale", row(m.scale)})
	}
	return all
}

func weightsName(part design.Part) string { return "W_" + part.Name }

// Parameters returns a copy of each parameter, under its name in the model's file: W_x and mean_x for a view x, and
// scale for sparse filtering. The raw model has only mean.
func (m *Model) Parameters() map[string]*mat.Dense {
	copies := map[string]*mat.Dense{}
	for _, p := range m.parameters() {
		copies[p.name] = mat.DenseCopyOf(p.Matrix)
	}
	return copies
}

// Store implements models.Model.
func (m *Model) Store(a *models.Archive) error {
	for _, p := range m.parameters() {
		a.Put(p.name, p.Matrix)
	}
	return m.design.Store((*store.Archive)(a))
}

// Load implements models.Kind.
func (o *Options) Load(info *models.Info, archive *models.Archive) (models.Model, error) {
	m, a := o.newModel(info), (*store.Archive)(archive)
	if err := m.design.Load(a, o.Patches); err != nil {
		return nil, err
	}
	if m.mean = make([]float64, m.design.Width()); o.name != rawName {
		if err := m.allocate(o.Hidden); err != nil {
			return nil, err
		}
	}
	for _, p := range m.parameters() {
		if err := a.FillFinite(p.Matrix, p.name); err != nil {
			return nil, err
		}
	}
	return m, nil
}

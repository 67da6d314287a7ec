package baseline

import (
	"context"
	"math"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/features/patches"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
)

// projectBlock is the rows that are centred at a time.
const projectBlock = 1024

// Projection is a model whose features start from z = Σ over views of (x − mean) W, in which a missing
// cell counts as its mean. For PCA and CCA they are z itself.
type Projection struct {
	layout
	precision dense.Precision
	mean      []float64
	weights   *dense.Matrix // columns × features, in float64
	scale     []float64     // for sparse filtering, the root mean square of each √(z² + ε); otherwise nil
}

func (r *Rows) projection(mean []float64, weights *dense.Matrix) *Projection {
	return &Projection{layout: r.layout, precision: r.X.Precision(), mean: mean, weights: weights}
}

// Encode implements model.Fitted.
func (m *Projection) Encode(ctx context.Context, views []dataset.Block) (*dense.Matrix, error) {
	encode := func(features, x *dense.Matrix) error { return m.encode(ctx, features, x) }
	if m.extractor != nil {
		return m.extractor.Pool(ctx, views[0], m.precision, m.weights.Cols, encode)
	}
	x, err := join(views, len(m.mean))
	if err != nil {
		return nil, err
	}
	if err := memory.Need(memory.Bytes(m.precision.Size(), x.Rows, m.weights.Cols), "the matrix of features"); err != nil {
		return nil, err
	}
	features := dense.New(m.precision, x.Rows, m.weights.Cols)
	return features, encode(features, x)
}

func (m *Projection) encode(ctx context.Context, features, x *dense.Matrix) error {
	d, k := m.weights.Rows, m.weights.Cols
	block := dense.New(dense.Float64, min(projectBlock, x.Rows), d)
	z := make([]float64, block.Rows*k)
	for from := 0; from < x.Rows; from += projectBlock {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := min(projectBlock, x.Rows-from)
		kernel.For(n, func(_, i int) { centre(x.ReadRow(block.F64[i*d:], from+i), m.mean) })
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

// centre subtracts the mean, and leaves 0 in a missing cell.
func centre(row, mean []float64) {
	if kernel.Zip(kernel.Sub, row, row, mean); kernel.AllFinite(row) {
		return
	}
	for j, x := range row {
		if math.IsNaN(x) {
			row[j] = 0
		}
	}
}

// Describe implements model.Describer.
func (m *Projection) Describe() (*model.Findings, error) {
	found := &model.Findings{}
	for _, p := range m.parts {
		found.Filters = append(found.Filters, model.Filters{View: p.Name, Shape: p.Shape, Weights: transposed(m.weights.Slice(p.From, p.To))})
	}
	return found, nil
}

// Save implements model.Fitted.
func (m *Projection) Save(a *store.Archive) error {
	for _, p := range m.parts {
		a.Put("W_"+p.Name, m.weights.Slice(p.From, p.To))
		a.Put("mean_"+p.Name, dense.Of(1, p.To-p.From, m.mean[p.From:p.To]))
	}
	if m.scale != nil {
		a.Put("scale", dense.Of(1, len(m.scale), m.scale))
	}
	if m.extractor != nil {
		if err := m.extractor.Save(a.Under("patches")); err != nil {
			return err
		}
	}
	return a.PutJSON("projection.views", m.parts)
}

// LoadProjection reads what Save wrote, for a model that is pooled over patches or not.
func LoadProjection(a *store.Archive, pooled bool, precision dense.Precision) (m *Projection, err error) {
	m = &Projection{precision: precision}
	if err := a.JSON("projection.views", &m.parts); err != nil {
		return nil, err
	}
	damaged := fault.Inputf("%s: its arrays do not fit together, so the file is damaged", a.Path())
	var weights []float64
	features := 0
	for i, p := range m.parts {
		w, err := a.Matrix("W_" + p.Name)
		if err != nil {
			return nil, err
		}
		if p.From != len(m.mean) || p.To != p.From+w.Rows || i > 0 && w.Cols != features {
			return nil, damaged
		}
		mean := dense.New(dense.Float64, 1, w.Rows)
		if err := a.Fill(mean, "mean_"+p.Name); err != nil {
			return nil, err
		}
		features, weights, m.mean = w.Cols, append(weights, dense.Values[float64](w)...), append(m.mean, mean.F64...)
	}
	if len(weights) == 0 || !kernel.AllFinite(weights) {
		return nil, damaged
	}
	m.weights = dense.Of(len(m.mean), features, weights)
	if a.Has("scale") {
		m.scale = make([]float64, features)
		if err := a.Fill(dense.Of(1, features, m.scale), "scale"); err != nil {
			return nil, err
		}
	}
	if pooled {
		if m.extractor, err = patches.Load(a.Under("patches")); err != nil {
			return nil, err
		}
		length := 1
		for _, side := range m.extractor.Shape() {
			length *= side
		}
		if length != len(m.mean) {
			return nil, damaged
		}
	}
	return m, nil
}

// transposed returns the transpose of a float64 matrix.
func transposed(m *dense.Matrix) *dense.Matrix {
	out := dense.New(dense.Float64, m.Cols, m.Rows)
	kernel.Transpose(out.F64, m.Rows, m.F64, m.Cols, m.Rows, m.Cols)
	return out
}

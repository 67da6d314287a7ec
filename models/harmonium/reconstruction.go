package harmonium

import (
	"context"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/factor"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

const reconstructionMetric = "reconstruction_error"

// reconstruct returns the means of the views given the hidden means, for those views that have means in closed form.
// Views that the energy couples see the reconstructions of the ones before them.
func reconstruct(f *objectives.Field, data objectives.State) (views []int, means []*gorgonia.Node) {
	e := f.Model()
	if e.Hidden() < 0 {
		return nil, nil
	}
	s := data.With(e.Hidden(), f.Mean(data, e.Hidden()))
	for k := range e.Views() {
		if e.Conjugate(k) == nil {
			s = s.With(k, f.Mean(s, k))
			views, means = append(views, k), append(means, s[k][0])
		}
	}
	return views, means
}

// squaredErrors adds up over observed cells, row by row, so that batches do not change its rounding.
type squaredErrors struct {
	sum         float64
	cells       int
	data, guess []float64
	misses      []float32
}

func (s *squaredErrors) add(data []*dense.Matrix, views []int, means []*dense.Matrix, first, count int) {
	for i := range count {
		for n, k := range views {
			if s.addWhole(data[k].Slice(first+i, first+i+1), means[n].Slice(i, i+1)) {
				continue
			}
			s.data = data[k].ReadRow(slices.Grow(s.data[:0], data[k].Cols), first+i)
			s.guess = means[n].ReadRow(slices.Grow(s.guess[:0], data[k].Cols), i)
			for j, x := range s.data {
				if !math.IsNaN(x) {
					s.sum += (x - s.guess[j]) * (x - s.guess[j])
					s.cells++
				}
			}
		}
	}
}

// addWhole is the quick way for a float32 row. It declines any other, and one that lacks a cell.
func (s *squaredErrors) addWhole(row, guess *dense.Matrix) bool {
	if row.F32 == nil || guess.F32 == nil {
		return false
	}
	s.misses = append(s.misses[:0], row.F32...)
	kernel.Axpy(-1, guess.F32, s.misses)
	sum := float64(kernel.Dot(s.misses, s.misses))
	if notFinite(sum) {
		return false
	}
	s.sum, s.cells = s.sum+sum, s.cells+row.Cols
	return true
}

func (s *squaredErrors) mean() float64 { return s.sum / float64(max(1, s.cells)) }

// ReconstructionError returns the mean over observed cells of the squared difference between the views and
// their means given the hidden means.
func (m *Model) ReconstructionError(ctx context.Context, data *dataset.Data) (_ float64, err error) {
	defer memory.Recover(&err)
	rows, err := m.matrices(data, "")
	if err != nil {
		return 0, err
	}
	fit, err := m.examine(ctx, rows)
	if err != nil {
		return 0, err
	}
	if !fit.reconstructs {
		return 0, fault.Inputf("a reconstruction needs hidden units, and a view in which the energy is affine; try pseudo-likelihood")
	}
	return fit.errors.mean(), nil
}

// examination is how a model responds to some rows.
type examination struct {
	reconstructs bool
	errors       squaredErrors
	low, high    []float64 // of each hidden unit's mean
}

func (m *Model) examine(ctx context.Context, data []*dense.Matrix) (*examination, error) {
	x, units := &examination{}, m.hiddenUnits()
	if units == 0 {
		return x, nil
	}
	x.low, x.high = slices.Repeat([]float64{math.Inf(1)}, units), slices.Repeat([]float64{math.Inf(-1)}, units)
	row := make([]float64, units)
	x.reconstructs = slices.ContainsFunc(indices.UpTo(len(data)), func(k int) bool { return m.energy.Conjugate(k) == nil })
	return x, m.respond(ctx, data, func(r response) {
		x.errors.add(data, r.views, r.means, r.first, r.count)
		for i := range r.count {
			for j, mean := range r.hidden.ReadRow(row, i) {
				x.low[j], x.high[j] = min(x.low[j], mean), max(x.high[j], mean)
			}
		}
	})
}

// response has, at the top of its matrices, the hidden means of count rows from first on, and the means of some views given those.
type response struct {
	first, count int
	hidden       *dense.Matrix
	views        []int
	means        []*dense.Matrix
}

// respond takes the rows to the hidden units and back, a batch at a time.
func (m *Model) respond(ctx context.Context, data []*dense.Matrix, use func(response)) error {
	if m.options.isFactorModel() {
		f, err := m.factors()
		if err != nil {
			return err
		}
		hidden := dense.New(dense.Float64, 1, m.hiddenUnits())
		return f.Infer(ctx, data, func(i int, p *factor.Posterior) {
			copy(hidden.F64, p.Mean)
			use(response{i, 1, hidden, indices.UpTo(len(data)), m.cut(p.Expected())})
		})
	}
	var views []int
	p, err := m.joint().NewPass(inference.PassRows, inference.Incomplete(data), func(c *samplers.Chain, data objectives.State) (means []*gorgonia.Node) {
		views, means = reconstruct(c.Field, data)
		return append(means, c.Field.Mean(data, m.energy.Hidden())[0])
	})
	if err != nil {
		return err
	}
	return p.Over(ctx, data, func(first, count int) error {
		use(response{first, count, p.Outputs[len(views)], views, p.Outputs})
		return nil
	})
}

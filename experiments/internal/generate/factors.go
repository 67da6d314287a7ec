package generate

import (
	"math/rand/v2"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
)

// factorModel makes each view a linear mix of the factors that enter it, plus Gaussian noise.
type factorModel struct {
	loadings [][][]float64 // by view and factor; nil where the factor does not enter the view
	columns  int
	noise    float64
}

func newFactorModel(truth *splits.Truth, columns int, noise float64, draw func(loading []float64)) factorModel {
	f := factorModel{make([][][]float64, len(truth.Edges[0])), columns, noise}
	for view := range f.loadings {
		f.loadings[view] = make([][]float64, len(truth.Edges))
		for factor, enters := range truth.Edges {
			if enters[view] {
				f.loadings[view][factor] = make([]float64, columns)
				draw(f.loadings[view][factor])
			}
		}
	}
	return f
}

// sample returns some rows. draw sets one row's factors, and returns an offset that all its cells share.
func (f factorModel) sample(rows int, r *rand.Rand, draw func(r *rand.Rand, factors []float64) (offset float64)) *splits.Split {
	if rows == 0 {
		return nil
	}
	factors, row := make([]float64, len(f.loadings[0])), make([]float64, f.columns)
	split := &splits.Split{Latents: dense.New(dense.Float64, rows, len(factors))}
	for range f.loadings {
		split.Views = append(split.Views, splits.Block{Matrix: dense.New(dense.Float64, rows, f.columns)})
	}
	for i := range rows {
		offset := draw(r, factors)
		split.Latents.SetRow(i, factors)
		for view, loadings := range f.loadings {
			for j := range row {
				row[j] = offset + f.noise*r.NormFloat64()
			}
			for factor, loading := range loadings {
				for j, w := range loading {
					row[j] += w * factors[factor]
				}
			}
			split.Views[view].Matrix.SetRow(i, row)
		}
	}
	return split
}

// rescale maps each column x of every view to (x − shift) / scale, as measured on the training rows, in precision p.
func rescale(set *splits.Set, p dense.Precision, measure func(column []float64) (shift, scale float64)) {
	all := []*splits.Split{set.Train}
	if set.Test != nil {
		all = append(all, set.Test)
	}
	column := make([]float64, set.Train.Len())
	for view := range set.Names {
		train := set.Train.Views[view].Matrix
		for j := range train.Cols {
			for i := range column {
				column[i] = train.At(i, j)
			}
			shift, scale := measure(column)
			if scale == 0 {
				scale = 1
			}
			for _, split := range all {
				m := split.Views[view].Matrix
				for i := range m.Rows {
					m.Set(i, j, (m.At(i, j)-shift)/scale)
				}
			}
		}
		for _, split := range all {
			split.Views[view].Matrix = split.Views[view].Matrix.As(p)
		}
	}
}

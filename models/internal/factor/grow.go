package factor

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/pca"
)

const (
	// At most this many factors are added at once, so that a step costs little more than the factors that stay.
	mostAdded = 16
	// newPrecision is the α of a new factor.
	newPrecision = 10
)

// grow adds the principal components of the residuals that stand out of their noise: first those of all the views, and
// then those of each alone. Growth ends when the last addition came to nothing.
func (f *Fit) grow() error {
	room := min(f.Factors, f.x.Rows-1) - f.Count()
	if f.Grown = room <= 0 || f.Count() <= f.Before; f.Grown {
		return nil
	}
	f.Before, room = f.Count(), min(room, mostAdded)
	residuals := f.residuals()
	var found [][]float64
	for n := -1; n < len(residuals) && len(found) < room; n++ {
		var r *dense.Matrix
		edge := 1.0 // the largest sum of squares that a component of noise has
		if n < 0 {
			r, edge = dense.Join(residuals...), 0
			for _, view := range residuals {
				edge += noiseEdge(r) / noiseEdge(view)
			}
		} else {
			r = residuals[n]
		}
		for _, z := range found { // Take out what is found already.
			explained := dense.Product(dense.Of(1, r.Rows, z), false, r, false)
			kernel.Gemm(false, false, r.Rows, r.Cols, 1, -1/float64(r.Rows), z, 1, explained.F64, r.Cols, 1, r.F64, r.Cols)
		}
		components, err := pca.Sketch(r, room-len(found))
		if err != nil {
			return err
		}
		scores := components.Project(r)
		for j, variance := range components.Variances {
			if variance*float64(r.Rows) > edge {
				z := mat.Col(nil, j, scores)
				floats.Scale(math.Sqrt(float64(r.Rows))/floats.Norm(z, 2), z)
				found = append(found, z)
			}
		}
	}
	f.add(found)
	return nil
}

// noiseEdge returns the largest share of the total variance that a component of white noise of r's size has (Marchenko
// and Pastur).
func noiseEdge(r *dense.Matrix) float64 {
	root := 1/math.Sqrt(float64(r.Rows)) + 1/math.Sqrt(float64(r.Cols))
	return root * root
}

// residuals returns each view's, scaled so that the edge of its noise is a sum of squares of 1. That noise has a variance of 1
// in each cell, though the residuals have less: the factors have taken it out of their own directions, and only of those.
func (f *Fit) residuals() (views []*dense.Matrix) {
	all := dense.Product(f.rows.means, false, f.columns.means, true)
	kernel.For(f.rows.groups(), func(_, r int) {
		for i := f.rows.starts[r]; i < f.rows.starts[r+1]; i++ {
			cells, targets := row(all, i), row(f.targets, i)
			for g, weight := range row(f.weights, r) {
				for d := f.columns.starts[g]; d < f.columns.starts[g+1]; d++ {
					if cells[d] = targets[d]*f.scales[d] - weight*cells[d]; weight > 0 {
						cells[d] /= math.Sqrt(weight)
					}
				}
			}
		}
	})
	for _, view := range f.views {
		if view.columns > 0 {
			r := all.SliceColumns(f.columns.starts[view.from], f.columns.starts[view.to])
			cells := 0.0
			for r := range f.rows.groups() {
				for g := view.from; g < view.to; g++ {
					if f.weights.At(r, g) > 0 {
						cells += f.rows.size(r) * f.columns.size(g)
					}
				}
			}
			kernel.Scale(1/math.Sqrt(max(kernel.Dot(r.F64, r.F64), cells)*noiseEdge(r)), r.F64)
			views = append(views, r)
		}
	}
	return views
}

// add appends factors with the given values.
func (f *Fit) add(factors [][]float64) {
	k := f.rows.means.Cols
	f.keep(indices.UpTo(k), len(factors))
	for j, z := range factors {
		for i, value := range z {
			f.rows.means.Set(i, k+j, value)
		}
		for v := range f.views {
			f.alpha.Set(v, k+j, newPrecision)
		}
	}
}

// Start begins a new fit from given factors, with a row for each row of the data. A column of zeros is passed over.
func (f *Fit) Start(factors *dense.Matrix) {
	var given [][]float64
	sorted := factors.Take(f.rows.order)
	for j := range sorted.Cols {
		if z := mat.Col(nil, j, sorted); floats.Norm(z, 2) > 0 {
			given = append(given, z)
		}
	}
	f.add(given)
	f.updateColumns()
	f.updateRows(f.columns.secondMoments())
	f.Settled = false
}

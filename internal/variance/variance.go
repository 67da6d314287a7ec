// Package variance says how much of a view's variance each of a model's units explains.
package variance

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

// Explained returns the share of x's variance that a reconstruction removes, over the observed cells, and no less than 0.
func Explained(x, rebuilt *dense.Matrix) float64 {
	misses := x.Derive(dense.Float64, x.Cols, func(dst, src *dense.Matrix, rows []int) {
		dst.CopyFrom(src)
		floats.Sub(dst.F64, dense.Values[float64](rebuilt.Take(rows)))
	})
	if total := sumOfSquares(x); total > 0 {
		return max(1-sumOfSquares(misses)/total, 0)
	}
	return 0
}

func sumOfSquares(x *dense.Matrix) (sum float64) {
	s := x.Statistics()
	for d, variance := range s.Variances {
		sum += variance * float64(s.Counts[d])
	}
	return sum
}

// Split divides what a reconstruction explains among the units that it was made from, so that the shares add up to at
// most 1 however the units are correlated. units has a column for each unit, and weights a row.
//
// A column of the reconstruction is some function of its drive, units × weights, and slopes has the slope of the line that
// fits that function best. A unit's loadings are its weights times those, and its share is in proportion to the variance of
// its own term, var(unit) × ‖loadings‖². For independent units that is just what each explains by itself. A unit with faint
// weights gets a faint share, though regression on it might explain much.
//
// If rebuilt is nil, the lines are fitted to x itself.
func Split(x, rebuilt, units, weights *dense.Matrix) (shares, slopes []float64) {
	s := units.Statistics()
	target := x
	if rebuilt != nil {
		target = rebuilt
	}
	means, slopes, squares := target.Statistics().Means, make([]float64, x.Cols), make([]float64, x.Cols)
	const blockRows = 32 // Wide views would take much memory in float64.
	var drive, centered *dense.Matrix
	for i := range x.Rows {
		if end := min(i+blockRows, x.Rows); i%blockRows == 0 {
			drive, centered = dense.Product(units.Slice(i, end).Centered(s.Means), false, weights, false), target.Slice(i, end).Centered(means)
		}
		row := drive.Slice(i%blockRows, i%blockRows+1).F64
		kernel.MulAdd(slopes, row, centered.Slice(i%blockRows, i%blockRows+1).F64, slopes)
		kernel.MulAdd(squares, row, row, squares)
	}
	for d, square := range squares {
		if square > 0 {
			slopes[d] /= square
		}
	}
	loadings := Scaled(weights, slopes)
	if rebuilt == nil {
		rebuilt = dense.Product(units.Centered(s.Means), false, loadings, false)
	}
	for j, variance := range s.Variances {
		row := loadings.Slice(j, j+1).F64
		shares = append(shares, variance*kernel.Dot(row, row))
	}
	if total := floats.Sum(shares); total > 0 && !math.IsInf(total, 0) {
		floats.Scale(Explained(x, rebuilt)/total, shares)
	} else {
		clear(shares)
	}
	return shares, slopes
}

// Scaled returns a copy of m in float64, with each column multiplied by its factor.
func Scaled(m *dense.Matrix, factors []float64) *dense.Matrix {
	scaled := m.As(dense.Float64).Clone()
	for i := range scaled.Rows {
		floats.Mul(scaled.Slice(i, i+1).F64, factors)
	}
	return scaled
}

// ridge is the penalty of Regress, as a share of the features' mean sum of squares. It keeps a feature that hardly varies
// from being magnified.
const ridge = 1e-3

// Regress returns the weights of a linear decoder, for features that come with none.
func Regress(x, features *dense.Matrix) *dense.Matrix {
	centered := features.Centered(features.Statistics().Means)
	gram := mat.NewSymDense(features.Cols, dense.Product(centered, true, centered, false).F64)
	penalty := ridge * gram.Trace() / float64(features.Cols)
	for j := range features.Cols {
		gram.SetSym(j, j, gram.At(j, j)+penalty)
	}
	var factor mat.Cholesky
	var inverse mat.SymDense
	if !factor.Factorize(gram) || factor.InverseTo(&inverse) != nil { // The features are constant.
		return dense.New(dense.Float64, features.Cols, x.Cols)
	}
	return dense.Product(dense.From(&inverse), false, dense.Product(centered, true, x.Centered(x.Statistics().Means), false), false)
}

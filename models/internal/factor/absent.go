package factor

import (
	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
)

// A factor is left out of a row that lacks the views from which it is known: one whose views give it less than faintPrecision,
// and less than faintShare of what all the views do. It would be free there to stand for any structure that the other factors
// have missed, and the absent views would then be predicted from that, worse than by their means.
const faintShare, faintPrecision = 0.25, 10

// faint returns a function that says whether a factor is left out of a group of rows.
func (f *Fit) faint(columnMoments *dense.Matrix) func(group, j int) bool {
	k := f.columns.means.Cols
	has, precisions := zeros(f.rows.groups(), len(f.views)), zeros(len(f.views), k) // those of a usual row that has the view
	for v, view := range f.views {
		weights, rows := make([]float64, view.to-view.from), 0.0
		for r := range f.rows.groups() {
			if own := row(f.weights, r)[view.from:view.to]; floats.Sum(own) > 0 {
				has.Set(r, v, 1)
				floats.AddScaled(weights, f.rows.size(r), own)
				rows += f.rows.size(r)
			}
		}
		for n, weight := range weights {
			for j := range k {
				row(precisions, v)[j] += weight / rows * columnMoments.At(view.from+n, j*k+j)
			}
		}
	}
	known, all := dense.Product(has, false, precisions, false), sumOfRows(precisions)
	return func(group, j int) bool { return known.At(group, j) < min(faintShare*all[j], faintPrecision) }
}

// leftOut returns the number of rows that a factor is left out of. It has its prior's variance there.
func (f *Fit) leftOut(j int) (rows float64) {
	for g := range f.rows.groups() {
		if f.rows.variance(g, j) == 0 {
			rows += f.rows.size(g)
		}
	}
	return rows
}

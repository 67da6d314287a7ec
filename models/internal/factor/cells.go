package factor

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/kernel"
)

const (
	// Rows or columns that have this share of their cells are taken to be known equally well, wherever their gaps lie. A
	// covariance for each would make a step slower by a factor of the number of factors.
	nearlyAll = 0.7
	// A step overshoots by a cell's true weight, 1, over the weight that stands for it. It converges while that is below 2.
	leastWeight = 0.6
	// A count's expansion moves this share of the way to the new one. Whole steps can swing to and fro for ever.
	countStep = 0.7
)

// group sorts the rows and the columns into those that can share a covariance, and sets the Gaussian cells' weights.
func (f *Fit) group(x *dense.Matrix, varied []int, views int) {
	has := func(i, d int) bool { return !math.IsNaN(x.At(i, d)) }
	rowsWith := make([]float64, views)
	for i := range x.Rows {
		last := -1
		for _, d := range varied {
			if view := f.columnsOf[d].view; view != last && has(i, d) {
				rowsWith[view], last = rowsWith[view]+1, view
			}
		}
	}
	f.columns = newSide(varied, func(d int) string {
		switch c := f.columnsOf[d]; {
		case c.family != Gaussian: // Each such cell has a weight of its own.
			return ""
		case c.cells >= nearlyAll*rowsWith[c.view]:
			return fmt.Sprint(c.view)
		}
		pattern := make([]bool, x.Rows)
		for i := range pattern {
			pattern[i] = has(i, d)
		}
		return fmt.Sprint(f.columnsOf[d].view, pattern)
	})
	shares := zeros(x.Rows, f.columns.groups()) // of each column group that a row has
	for g := range shares.Cols {
		for i := range x.Rows {
			cells := 0.0
			for _, d := range f.columns.order[f.columns.starts[g]:f.columns.starts[g+1]] {
				if has(i, d) {
					cells++
				}
			}
			shares.Set(i, g, cells/f.columns.size(g))
		}
	}
	hasCounts := slices.ContainsFunc(varied, func(d int) bool { return f.columnsOf[d].family != Gaussian })
	f.rows = newSide(indices.UpTo(x.Rows), func(i int) string {
		if hasCounts {
			return ""
		}
		levels := make([]byte, shares.Cols) // none, some or nearly all
		for g, share := range row(shares, i) {
			levels[g] = byte(math.Ceil(share) + math.Floor(share/nearlyAll))
		}
		return string(levels)
	})

	f.x, f.views = x.Take(f.rows.order).TakeColumns(f.columns.order), make([]span, views)
	f.targets, f.weights, f.squares = zeros(f.x.Rows, f.x.Cols), zeros(f.rows.groups(), shares.Cols), make([]float64, f.x.Cols)
	for g := range shares.Cols {
		first := f.column(f.columns.starts[g])
		view := &f.views[first.view]
		if view.columns == 0 {
			view.from, view.family = g, first.family
		}
		view.to, view.columns = g+1, view.columns+f.columns.size(g)
	}
	shares = shares.Take(f.rows.order)
	for r := range f.rows.groups() {
		for g, sum := range sumOfRows(f.rows.of(shares, r)) {
			if mean := sum / f.rows.size(r); mean > 0 {
				f.weights.Set(r, g, max(mean, leastWeight))
				f.hasGaps = f.hasGaps || mean < 1
			}
		}
	}
	f.expandGaussians(zeros(f.x.Rows, f.x.Cols))
}

// expand renews the cells' targets and weights about their present η.
func (f *Fit) expand(columnMoments *dense.Matrix, step float64) {
	if f.hasGaps {
		f.expandGaussians(dense.Product(f.rows.means, false, f.columns.means, true))
	}
	f.expandCounts(columnMoments, step)
}

// expandGaussians makes up for the difference between a cell's own weight, 0 or 1, and that of its groups. It adds
// −difference × (η − present η)²/2 to the cell's log-likelihood, which has no effect once η has stopped moving.
func (f *Fit) expandGaussians(etas *dense.Matrix) {
	kernel.For(f.columns.groups(), func(_, g int) {
		from, to := f.columns.starts[g], f.columns.starts[g+1]
		if f.column(from).family != Gaussian {
			return
		}
		clear(f.squares[from:to])
		for r := range f.rows.groups() {
			for i := f.rows.starts[r]; i < f.rows.starts[r+1]; i++ {
				cells, targets, present := row(f.x, i), row(f.targets, i), row(etas, i)
				for d, weight := from, f.weights.At(r, g); d < to; d++ {
					c, x, difference := f.column(d), 0.0, weight
					if !math.IsNaN(cells[d]) {
						x, difference = (cells[d]-c.mean)/c.sd, weight-1
					}
					guess := present[d] / f.scales[d]
					targets[d] = x + difference*guess
					f.squares[d] += x*x + difference*guess*guess
				}
			}
		}
	})
}

// expandCounts renews the targets and weights of the cells that are not Gaussian, about their present η.
func (f *Fit) expandCounts(columnMoments *dense.Matrix, step float64) {
	move := func(x *float64, to float64) { *x += step * (to - *x) }
	var rowMoments *dense.Matrix
	constants := make([]float64, f.x.Rows)
	for _, view := range f.views {
		if view.family == Gaussian {
			continue
		}
		if rowMoments == nil {
			rowMoments = f.rows.secondMoments()
		}
		first := f.columns.starts[view.from] // Each row and each of these columns is a group.
		etas := dense.Product(f.rows.means, false, f.columns.means.Slice(first, f.columns.starts[view.to]), true)
		squares := dense.Product(rowMoments, false, columnMoments.Slice(view.from, view.to), true)
		kernel.For(f.x.Rows, func(_, i int) {
			for n, eta := range row(etas, i) {
				x, offset, square := f.x.At(i, first+n), f.column(first+n).offset, squares.At(i, n)
				if math.IsNaN(x) {
					continue
				}
				logMass, mean, weight := view.family.expansion(x, offset+eta, max(square-eta*eta, 0))
				target := weight*eta + x - mean
				move(&row(f.weights, i)[view.from+n], weight)
				move(&row(f.targets, i)[first+n], target)
				constants[i] += logMass - target*eta + weight*square/2
			}
		})
	}
	move(&f.Constant, floats.Sum(constants))
}

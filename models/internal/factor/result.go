package factor

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/store"
)

// Model returns the posterior means as a model with standard normal factors, whose Precision and Drive are left nil. It
// has Options.Factors of them, of which the last may have no loadings. The factor that explains most comes first, and its
// largest loading is positive. odds has the log odds of each link, views × factors.
func (f *Fit) Model() (m *Model, odds *dense.Matrix) {
	m, odds = &Model{Loadings: zeros(f.Factors, len(f.columnsOf))}, zeros(len(f.views), f.Factors)
	for _, c := range f.columnsOf { // A constant column keeps these.
		if m.Families, m.Scales = append(m.Families, c.family), append(m.Scales, 1); c.family == Gaussian {
			c.offset = c.mean
		}
		m.Offsets = append(m.Offsets, c.offset)
	}
	floats.AddConst(-f.Price, odds.F64)
	evidence, shares, doubts := f.evidence(), make([]float64, f.Factors), zeros(len(f.views), f.Factors)
	for v, view := range f.views {
		for j := 1; j <= f.Count(); j++ {
			odds.Set(v, j-1, evidence[v][j].gain-f.Price)
		}
		for g := view.from; g < view.to; g++ {
			doubt := 0.0 // What is not known of the loadings is noise to a new row.
			for j := range f.rows.means.Cols {
				doubt += f.columns.variance(g, j)
			}
			for d := f.columns.starts[g]; d < f.columns.starts[g+1]; d++ {
				c, at, w := f.column(d), f.columns.order[d], slices.Clone(row(f.columns.means, d))
				if c.family == Gaussian {
					widening := math.Sqrt(1 + doubt)
					floats.Scale(1/widening, w)
					m.Scales[at] = f.scales[d] / (c.sd * widening)
					m.Offsets[at] *= m.Scales[at]
				}
				m.Offsets[at] += w[0]
				_, slope := c.family.moments(m.Offsets[at], 0)
				for j, loading := range w[1:] {
					if !f.Switches || odds.At(v, j) > 0 {
						m.Loadings.Set(j, at, loading)
						row(doubts, v)[j] += slope * f.columns.variance(g, 1+j) / view.columns
						shift := loading * slope / (m.Scales[at] * c.sd)
						shares[j] += shift * shift / view.columns
					}
				}
			}
		}
	}
	order := indices.UpTo(f.Factors)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(shares[b], shares[a]) })
	m.Loadings, m.Doubts = m.Loadings.Take(order), doubts.TakeColumns(order)
	for j := range f.Count() {
		if w := row(m.Loadings, j); -floats.Min(w) > floats.Max(w) {
			floats.Scale(-1, w)
		}
	}
	return m, odds.TakeColumns(order)
}

// arrays lists the matrices that steps change.
func (f *Fit) arrays() map[string]**dense.Matrix {
	return map[string]**dense.Matrix{
		"factors.means": &f.rows.means, "factors.covariances": &f.rows.covariances,
		"loadings.means": &f.columns.means, "loadings.covariances": &f.columns.covariances, "loadings.precisions": &f.alpha,
	}
}

// cells lists those whose size stays the same.
func (f *Fit) cells() map[string]*dense.Matrix {
	return map[string]*dense.Matrix{
		"cells.targets": f.targets, "cells.weights": f.weights, "noise.squares": dense.Of(1, f.x.Cols, f.squares), "noise.scales": dense.Of(1, f.x.Cols, f.scales),
	}
}

const stateKey = "fit.state"

// Store saves what Restore needs to go on to the same bits.
func (f *Fit) Store(a *store.Archive) error {
	for name, m := range f.arrays() {
		a.Put(name, *m)
	}
	for name, m := range f.cells() {
		a.Put(name, m)
	}
	return a.PutJSON(stateKey, f.state)
}

// Restore reads what Store saved from a fit of the same data.
func (f *Fit) Restore(a *store.Archive) error {
	for name, m := range f.arrays() {
		stored, err := a.Matrix(name)
		if err != nil {
			return err
		}
		if stored.Rows != (*m).Rows {
			return fault.Inputf("%s is of other data, or is damaged: %s has %d rows, and not %d", a.Path(), name, stored.Rows, (*m).Rows)
		}
		*m = stored.As(dense.Float64).Clone()
	}
	k := f.rows.means.Cols
	if f.columns.means.Cols != k || f.alpha.Cols != k || f.rows.covariances.Cols != k*k || f.columns.covariances.Cols != k*k {
		return fault.Inputf("%s is damaged: its arrays differ in their number of factors", a.Path())
	}
	for name, m := range f.cells() {
		if err := a.Fill(m, name); err != nil {
			return err
		}
	}
	return a.JSON(stateKey, &f.state)
}

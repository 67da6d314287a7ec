package factor

import (
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

// side is the posterior of one half of the product η = z · w: a normal distribution for each row's factors, or for each
// column's loadings. The two are updated by the same equations. The items of a group share one covariance, so Gaussian
// data with few gaps need just one inverse for each view.
type side struct {
	order  []int // each item's place in the data
	starts []int // group g has the items from starts[g] up to starts[g+1]

	means       *dense.Matrix // items × k
	covariances *dense.Matrix // groups × k²
}

// newSide groups the listed items by key, in the order in which the keys first appear. The key "" is a group of its own.
func newSide(items []int, key func(item int) string) side {
	var groups [][]int
	places := map[string]int{}
	for _, item := range items {
		name := key(item)
		if place, ok := places[name]; ok && name != "" {
			groups[place] = append(groups[place], item)
		} else {
			places[name], groups = len(groups), append(groups, []int{item})
		}
	}
	s := side{order: slices.Concat(groups...), starts: []int{0}}
	for g, group := range groups {
		s.starts = append(s.starts, s.starts[g]+len(group))
	}
	s.means, s.covariances = zeros(len(items), 1), zeros(len(groups), 1)
	return s
}

func (s *side) groups() int { return len(s.starts) - 1 }

func (s *side) size(group int) float64 { return float64(s.starts[group+1] - s.starts[group]) }

// of returns the rows of m that belong to a group.
func (s *side) of(m *dense.Matrix, group int) *dense.Matrix {
	return m.Slice(s.starts[group], s.starts[group+1])
}

// variance returns that of coordinate j in a group.
func (s *side) variance(group, j int) float64 { return row(s.covariances, group)[j*s.means.Cols+j] }

// secondMoments returns Σ (mean meanᵀ + covariance) over the items of each group.
func (s *side) secondMoments() *dense.Matrix {
	k, moments := s.means.Cols, s.covariances.Clone()
	kernel.For(s.groups(), func(_, g int) {
		means := s.of(s.means, g)
		kernel.Gemm(true, false, k, k, means.Rows, 1, means.F64, k, means.F64, k, s.size(g), row(moments, g), k)
	})
	return moments
}

// solve gives the side the natural parameters linear (items × k) and precisions (groups × k²), whose memory it takes.
// It returns the log determinant of each group's covariance.
func (s *side) solve(linear, precisions *dense.Matrix) []float64 {
	k, logDets := linear.Cols, make([]float64, s.groups())
	s.means, s.covariances = zeros(linear.Rows, k), precisions
	kernel.For(s.groups(), func(_, g int) {
		logDets[g] = invert(row(precisions, g), k)
		given := s.of(linear, g)
		kernel.Gemm(false, false, given.Rows, k, k, 1, given.F64, k, row(precisions, g), k, 0, s.of(s.means, g).F64, k)
	})
	return logDets
}

// transform replaces each item's vector v by t v.
func (s *side) transform(t *dense.Matrix) {
	k := t.Cols
	halves := dense.Product(dense.Of(s.groups()*k, k, s.covariances.F64), false, t, true)
	s.means, s.covariances = dense.Product(s.means, false, t, true), zeros(s.groups(), t.Rows*t.Rows)
	kernel.For(s.groups(), func(_, g int) {
		kernel.Gemm(false, false, t.Rows, t.Rows, k, 1, t.F64, k, halves.Slice(g*k, (g+1)*k).F64, t.Rows, 0, row(s.covariances, g), t.Rows)
	})
}

// selection returns the map that keeps the listed coordinates of k, and adds some that are 0.
func selection(kept []int, added, k int) *dense.Matrix {
	t := zeros(len(kept)+added, k)
	for i, j := range kept {
		t.Set(i, j, 1)
	}
	return t
}

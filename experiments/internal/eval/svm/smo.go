package svm

import (
	"context"
	"math"

	"github.com/harmonium/harmonium/internal/kernel"
)

const (
	tolerance      = 1e-3  // on the largest violation of optimality, as in LIBSVM
	leastCurvature = 1e-12 // stands in for the zero curvature between duplicate rows
	shrinkEvery    = 200   // steps between looks for rows that can be left alone
)

// smo solves the two-class dual by sequential minimal optimisation:
//
//	maximise y·β − ½ βᵀKβ   subject to   Σβ = 0   and   0 ≤ yᵢβᵢ ≤ C.
//
// Pairs are chosen by their second-order gain (Fan, Chen and Lin 2005). Shrinking shortens only the
// search for a pair. The whole gradient is kept up by vector instructions, so it is never rebuilt.
type smo struct {
	rows      *rowCache
	y         []float64 // ±1
	diagonal  []float64
	beta      []float64
	gradient  []float64 // y − Kβ
	low, high []float64 // the bounds of β
	cost      float64
	active    []int
}

func newSMO(y, diagonal []float64, rows *rowCache) *smo {
	n := len(y)
	s := &smo{rows: rows, y: y, diagonal: diagonal, active: make([]int, 0, n)}
	s.beta, s.gradient, s.low, s.high = make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	copy(s.gradient, y)
	return s
}

// raiseCost widens the bounds. Where the classes overlap, β grows in step with C, so it is scaled
// up if that gives a better start than leaving it.
func (s *smo) raiseCost(c float64) {
	linear := kernel.Dot(s.y, s.beta)
	quadratic := linear - kernel.Dot(s.gradient, s.beta)
	if ratio := c / s.cost; s.cost > 0 && linear > (ratio+1)/2*quadratic {
		for i, beta := range s.beta {
			s.beta[i] = beta / s.cost * c // exact on a bound
		}
		kernel.Axpby(s.gradient, ratio, s.gradient, 1-ratio, s.y)
	}
	s.cost = c
	for i, y := range s.y {
		s.low[i], s.high[i] = min(0, y*c), max(0, y*c)
	}
}

// solve goes on from the last solution, whose C must not have been larger. It reports whether it
// converged within the given steps for each row.
func (s *smo) solve(ctx context.Context, c float64, stepsPerRow int) bool {
	s.raiseCost(c)
	s.activateAll()
	for step := range stepsPerRow * max(len(s.y), 50) {
		if step%shrinkEvery == shrinkEvery-1 {
			if ctx.Err() != nil {
				break
			}
			s.shrink()
		}
		if !s.step() {
			if s.activateAll(); !s.step() {
				return true
			}
		}
	}
	s.activateAll()
	return false
}

// step moves the best pair of active rows, unless they are all optimal.
func (s *smo) step() bool {
	i, top, bottom := s.extremes()
	if top-bottom < tolerance {
		return false
	}
	Ki := s.rows.row(i)
	j, bestGain, curvature := -1, -1.0, 1.0
	for _, t := range s.active {
		if slope := top - s.gradient[t]; slope > 0 && s.beta[t] > s.low[t] {
			curve := s.diagonal[i] + s.diagonal[t] - 2*Ki[t]
			if curve <= 0 {
				curve = leastCurvature
			}
			if slope*slope > bestGain*curve {
				j, bestGain, curvature = t, slope*slope/curve, curve
			}
		}
	}
	up, down := s.high[i]-s.beta[i], s.beta[j]-s.low[j]
	length := min(up, down, (top-s.gradient[j])/curvature)
	s.beta[i] += length
	s.beta[j] -= length
	if length == up { // land on the bound exactly
		s.beta[i] = s.high[i]
	}
	if length == down {
		s.beta[j] = s.low[j]
	}
	kernel.Axpy(-length, Ki, s.gradient)
	kernel.Axpy(length, s.rows.row(j), s.gradient)
	return true
}

// extremes returns the largest gradient of the active rows that can rise, with its row, and the
// smallest of those that can fall. At the optimum, top ≤ bottom.
func (s *smo) extremes() (row int, top, bottom float64) {
	top, bottom = math.Inf(-1), math.Inf(1)
	for _, t := range s.active {
		g := s.gradient[t]
		if g > top && s.beta[t] < s.high[t] {
			row, top = t, g
		}
		if g < bottom && s.beta[t] > s.low[t] {
			bottom = g
		}
	}
	return row, top, bottom
}

func (s *smo) activateAll() {
	s.active = s.active[:len(s.y)]
	for i := range s.active {
		s.active[i] = i
	}
}

// shrink keeps active only the rows that are in some violating pair.
func (s *smo) shrink() {
	s.activateAll()
	_, top, bottom := s.extremes()
	s.active = s.active[:0]
	for t, g := range s.gradient {
		if g >= bottom && s.beta[t] < s.high[t] || g <= top && s.beta[t] > s.low[t] {
			s.active = append(s.active, t)
		}
	}
}

// offset returns b of the decision function Σ βᵢK(xᵢ, x) + b.
func (s *smo) offset() float64 {
	sum, free := 0.0, 0.0
	for t, beta := range s.beta {
		if s.low[t] < beta && beta < s.high[t] {
			sum += s.gradient[t]
			free++
		}
	}
	if free > 0 {
		return sum / free
	}
	_, top, bottom := s.extremes()
	return (top + bottom) / 2
}

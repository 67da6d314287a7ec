// Package gda is Gaussian discriminant analysis: classes that are Gaussian about their own means, with
// one covariance between them.
//
// The pooled covariance S, with divisor n, is shrunk to (1 − γ)S + γ(tr S / d)I. That is what
// scikit-learn's LinearDiscriminantAnalysis does for a numeric shrinkage γ.
package gda

import (
	"cmp"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/experiments/internal/eval/resample"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/store"
)

// leastShrinkage keeps a singular covariance invertible.
const leastShrinkage = 1e-9

// Scatter holds what every amount of shrinkage needs from the labelled rows.
type Scatter struct {
	n, d      int
	counts    []int
	centre    []float64 // the mean of all rows
	means     []float64 // classes × d, less the centre
	residuals []float64 // R, n × d: each row less its class's mean
	gram      []float64 // RᵀR/n or RRᵀ/n, whichever is smaller; they share their non-zero eigenvalues
	variance  float64   // tr S / d
}

// NewScatter summarises the rows x, of which there must be at least one.
func NewScatter(x *dense.Matrix, labels []int) *Scatter {
	n, d := x.Rows, x.Cols
	s := &Scatter{n: n, d: d, counts: resample.Counts(labels), centre: make([]float64, d), residuals: make([]float64, n*d)}
	s.means = make([]float64, len(s.counts)*d)
	for i, class := range labels {
		row := x.ReadRow(s.residuals[i*d:], i)
		kernel.Axpy(1/float64(n), row, s.centre)
		kernel.Axpy(1/float64(s.counts[class]), row, s.means[class*d:][:d])
	}
	for i, class := range labels {
		kernel.Axpy(-1, s.means[class*d:][:d], s.residuals[i*d:][:d])
	}
	for class := range s.counts {
		kernel.Axpy(-1, s.centre, s.means[class*d:][:d])
	}
	m, wide := min(n, d), n < d
	s.gram = make([]float64, m*m)
	kernel.Gemm(!wide, wide, m, m, max(n, d), 1/float64(n), s.residuals, d, s.residuals, d, 0, s.gram, m)
	s.variance = kernel.Dot(s.residuals, s.residuals) / float64(n*d)
	return s
}

// LedoitWolf returns the shrinkage that minimises an estimate of the covariance's squared error
// (Ledoit and Wolf 2004).
func (s *Scatter) LedoitWolf() float64 {
	n, square, fourth := float64(s.n), kernel.Dot(s.gram, s.gram), 0.0
	for i := range s.n {
		row := s.residuals[i*s.d:][:s.d]
		norm := kernel.Dot(row, row)
		fourth += norm * norm / n
	}
	noise, distance := (fourth-square)/n, square-float64(s.d)*s.variance*s.variance
	if noise <= leastShrinkage*square || noise >= distance {
		return 1
	}
	return noise / distance
}

// Model scores class k as (x − centre)·Σ⁻¹μₖ − ½μₖ·Σ⁻¹μₖ + log prior.
type Model struct {
	centre, weights, offsets []float64
}

// Fit returns the classifier for a shrinkage from 0 to 1.
func (s *Scatter) Fit(shrinkage float64) (*Model, error) {
	shrinkage = max(shrinkage, leastShrinkage)
	ridge := shrinkage * s.variance
	if ridge == 0 { // every row lies on its class's mean, so take the nearest mean
		ridge = leastShrinkage * (kernel.Dot(s.means, s.means) + math.SmallestNonzeroFloat32)
	}
	weights, err := s.solve(1-shrinkage, ridge)
	if err != nil {
		return nil, err
	}
	m := &Model{centre: s.centre, weights: weights}
	for class, count := range s.counts {
		reach := kernel.Dot(weights[class*s.d:][:s.d], s.means[class*s.d:][:s.d])
		m.offsets = append(m.offsets, math.Log(float64(count)/float64(s.n))-reach/2)
	}
	return m, nil
}

// solve returns means · (keep × S + ridge × I)⁻¹.
func (s *Scatter) solve(keep, ridge float64) ([]float64, error) {
	n, d, classes, m := s.n, s.d, len(s.counts), min(s.n, s.d)
	system := mat.NewSymDense(m, floats.ScaleTo(make([]float64, m*m), keep, s.gram))
	for i := range m {
		system.SetSym(i, i, system.At(i, i)+ridge)
	}
	right := s.means
	if n < d {
		right = make([]float64, classes*n)
		kernel.Gemm(false, true, classes, n, d, 1, s.means, d, s.residuals, d, 0, right, n)
	}
	var factor mat.Cholesky
	var solved mat.Dense
	if !factor.Factorize(system) || factor.SolveTo(&solved, mat.NewDense(classes, m, right).T()) != nil {
		return nil, errors.New("the classes' covariance is singular; use more shrinkage")
	}
	z := mat.DenseCopyOf(solved.T()).RawMatrix().Data
	if n >= d {
		return z, nil
	}
	// Woodbury's identity: an n × n system stands in for the d × d one.
	weights := floats.ScaleTo(make([]float64, classes*d), 1/ridge, s.means)
	kernel.Gemm(false, false, classes, d, n, -keep/(ridge*float64(n)), z, n, s.residuals, d, 1, weights, d)
	return weights, nil
}

// Width returns the number of features.
func (m *Model) Width() int { return len(m.centre) }

// Posterior returns each row's probability of each of some classes, which include those that m has seen.
func (m *Model) Posterior(x *dense.Matrix, classes int) *dense.Matrix {
	posterior := dense.New(dense.Float64, x.Rows, max(classes, len(m.offsets)))
	rows := make([]float64, kernel.Threads()*x.Cols)
	kernel.For(x.Rows, func(worker, i int) {
		row, scores := x.ReadRow(rows[worker*x.Cols:], i), posterior.F64[i*posterior.Cols:][:len(m.offsets)]
		kernel.Axpy(-1, m.centre, row)
		for class, offset := range m.offsets {
			scores[class] = offset + kernel.Dot(row, m.weights[class*x.Cols:][:x.Cols])
		}
		// The scores can be so large that their log-sum-exp would lose the digits of a probability.
		best := floats.Max(scores)
		for class, score := range scores {
			scores[class] = math.Exp(score - best)
		}
		floats.Scale(1/floats.Sum(scores), scores)
	})
	return posterior
}

// Store saves the model.
func (m *Model) Store(a *store.Archive) {
	a.PutFloats("center", m.centre)
	a.Put("weights", dense.Of(len(m.offsets), len(m.centre), m.weights))
	a.PutFloats("offsets", m.offsets)
}

// Load returns the model that Store saved.
func Load(a *store.Archive) (*Model, error) {
	centre, centreErr := a.Floats("center")
	offsets, offsetsErr := a.Floats("offsets")
	weights := dense.New(dense.Float64, len(offsets), len(centre))
	return &Model{centre, weights.F64, offsets}, cmp.Or(centreErr, offsetsErr, a.Fill(weights, "weights"))
}

package svm

import (
	"math"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

// Points are rows with an inner product. With several factors, each point is the outer product of its
// rows in them, which is never formed: the inner product is the product of the factors' own.
type Points struct {
	factors []*dense.Matrix
	norms   []float64 // squared
}

// NewPoints returns the points of one or more factors of equal height.
func NewPoints(factors ...*dense.Matrix) Points {
	p := Points{norms: make([]float64, factors[0].Rows)}
	for _, f := range factors {
		p.factors = append(p.factors, f.As(dense.Float64))
	}
	for i := range p.norms {
		p.norms[i] = p.dot(i, i)
	}
	return p
}

// Len returns the number of points.
func (p Points) Len() int { return len(p.norms) }

// MeanSquare returns the mean of the points' squared norms.
func (p Points) MeanSquare() float64 { return kernel.Sum(p.norms) / float64(p.Len()) }

// Take returns a copy of the listed points.
func (p Points) Take(rows []int) Points {
	factors := make([]*dense.Matrix, len(p.factors))
	for i, f := range p.factors {
		factors[i] = f.Take(rows)
	}
	return NewPoints(factors...)
}

func (p Points) slice(from, to int) Points {
	part := Points{norms: p.norms[from:to]}
	for _, f := range p.factors {
		part.factors = append(part.factors, f.Slice(from, to))
	}
	return part
}

func (p Points) dot(i, j int) float64 {
	product := 1.0
	for _, f := range p.factors {
		product *= kernel.Dot(f.F64[i*f.Cols:][:f.Cols], f.F64[j*f.Cols:][:f.Cols])
	}
	return product
}

// products returns the inner product of each point of p with each of q.
func (p Points) products(q Points) *dense.Matrix {
	var out *dense.Matrix
	for i, a := range p.factors {
		m := dense.New(dense.Float64, p.Len(), q.Len())
		kernel.Gemm(false, true, m.Rows, m.Cols, a.Cols, 1, a.F64, a.Cols, q.factors[i].F64, a.Cols, 0, m.F64, m.Cols)
		if out != nil {
			kernel.Zip(kernel.Mul, m.F64, m.F64, out.F64)
		}
		out = m
	}
	return out
}

// Kernel is a similarity that depends on two points through their inner product and squared norms.
type Kernel interface {
	Of(dot, normA, normB float64) float64
}

// Linear is a·b. On points with codes and residuals as their factors, it is the Fisher kernel.
type Linear struct{}

// Of implements Kernel.
func (Linear) Of(dot, _, _ float64) float64 { return dot }

// Cosine is a·b / (‖a‖‖b‖), and 0 where either point is zero.
type Cosine struct{}

// Of implements Kernel.
func (Cosine) Of(dot, normA, normB float64) float64 {
	if normA == 0 || normB == 0 {
		return 0
	}
	return dot / (math.Sqrt(normA) * math.Sqrt(normB))
}

// Polynomial is (Gamma a·b + Offset)^Degree.
type Polynomial struct {
	Gamma, Offset float64
	Degree        int
}

// Of implements Kernel.
func (k Polynomial) Of(dot, _, _ float64) float64 {
	base, power := k.Gamma*dot+k.Offset, 1.0
	for range k.Degree {
		power *= base
	}
	return power
}

// Gaussian is exp(−Gamma ‖a − b‖²).
type Gaussian struct{ Gamma float64 }

// Of implements Kernel.
func (k Gaussian) Of(dot, normA, normB float64) float64 {
	return math.Exp(-k.Gamma * max(0, normA+normB-2*dot))
}

// ofRow is Of in vector instructions, in place.
func (k Gaussian) ofRow(dots []float64, norm float64, norms []float64) {
	kernel.AddScaled(dots, norms, -2, dots)
	kernel.Affine(dots, dots, -k.Gamma, -k.Gamma*norm)
	kernel.ZipRight(kernel.Minimum, dots, dots, 0)
	kernel.Map(kernel.Exp, dots, dots)
}

// Matrix returns the kernel between each point of p and each of q.
func Matrix(k Kernel, p, q Points) *dense.Matrix {
	return apply(k, p.products(q), p, q)
}

// apply overwrites the inner products of p and q with the kernel's values.
func apply(k Kernel, products *dense.Matrix, p, q Points) *dense.Matrix {
	if k == (Linear{}) {
		return products
	}
	kernel.For(products.Rows, func(_, i int) {
		row := products.F64[i*products.Cols:][:products.Cols]
		if gaussian, ok := k.(Gaussian); ok {
			gaussian.ofRow(row, p.norms[i], q.norms)
			return
		}
		for j, dot := range row {
			row[j] = k.Of(dot, p.norms[i], q.norms[j])
		}
	})
	return products
}

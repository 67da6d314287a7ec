// Package spd inverts symmetric positive definite matrices. It recurses on halves, so that nearly
// all of the arithmetic is in kernel.Gemm, which is many times as fast as gonum's pure-Go LAPACK.
package spd

import (
	"math"

	"github.com/harmonium/harmonium/internal/kernel"
)

// leaf is the order below which plain loops beat a matrix product.
const leaf = 16

// InverseFactor writes M = L⁻¹ to m, where LLᵀ = A, so that A⁻¹ = MᵀM. Both matrices are n × n and
// row-major. It destroys a, and reports false if A is not positive definite to working precision.
func InverseFactor(m, a []float64, n int) bool {
	clear(m[:n*n])
	return inverseFactor(m, a, n, n)
}

func inverseFactor(m, a []float64, n, stride int) bool {
	if n <= leaf {
		return inverseLeaf(m, a, n, stride)
	}
	p := (n/2 + leaf - 1) / leaf * leaf
	q := n - p
	a12, a21, a22 := a[p:], a[p*stride:], a[p*stride+p:]
	m21, m22 := m[p*stride:], m[p*stride+p:]
	if !inverseFactor(m, a, p, stride) {
		return false
	}
	// L₂₁ᵀ = M₁₁A₂₁ᵀ is kept in A₁₂; the Schur complement is A₂₂ − L₂₁L₂₁ᵀ.
	kernel.Gemm(false, true, p, q, p, 1, m, stride, a21, stride, 0, a12, stride)
	kernel.Gemm(true, false, q, q, p, -1, a12, stride, a12, stride, 1, a22, stride)
	if !inverseFactor(m22, a22, q, stride) {
		return false
	}
	// M₂₁ = −M₂₂L₂₁M₁₁.
	kernel.Gemm(true, false, q, p, p, 1, a12, stride, m, stride, 0, a21, stride)
	kernel.Gemm(false, false, q, p, q, -1, m22, stride, a21, stride, 0, m21, stride)
	return true
}

func inverseLeaf(m, a []float64, n, stride int) bool {
	for i := range n {
		l, row := a[i*stride:][:i+1], m[i*stride:][:i+1]
		for j := range i {
			for p, x := range a[j*stride:][:j] {
				l[j] -= l[p] * x
			}
			l[j] *= m[j*stride+j]
			l[i] -= l[j] * l[j]
		}
		if !(l[i] > 0) {
			return false
		}
		row[i] = 1 / math.Sqrt(l[i])
		for j := range i {
			scale := l[j] * row[i]
			for p, x := range m[j*stride:][:j+1] {
				row[p] -= scale * x
			}
		}
	}
	return true
}

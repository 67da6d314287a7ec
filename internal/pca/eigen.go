package pca

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/kernel"
)

const (
	negligible     = 1e-13 // an eigenvalue below this share of the largest is rounding error
	tolerance      = 1e-10 // on an eigenvector's residual, as a share of the largest eigenvalue
	explicitRounds = 60    // of subspace iteration, before a full decomposition takes over
	implicitRounds = 12    // when the matrix is too large to decompose, and each round is a pass over the data
)

// eigenpairs holds eigenvalues, the largest first, and their vectors as rows.
type eigenpairs struct{ values, vectors []float64 }

// blockSize is how many vectors are iterated to find k. The surplus widens the gap that sets the rate of convergence.
func blockSize(k int) int { return 2*k + 16 }

// leading returns the k largest eigenpairs of a positive semi-definite n×n matrix.
func leading(s []float64, n, k int) (eigenpairs, error) {
	if 4*blockSize(k) <= n {
		times := func(out, q []float64, count int) {
			kernel.Gemm(false, false, count, n, n, 1, q, n, s, n, 0, out, n)
		}
		if e, converged, err := iterate(times, n, k, explicitRounds); converged || err != nil {
			return e, err
		}
	}
	return decompose(s, n, k)
}

// decompose is leading by a full decomposition.
func decompose(s []float64, n, k int) (eigenpairs, error) {
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, s), true) {
		return eigenpairs{}, errors.New("the eigendecomposition of the covariance did not converge")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	e := eigenpairs{make([]float64, k), make([]float64, k*n)}
	for i := range k {
		e.values[i] = values[n-1-i]
		mat.Col(e.vectors[i*n:(i+1)*n], n-1-i, &vectors)
	}
	return e, nil
}

// iterate is subspace iteration with Rayleigh-Ritz steps, from a random start that is the same every time.
// times(out, q, count) sets out to qS for count rows q.
func iterate(times func(out, q []float64, count int), n, k, rounds int) (e eigenpairs, converged bool, err error) {
	const checkEvery = 6
	b := blockSize(k)
	r := rand.New(rand.NewPCG(1, 2))
	q, image := make([]float64, b*n), make([]float64, b*n)
	small, residual := make([]float64, b*b), make([]float64, k*n)
	e.vectors = make([]float64, k*n)
	for round := 1; round <= rounds && !converged; round++ {
		q, image = image, q
		orthonormalize(q, n, r)
		times(image, q, b)
		if round%checkEvery != 0 && round != rounds {
			continue
		}
		kernel.Gemm(false, true, b, b, n, 1, image, n, q, n, 0, small, b)
		ritz, err := decompose(small, b, k)
		if err != nil {
			return e, false, err
		}
		e.values, converged = ritz.values, true
		kernel.Gemm(false, false, k, n, b, 1, ritz.vectors, b, q, n, 0, e.vectors, n)
		kernel.Gemm(false, false, k, n, b, 1, ritz.vectors, b, image, n, 0, residual, n)
		for i, value := range e.values {
			row := residual[i*n : (i+1)*n]
			floats.AddScaled(row, -value, e.vectors[i*n:(i+1)*n])
			converged = converged && floats.Norm(row, 2) <= tolerance*e.values[0]
		}
	}
	return e, converged, nil
}

// orthonormalize applies Gram-Schmidt, twice over, to rows of length n.
// A row that lies in the span of those before it, as a zero row does, is drawn afresh.
func orthonormalize(rows []float64, n int, r *rand.Rand) {
	for from := 0; from < len(rows); {
		row := rows[from : from+n]
		before := floats.Norm(row, 2)
		for range 2 {
			for at := 0; at < from; at += n {
				floats.AddScaled(row, -kernel.Dot(row, rows[at:at+n]), rows[at:at+n])
			}
		}
		if norm := floats.Norm(row, 2); norm > negligible*before && !math.IsInf(1/norm, 0) {
			floats.Scale(1/norm, row)
			from += n
			continue
		}
		for j := range row {
			row[j] = r.NormFloat64()
		}
	}
}

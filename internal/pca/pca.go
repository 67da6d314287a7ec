// Package pca finds principal components, and the linear maps that project or whiten rows with them.
package pca

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

// Model holds principal components, the largest variance first.
type Model struct {
	Mean []float64
	// Components has one float64 row of norm 1 for each component, signed so that its largest entry is positive.
	// Where the rows are fewer than the columns, a component beyond their rank is zero.
	Components *dense.Matrix
	Variances  []float64 // along each component, with the divisor n − 1
	Total      float64   // the sum of the columns' variances
}

// largestSquare is the largest covariance or Gram matrix that is formed when only a few components are wanted.
const largestSquare = 4096

// Fit returns the first k principal components of x's rows, or min(rows, columns) if that is fewer or k is 0.
// A missing cell counts as its column's mean. x is never copied whole.
func Fit(x *dense.Matrix, k int) (*Model, error) { return fit(x, k, largestSquare) }

// Sketch is Fit in a fixed number of passes over x. Its components are inexact where their variances are close.
func Sketch(x *dense.Matrix, k int) (*Model, error) { return fit(x, k, 0) }

func fit(x *dense.Matrix, k, largestSquare int) (*Model, error) {
	size := min(x.Rows, x.Cols)
	if x.Rows < 2 || size == 0 {
		return nil, fault.Inputf("principal components need at least 2 rows and 1 column, and there are %d and %d", x.Rows, x.Cols)
	}
	if k <= 0 || k > size {
		k = size
	}
	implicit := size > largestSquare && blockSize(k) < size/2
	elements := (4*blockSize(k) + blockLength) * x.Cols
	if !implicit {
		elements += 4 * size * size // The square, and the copies of its eigendecomposition.
	}
	if err := memory.Need(memory.Bytes(8, elements), fmt.Sprintf("finding %d principal components of %d columns", k, x.Cols)); err != nil {
		return nil, err
	}
	data := centre(x)
	if total := data.squares; math.IsNaN(total) || math.IsInf(total, 0) {
		return nil, fault.Inputf("the values are too large for their variance to be found; scale them down first")
	}
	var (
		e   eigenpairs
		err error
	)
	switch {
	case implicit:
		e, _, err = iterate(data.timesScatter, x.Cols, k, implicitRounds)
	case x.Rows < x.Cols:
		if e, err = leading(data.gram(), x.Rows, k); err == nil {
			e = data.lift(e)
		}
	default:
		e, err = leading(data.scatter(), x.Cols, k)
	}
	if err != nil {
		return nil, err
	}
	divisor := float64(max(data.observed-1, 1))
	m := &Model{Mean: data.mean, Components: dense.Of(k, x.Cols, e.vectors), Variances: e.values, Total: data.squares / divisor}
	for i := range k {
		m.Variances[i] = max(m.Variances[i], 0) / divisor
		if row := m.Components.Slice(i, i+1).F64; -floats.Min(row) > floats.Max(row) {
			floats.Scale(-1, row)
		}
	}
	return m, nil
}

// Project returns the coordinates of x's rows along the components, in x's precision.
func (m *Model) Project(x *dense.Matrix) *dense.Matrix {
	out := dense.New(x.Precision(), x.Rows, m.Components.Rows)
	Map{subtract: m.Mean, analyse: m.Components}.Apply(out, x)
	return out
}

// centred is a matrix less its columns' means, formed a block at a time.
type centred struct {
	*dense.Matrix
	mean     []float64
	squares  float64 // the sum of all the squared deviations
	observed int     // rows that are not wholly missing
}

// blockLength is how many rows or columns are centred at a time.
const blockLength = 512

func centre(x *dense.Matrix) centred {
	c, row := centred{Matrix: x, mean: x.Statistics().Means}, make([]float64, x.Cols)
	for i := range x.Rows {
		if slices.ContainsFunc(x.ReadRow(row, i), func(v float64) bool { return !math.IsNaN(v) }) {
			c.observed++
		}
		dense.Center(row, c.mean)
		c.squares += kernel.Dot(row, row)
	}
	return c
}

// eachBlock calls f with successive blocks of centred rows, of which the first is row from.
func (c centred) eachBlock(f func(block []float64, from, rows int)) {
	block := make([]float64, min(blockLength, c.Rows)*c.Cols)
	for from := 0; from < c.Rows; from += blockLength {
		rows := min(blockLength, c.Rows-from)
		kernel.For(rows, func(_, i int) { dense.Center(c.ReadRow(block[i*c.Cols:], from+i), c.mean) })
		f(block, from, rows)
	}
}

// scatter returns XᵀX.
func (c centred) scatter() []float64 {
	const band = 192
	d := c.Cols
	s := make([]float64, d*d)
	c.eachBlock(func(block []float64, _, rows int) {
		for i := 0; i < d; i += band { // the upper triangle only
			kernel.Gemm(true, false, min(band, d-i), d-i, rows, 1, block[i:], d, block[i:], d, 1, s[i*d+i:], d)
		}
	})
	for i := range d {
		for j := range i {
			s[i*d+j] = s[j*d+i]
		}
	}
	return s
}

// gram returns XXᵀ, which has the same non-zero eigenvalues as XᵀX and is the smaller when X is wide.
func (c centred) gram() []float64 {
	n := c.Rows
	g, block := make([]float64, n*n), make([]float64, n*blockLength)
	for from := 0; from < c.Cols; from += blockLength {
		width := min(blockLength, c.Cols-from)
		for i := range n {
			part := block[i*width : (i+1)*width]
			for j := range part {
				part[j] = c.At(i, from+j)
			}
			dense.Center(part, c.mean[from:])
		}
		kernel.Gemm(false, true, n, n, width, 1, block, width, block, width, 1, g, n)
	}
	return g
}

// lift turns eigenvectors u of XXᵀ into those of XᵀX, uX / ‖uX‖.
func (c centred) lift(e eigenpairs) eigenpairs {
	k, d := len(e.values), c.Cols
	vectors := make([]float64, k*d)
	c.eachBlock(func(block []float64, from, rows int) {
		kernel.Gemm(false, false, k, d, rows, 1, e.vectors[from:], c.Rows, block, d, 1, vectors, d)
	})
	for i, value := range e.values {
		if row := vectors[i*d : (i+1)*d]; value > negligible*e.values[0] && value > 0 {
			floats.Scale(1/floats.Norm(row, 2), row)
		} else {
			clear(row)
		}
	}
	return eigenpairs{e.values, vectors}
}

// timesScatter sets out to q XᵀX, for q of the given number of rows, without forming XᵀX.
func (c centred) timesScatter(out, q []float64, count int) {
	clear(out)
	d, scores := c.Cols, make([]float64, count*blockLength)
	c.eachBlock(func(block []float64, _, rows int) {
		kernel.Gemm(false, true, count, rows, d, 1, q, d, block, d, 0, scores, rows)
		kernel.Gemm(false, false, count, d, rows, 1, scores, rows, block, d, 1, out, d)
	})
}

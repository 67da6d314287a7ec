package lasso

import (
	"math"

	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

// cholesky is the factor L of the active atoms' Gram matrix, LLᵀ, kept up as atoms come and go.
// It also keeps z = L⁻¹b for one right-hand side b, so that solving LLᵀx = b takes one substitution.
type cholesky struct {
	n, stride int
	l         []float64 // row-major
	inverse   []float64 // of L's diagonal
	z         []float64
	cos, sin  []float64
}

func newCholesky(capacity int) cholesky {
	// An odd number of cache lines keeps a column's cells from sharing a cache set.
	stride := ((capacity+7)/8 | 1) * 8
	vector := func() []float64 { return make([]float64, stride) }
	return cholesky{
		stride: stride, l: memory.Make[float64](stride * stride),
		inverse: vector(), z: vector(), cos: vector(), sin: vector(),
	}
}

// border returns the place for a new atom's inner products with the active ones.
func (c *cholesky) border() []float64 { return c.l[c.n*c.stride:][:c.n] }

// pivot turns the border into the next row of L, and returns the squared distance from the new
// atom, whose squared length is given, to the span of the others.
func (c *cholesky) pivot(squaredLength float64) float64 {
	if c.n == 0 {
		return squaredLength
	}
	w := c.border()
	c.forward(w)
	return squaredLength - kernel.Dot(w, w)
}

// grow accepts the row that pivot made; b is the new entry of the right-hand side.
func (c *cholesky) grow(pivot, b float64) {
	n, d := c.n, math.Sqrt(pivot)
	c.l[n*c.stride+n], c.inverse[n] = d, 1/d
	c.z[n] = (b - kernel.Dot(c.border(), c.z[:n])) * c.inverse[n]
	c.n++
}

// remove deletes atom p. Without row p, each later row has one cell right of the diagonal, which
// a Givens rotation of two columns clears. The rows are taken in turn, so memory is read in order.
func (c *cholesky) remove(p int) {
	c.n--
	for i := p; i < c.n; i++ {
		from, to := c.l[(i+1)*c.stride:][:i+2], c.l[i*c.stride:][:i+1]
		copy(to[:p], from)
		carried := from[p]
		cos, sin, next, out := c.cos[p:i], c.sin[p:i], from[p+1:i+1], to[p:i]
		for j, x := range next {
			out[j], carried = cos[j]*carried+sin[j]*x, cos[j]*x-sin[j]*carried
		}
		last := from[i+1]
		d := math.Sqrt(carried*carried + last*last)
		to[i], c.inverse[i] = d, 1/d
		c.cos[i], c.sin[i] = carried*c.inverse[i], last*c.inverse[i]
		c.z[i], c.z[i+1] = c.cos[i]*c.z[i]+c.sin[i]*c.z[i+1], c.cos[i]*c.z[i+1]-c.sin[i]*c.z[i]
	}
}

// forward overwrites x with L⁻¹x.
func (c *cholesky) forward(x []float64) { kernel.SolveLower(c.l, c.stride, c.inverse, x) }

// backward overwrites x with L⁻ᵀx.
func (c *cholesky) backward(x []float64) { kernel.SolveLowerT(c.l, c.stride, c.inverse, x) }

// solve writes the solution of LLᵀx = b to x[:n].
func (c *cholesky) solve(x []float64) {
	copy(x, c.z[:c.n])
	c.backward(x[:c.n])
}

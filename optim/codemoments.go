package optim

import (
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

// CodeMoments is all that the atoms' half of sparse coding needs to know of data X and codes A, and
// all of its state. Each Step multiplies both sums by Keep and then adds its own batch, which with
// Keep above 0 is the online learning of Mairal, Bach, Ponce and Sapiro (2010).
type CodeMoments struct {
	Keep float64
	AA   []float64 // AᵀA, atoms × atoms
	AX   []float64 // AᵀX, atoms × columns
	Rows float64   // the number of rows in the sums, which fades with them

	// Padding is the number of rows at the end of the next batch that are only there to fill it.
	Padding int
}

// NewCodeMoments returns sums of nothing.
func NewCodeMoments(atoms, columns int) *CodeMoments {
	return &CodeMoments{AA: memory.Make[float64](atoms * atoms), AX: memory.Make[float64](atoms * columns)}
}

const (
	momentChunk = 256 // rows, so that their data stay in cache while every atom visits them
	denseShare  = 4   // with more than one non-zero in this many, matrix products are faster
)

// accumulator adds rows to CodeMoments at a cost that follows the non-zeros. One thread sums
// each atom's row of the result, in the order of the data, so the bits do not depend on threads.
type accumulator struct {
	sums           *CodeMoments
	atoms, columns int
	x, codes       []float64 // the chunk in hand

	support []int32 // the non-zeros of row i are support[starts[i]:starts[i+1]]
	values  []float64
	starts  [momentChunk + 1]int
	users   [][]int32   // for each atom, the rows that use it
	negated [][]float64 // and their coefficients, negated

	wideX, wideCodes []float64
}

func newAccumulator(sums *CodeMoments, atoms, columns int) *accumulator {
	most := momentChunk*atoms/denseShare + atoms + 16
	return &accumulator{
		sums: sums, atoms: atoms, columns: columns,
		support: make([]int32, most), values: make([]float64, most),
		users: make([][]int32, atoms), negated: make([][]float64, atoms),
	}
}

func (c *accumulator) add(x, codes *dense.Matrix) {
	k, d := c.atoms, c.columns
	for _, sums := range [][]float64{c.sums.AA, c.sums.AX} {
		if c.sums.Keep == 0 {
			clear(sums)
		} else {
			kernel.Scale(c.sums.Keep, sums)
		}
	}
	c.sums.Rows = c.sums.Keep*c.sums.Rows + float64(x.Rows)
	job := c.addAtom
	for first := 0; first < x.Rows; first += momentChunk {
		rows := min(momentChunk, x.Rows-first)
		c.x = widened(x.Slice(first, first+rows), &c.wideX)
		c.codes = widened(codes.Slice(first, first+rows), &c.wideCodes)
		if c.index(rows) {
			kernel.For(k, job)
			continue
		}
		kernel.Gemm(true, false, k, k, rows, 1, c.codes, k, c.codes, k, 1, c.sums.AA, k)
		kernel.Gemm(true, false, k, d, rows, 1, c.codes, k, c.x, d, 1, c.sums.AX, d)
	}
}

// index lists the chunk's non-zeros by row and by atom, unless there are too many.
func (c *accumulator) index(rows int) (sparse bool) {
	for j := range c.users {
		c.users[j], c.negated[j] = c.users[j][:0], c.negated[j][:0]
	}
	for i := range rows {
		code, start := c.codes[i*c.atoms:][:c.atoms], c.starts[i]
		end := start + kernel.NonZeros(c.support[start:], code)
		if end > rows*c.atoms/denseShare {
			return false
		}
		for p, j := range c.support[start:end] {
			c.values[start+p] = code[j]
			c.users[j], c.negated[j] = append(c.users[j], int32(i)), append(c.negated[j], -code[j])
		}
		c.starts[i+1] = end
	}
	return true
}

func (c *accumulator) addAtom(_, j int) {
	aa, ax := c.sums.AA[j*c.atoms:][:c.atoms], c.sums.AX[j*c.columns:][:c.columns]
	kernel.SubtractRows(ax, ax, c.x, c.columns, c.users[j], c.negated[j])
	for n, i := range c.users[j] {
		negated, values := c.negated[j][n], c.values[c.starts[i]:c.starts[i+1]]
		for p, other := range c.support[c.starts[i]:][:len(values)] {
			aa[other] -= negated * values[p]
		}
	}
}

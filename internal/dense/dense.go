// Package dense holds the row-major matrix that carries data between packages, in either precision.
package dense

import (
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

// Precision names an element type.
type Precision int

// The precisions that a Matrix can have.
const (
	Float32 Precision = iota
	Float64
)

// PrecisionNamed returns the precision that a config calls float32. Any other name gives Float64.
func PrecisionNamed(name string) Precision {
	if name == "float32" {
		return Float32
	}
	return Float64
}

// Size returns the bytes in one element.
func (p Precision) Size() int { return 4 << p }

// Dtype returns Gorgonia's name for p.
func (p Precision) Dtype() tensor.Dtype {
	if p == Float32 {
		return tensor.Float32
	}
	return tensor.Float64
}

// Float is an element of a Matrix.
type Float interface{ float32 | float64 }

// Matrix is a contiguous row-major matrix. Exactly one of F32 and F64 is non-nil, unless it is lazy; see lazy.go.
type Matrix struct {
	Rows, Cols int
	F32        []float32
	F64        []float64
	lazy       *lazy
}

// New returns a matrix of zeros.
func New(p Precision, rows, cols int) *Matrix {
	if p == Float32 {
		return Of(rows, cols, memory.Make[float32](rows*cols))
	}
	return Of(rows, cols, memory.Make[float64](rows*cols))
}

// Of wraps values, which must number rows × cols, without copying them.
func Of[T Float](rows, cols int, values []T) *Matrix {
	if len(values) != rows*cols {
		panic(fmt.Sprintf("dense: %d values for a %d×%d matrix", len(values), rows, cols))
	}
	if values == nil {
		values = []T{}
	}
	m := &Matrix{Rows: rows, Cols: cols}
	switch v := any(values).(type) {
	case []float32:
		m.F32 = v
	case []float64:
		m.F64 = v
	}
	return m
}

// FromTensor shares the memory of a contiguous float matrix.
func FromTensor(t *tensor.Dense) *Matrix {
	rows, cols := t.Shape()[0], t.Shape()[1]
	if t.Dtype() == tensor.Float32 {
		return Of(rows, cols, t.Float32s())
	}
	return Of(rows, cols, t.Float64s())
}

// Values returns m's elements as T: m's own memory if the precision matches, and otherwise a copy.
func Values[T Float](m *Matrix) []T {
	if v, ok := any(m.F32).([]T); ok && v != nil {
		return v
	}
	if v, ok := any(m.F64).([]T); ok && v != nil {
		return v
	}
	out := memory.Make[T](m.Rows * m.Cols)
	Of(m.Rows, m.Cols, out).CopyFrom(m)
	return out
}

// Precision returns the type of m's elements.
func (m *Matrix) Precision() Precision {
	if m.lazy != nil {
		return m.lazy.precision
	}
	if m.F32 != nil {
		return Float32
	}
	return Float64
}

// Tensor returns a Gorgonia value that shares m's memory, or a copy if m is lazy. m must not be empty.
func (m *Matrix) Tensor() *tensor.Dense {
	if m = m.Held(); m.F32 != nil {
		return tensor.New(tensor.WithShape(m.Rows, m.Cols), tensor.WithBacking(m.F32))
	}
	return tensor.New(tensor.WithShape(m.Rows, m.Cols), tensor.WithBacking(m.F64))
}

// At returns the element in row i and column j.
func (m *Matrix) At(i, j int) float64 {
	if m.F32 != nil {
		return float64(m.F32[i*m.Cols+j])
	}
	return m.wideAt(i, j)
}

// wideAt stands apart so that At is short enough to be inlined.
func (m *Matrix) wideAt(i, j int) (x float64) {
	if m.lazy == nil {
		return m.F64[i*m.Cols+j]
	}
	m.withRow(i, func(row *Matrix) { x = row.At(0, j) })
	return x
}

// Set stores x in row i and column j.
func (m *Matrix) Set(i, j int, x float64) {
	if m.F32 != nil {
		m.F32[i*m.Cols+j] = float32(x)
		return
	}
	m.F64[i*m.Cols+j] = x
}

// ReadRow copies row i into dst[:m.Cols] and returns that slice.
func (m *Matrix) ReadRow(dst []float64, i int) []float64 {
	dst = dst[:m.Cols]
	switch {
	case m.lazy != nil:
		m.withRow(i, func(row *Matrix) { row.ReadRow(dst, 0) })
	case m.F32 != nil:
		convert(dst, m.F32[i*m.Cols:(i+1)*m.Cols])
	default:
		copy(dst, m.F64[i*m.Cols:])
	}
	return dst
}

// SetRow overwrites row i with src[:m.Cols].
func (m *Matrix) SetRow(i int, src []float64) {
	if m.F32 != nil {
		kernel.Narrow(m.F32[i*m.Cols:][:m.Cols], src)
		return
	}
	copy(m.F64[i*m.Cols:][:m.Cols], src[:m.Cols])
}

// Slice returns rows from up to to, sharing m's memory.
func (m *Matrix) Slice(from, to int) *Matrix {
	if m.lazy != nil {
		return m.renumbered(to-from, func(i int) int { return from + i })
	}
	if m.F32 != nil {
		return Of(to-from, m.Cols, m.F32[from*m.Cols:to*m.Cols])
	}
	return Of(to-from, m.Cols, m.F64[from*m.Cols:to*m.Cols])
}

// CopyFrom overwrites m's first elements with all of src's, converting their precision.
func (m *Matrix) CopyFrom(src *Matrix) {
	switch {
	case m.lazy != nil:
		panic("dense: a lazy matrix cannot be written to")
	case src.lazy != nil && m.Cols == src.Cols && m.Precision() == src.Precision():
		m.Gather(src, indices.UpTo(src.Rows))
	case src.lazy != nil:
		cells := &Matrix{Rows: m.Rows * m.Cols, Cols: 1, F32: m.F32, F64: m.F64}
		for first, block := range src.Blocks() {
			cells.Slice(first*src.Cols, cells.Rows).CopyFrom(block)
		}
	case m.F32 != nil && src.F32 != nil:
		copy(m.F32, src.F32)
	case m.F32 != nil:
		kernel.Narrow(m.F32[:len(src.F64)], src.F64)
	case src.F32 != nil:
		convert(m.F64, src.F32)
	default:
		copy(m.F64, src.F64)
	}
}

// Clone returns a copy of m.
func (m *Matrix) Clone() *Matrix {
	out := New(m.Precision(), m.Rows, m.Cols)
	out.CopyFrom(m)
	return out
}

// As returns m itself if it has precision p, and otherwise a converted copy, which is lazy if m is.
func (m *Matrix) As(p Precision) *Matrix {
	if m.Precision() == p {
		return m
	}
	if m.lazy != nil {
		return m.Derive(p, m.Cols, func(dst, src *Matrix, _ []int) { dst.CopyFrom(src) })
	}
	out := New(p, m.Rows, m.Cols)
	out.CopyFrom(m)
	return out
}

// Gather overwrites m's first rows with the listed rows of src, which has the same precision.
func (m *Matrix) Gather(src *Matrix, rows []int) {
	if src.lazy != nil {
		m.gatherLazy(src, rows)
		return
	}
	if m.F32 != nil {
		gather(m.F32, src.F32, m.Cols, rows)
		return
	}
	gather(m.F64, src.F64, m.Cols, rows)
}

// Take returns a copy of the listed rows.
func (m *Matrix) Take(rows []int) *Matrix {
	out := New(m.Precision(), len(rows), m.Cols)
	out.Gather(m, rows)
	return out
}

// Join sets matrices of equal height side by side, in the first one's precision. A single matrix is returned itself.
// The result is lazy if a part is.
func Join(parts ...*Matrix) *Matrix {
	if len(parts) == 1 {
		return parts[0]
	}
	cols := 0
	for _, part := range parts {
		cols += part.Cols
	}
	if slices.ContainsFunc(parts, (*Matrix).IsLazy) {
		return Lazy(parts[0].Precision(), parts[0].Rows, cols, func(dst *Matrix, rows []int) {
			taken := make([]*Matrix, len(parts))
			for k, part := range parts {
				taken[k] = part.Take(rows)
			}
			dst.CopyFrom(Join(taken...))
		})
	}
	out := New(parts[0].Precision(), parts[0].Rows, cols)
	row := make([]float64, cols)
	for i := range out.Rows {
		at := 0
		for _, part := range parts {
			at += len(part.ReadRow(row[at:], i))
		}
		out.SetRow(i, row)
	}
	return out
}

func gather[T Float](dst, src []T, cols int, rows []int) {
	for i, row := range rows {
		copy(dst[i*cols:(i+1)*cols], src[row*cols:])
	}
}

func convert[To, From Float](dst []To, src []From) {
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = To(x)
	}
}

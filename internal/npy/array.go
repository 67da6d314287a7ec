// Package npy reads and writes NumPy's .npy format as a stream, without pickle.
//
// Its Header describes any packed array (element type, byte order, memory order), so the readers of
// other binary formats decode their numbers with it too.
package npy

import (
	"fmt"

	"github.com/harmonium/harmonium/internal/dense"
)

// Array is an array in row-major order. Exactly one of its slices of elements is non-nil.
type Array struct {
	Shape []int // empty for a scalar
	F32   []float32
	F64   []float64
	I64   []int64
	U8    []uint8
	Text  []string
}

// Number is a numeric element of an Array.
type Number interface {
	float32 | float64 | int64 | uint8
}

// Element is an element of an Array.
type Element interface{ Number | string }

// Of wraps values without copying them. Without a shape, they are a vector.
func Of[T Element](values []T, shape ...int) *Array {
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	if values == nil {
		values = []T{}
	}
	a := &Array{Shape: shape}
	switch v := any(values).(type) {
	case []float32:
		a.F32 = v
	case []float64:
		a.F64 = v
	case []int64:
		a.I64 = v
	case []uint8:
		a.U8 = v
	case []string:
		a.Text = v
	}
	return a
}

// Scalar returns an array of no dimensions.
func Scalar[T Element](value T) *Array {
	a := Of([]T{value})
	a.Shape = nil
	return a
}

// FromMatrix shares m's memory.
func FromMatrix(m *dense.Matrix) *Array {
	m = m.Held()
	return &Array{Shape: []int{m.Rows, m.Cols}, F32: m.F32, F64: m.F64}
}

// Len returns the number of elements.
func (a *Array) Len() int {
	return len(a.F32) + len(a.F64) + len(a.I64) + len(a.U8) + len(a.Text)
}

// Matrix returns a numeric array of up to two dimensions as a matrix; a vector is one row.
// Floats share a's memory, and integers are copied to float64.
func (a *Array) Matrix() (*dense.Matrix, error) {
	if a.Text != nil || len(a.Shape) > 2 {
		return nil, fmt.Errorf("an array of %s is not a matrix of numbers", a.header())
	}
	rows, cols := 1, a.Len()
	if len(a.Shape) == 2 {
		rows, cols = a.Shape[0], a.Shape[1]
	}
	switch {
	case a.F32 != nil:
		return dense.Of(rows, cols, a.F32), nil
	case a.I64 != nil:
		return dense.Of(rows, cols, widen(a.I64)), nil
	case a.U8 != nil:
		return dense.Of(rows, cols, widen(a.U8)), nil
	}
	return dense.Of(rows, cols, a.F64), nil
}

func widen[T Number](values []T) []float64 {
	out := make([]float64, len(values))
	for i, x := range values {
		out[i] = float64(x)
	}
	return out
}

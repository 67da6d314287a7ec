package npy

import (
	"io"

	"github.com/harmonium/harmonium/internal/memory"
)

// Read reads one array. Booleans become uint8, other integers int64, and other floats float64.
// An array that cannot fit in memory is refused.
func Read(r io.Reader) (*Array, error) {
	h, err := ReadHeader(r)
	if err != nil {
		return nil, err
	}
	return ReadElements(r, h)
}

// ReadElements reads the elements that h describes, as Read does.
func ReadElements(r io.Reader, h Header) (*Array, error) {
	d := NewDecoder(r, h.Dtype)
	switch t := h.Dtype; {
	case t.IsText():
		const stringHeader = 16
		return collect(h, t.Size+stringHeader, d, (*Decoder).Strings)
	case t.Kind == Float && t.Size == 4:
		return collect(h, 4, d, Numbers[float32])
	case t.Kind == Float:
		return collect(h, 8, d, Numbers[float64])
	case t.Kind != Int && t.Size == 1:
		return collect(h, 1, d, Numbers[uint8])
	}
	return collect(h, 8, d, Numbers[int64])
}

func collect[T Element](h Header, size int, d *Decoder, decode func(*Decoder, []T) error) (*Array, error) {
	if err := memory.Need(memory.Bytes(h.Len(), size), "an array of "+h.String()); err != nil {
		return nil, err
	}
	values := make([]T, h.Len())
	a := Of(values)
	a.Shape = h.Shape
	if !h.Fortran {
		return a, decode(d, values)
	}
	place := NewCursor(h.Shape)
	chunk := make([]T, min(len(values), chunkBytes/8))
	for left := len(values); left > 0; left -= len(chunk) {
		chunk = chunk[:min(left, len(chunk))]
		if err := decode(d, chunk); err != nil {
			return nil, err
		}
		for _, x := range chunk {
			values[place.Next()] = x
		}
	}
	return a, nil
}

// Cursor visits an array in column-major order, and tells where each element lies in row-major order.
type Cursor struct {
	shape, strides, index []int
	offset                int
}

// NewCursor returns a Cursor at the first element.
func NewCursor(shape []int) *Cursor {
	c := &Cursor{shape: shape, strides: make([]int, len(shape)), index: make([]int, len(shape))}
	for axis, stride := len(shape)-1, 1; axis >= 0; axis-- {
		c.strides[axis] = stride
		stride *= shape[axis]
	}
	return c
}

// Next returns the current element's row-major offset, and moves on.
func (c *Cursor) Next() int {
	offset := c.offset
	for axis, n := range c.shape {
		c.offset += c.strides[axis]
		if c.index[axis]++; c.index[axis] < n {
			break
		}
		c.index[axis] = 0
		c.offset -= n * c.strides[axis]
	}
	return offset
}

package dense

import (
	"unsafe"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// FromValue returns the elements of a contiguous float value of Gorgonia's as one row that shares them, or nil for other values.
func FromValue(v gorgonia.Value) *Matrix {
	if s := Elements[float32](v); s != nil {
		return Of(1, len(s), s)
	}
	if s := Elements[float64](v); s != nil {
		return Of(1, len(s), s)
	}
	return nil
}

// Elements returns the memory of v, or nil unless it is a contiguous row-major array of T. It does not allocate.
func Elements[T Float](v gorgonia.Value) []T {
	var s []T
	switch p := any(&s).(type) {
	case *[]float32:
		if x, ok := v.(*gorgonia.F32); ok {
			*p = unsafe.Slice((*float32)(x), 1)
		} else if t := contiguous(v, tensor.Float32); t != nil {
			*p = t.Float32s()
		}
	case *[]float64:
		if x, ok := v.(*gorgonia.F64); ok {
			*p = unsafe.Slice((*float64)(x), 1)
		} else if t := contiguous(v, tensor.Float64); t != nil {
			*p = t.Float64s()
		}
	}
	return s
}

func contiguous(v gorgonia.Value, dt tensor.Dtype) *tensor.Dense {
	t, ok := v.(*tensor.Dense)
	if !ok || t == nil || t.Dtype() != dt || t.RequiresIterator() || t.DataOrder().IsColMajor() {
		return nil
	}
	return t
}

// PrecisionOf is the inverse of Precision.Dtype.
func PrecisionOf(dtype tensor.Dtype) Precision {
	if dtype == tensor.Float32 {
		return Float32
	}
	return Float64
}

// Package rounding finds columns whose variation is lost in, or is nothing but, floating-point rounding.
package rounding

import (
	"math"
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
)

const (
	// narrow is the range, as a share of a column's magnitude, of which float32 keeps only three digits.
	narrow = 1e-4
	// tiny is the magnitude near which float32 starts to lose digits to underflow.
	tiny = 1e-35
	// noise is the range, as a share of the magnitude, that a few dozen roundings in float64 can explain.
	noise = 0x1p-47
)

// Span is the range of a column's observed cells.
type Span struct {
	Column    int
	Low, High float64
}

// Magnitude returns the largest absolute value.
func (s Span) Magnitude() float64 { return max(math.Abs(s.Low), math.Abs(s.High)) }

// IsNoise reports whether the cells are equal, or differ only as 0.1 + 0.2 differs from 0.3.
func (s Span) IsNoise() bool { return s.High-s.Low <= noise*s.Magnitude() }

// Include widens s to hold x. It passes over a NaN.
func (s *Span) Include(x float64) {
	if x < s.Low {
		s.Low = x
	}
	if x > s.High {
		s.High = x
	}
}

// Spans returns an empty span for each of n columns.
func Spans(n int) []Span {
	spans := memory.Make[Span](n)
	for j := range spans {
		spans[j] = Span{Column: j, Low: math.Inf(1), High: math.Inf(-1)}
	}
	return spans
}

// Narrow returns the columns that are constant, or that vary too little for float32: time stamps such as
// 1700000000 ± 60. It stops looking at a column once that has varied enough, so most matrices cost a few rows.
func Narrow(m *dense.Matrix) []Span {
	spans := Spans(m.Cols)
	for i := 0; i < m.Rows && len(spans) > 0; i++ {
		left := spans[:0]
		for _, s := range spans {
			s.Include(m.At(i, s.Column))
			if size := s.Magnitude(); s.High-s.Low <= narrow*size || size < tiny {
				left = append(left, s)
			}
		}
		spans = left
	}
	return slices.DeleteFunc(spans, func(s Span) bool { return s.Low > s.High })
}

// NeedFloat64 returns the columns of a float64 matrix that do vary, but by too little for float32.
func NeedFloat64(m *dense.Matrix) []Span {
	if m == nil || m.Precision() != dense.Float64 {
		return nil
	}
	return slices.DeleteFunc(Narrow(m), Span.IsNoise)
}

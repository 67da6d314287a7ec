package pca

import (
	"errors"

	"github.com/harmonium/harmonium/internal/dense"
)

// Arrays returns the model as named matrices, for saving.
func (m *Model) Arrays() map[string]*dense.Matrix {
	return map[string]*dense.Matrix{
		"mean":       dense.Of(1, len(m.Mean), m.Mean),
		"components": m.Components,
		"variances":  dense.Of(1, len(m.Variances), m.Variances),
		"total":      dense.Of(1, 1, []float64{m.Total}),
	}
}

// FromArrays is the inverse of Arrays.
func FromArrays(arrays map[string]*dense.Matrix) (*Model, error) {
	isRow := func(name string, n int) bool {
		m := arrays[name]
		return m != nil && m.Rows == 1 && m.Cols == n
	}
	c := arrays["components"]
	if c == nil || c.Rows == 0 || !isRow("mean", c.Cols) || !isRow("variances", c.Rows) || !isRow("total", 1) {
		return nil, errors.New("the saved principal components are incomplete")
	}
	return &Model{
		Mean: dense.Values[float64](arrays["mean"]), Components: c.As(dense.Float64),
		Variances: dense.Values[float64](arrays["variances"]), Total: arrays["total"].At(0, 0),
	}, nil
}

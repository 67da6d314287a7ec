// Package baseline holds the simple models that learned features are compared with: the raw views,
// principal components, canonical correlations and sparse filtering.
package baseline

import (
	"context"
	"math"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/store"
)

// Raw sets the views side by side. A missing cell gets its column's mean.
type Raw struct {
	mean []float64
}

// FitRaw learns the columns' means.
func FitRaw(views []dataset.Block) (*Raw, error) {
	x, err := join(views, 0)
	if err != nil {
		return nil, err
	}
	return &Raw{observedMeans(x)}, nil
}

// LoadRaw reads what Save wrote.
func LoadRaw(a *store.Archive) (*Raw, error) {
	mean, err := a.Floats("mean")
	return &Raw{mean}, err
}

// Save implements model.Fitted.
func (m *Raw) Save(a *store.Archive) error {
	a.Put("mean", dense.Of(1, len(m.mean), m.mean))
	return nil
}

// Encode implements model.Fitted.
func (m *Raw) Encode(_ context.Context, views []dataset.Block) (*dense.Matrix, error) {
	x, err := join(views, len(m.mean))
	if err != nil {
		return nil, err
	}
	return filled(x, m.mean), nil
}

// NeedColumns refuses views that hold images of several sizes.
func NeedColumns(views []dataset.Block) error {
	for _, view := range views {
		if view.Matrix == nil {
			return fault.Inputf("the images differ in size, so they have no common columns; add `resize` to the view's preprocess")
		}
	}
	return nil
}

// join sets the views side by side, and checks their width unless that is 0. It may share a view's memory.
func join(views []dataset.Block, width int) (*dense.Matrix, error) {
	if err := NeedColumns(views); err != nil {
		return nil, err
	}
	parts := make([]*dense.Matrix, len(views))
	for i, view := range views {
		parts[i] = view.Matrix
	}
	x := dense.Join(parts...)
	if width > 0 && x.Cols != width {
		return nil, fault.Inputf("these rows have %d columns, and the rows that were learned from had %d; give both the same preprocessing", x.Cols, width)
	}
	return x, nil
}

// observedMeans returns the mean of each column's cells that are not missing, or 0 if all are.
func observedMeans(x *dense.Matrix) []float64 {
	mean, counts, row := make([]float64, x.Cols), make([]float64, x.Cols), make([]float64, x.Cols)
	for i := range x.Rows {
		for j, value := range x.ReadRow(row, i) {
			if !math.IsNaN(value) {
				counts[j]++
				mean[j] += (value - mean[j]) / counts[j]
			}
		}
	}
	return mean
}

// filled returns x if no cell is missing, and otherwise a copy with the means in those cells.
func filled(x *dense.Matrix, mean []float64) *dense.Matrix {
	if kernel.AllFinite(x.F32) && kernel.AllFinite(x.F64) {
		return x
	}
	x = x.Clone()
	for i := range x.Rows {
		for j := range x.Cols {
			if math.IsNaN(x.At(i, j)) {
				x.Set(i, j, mean[j])
			}
		}
	}
	return x
}

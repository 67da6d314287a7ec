package design

import (
	"context"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

// Reconstruct encodes the data, and returns one view's columns of codes × basis + mean. mean may be nil.
func (d *Design) Reconstruct(ctx context.Context, model models.Model, data *dataset.Data, view string, basis mat.Matrix, mean []float64) (dataset.View, error) {
	if d.Patches != nil {
		return dataset.View{}, fault.Inputf("a picture cannot be rebuilt from the pooled codes of its patches; train a model without model.patches")
	}
	k := slices.Index(d.Info.Names(), view)
	if k < 0 {
		return dataset.View{}, fault.Inputf("there is no view %q; the views are %s", view, strings.Join(d.Info.Names(), ", "))
	}
	features, err := model.Encode(ctx, data)
	if err != nil {
		return dataset.View{}, err
	}
	part := d.Parts()[k]
	codes, columns := dense.From(features).As(dense.Float64), dense.From(basis).SliceColumns(part.From, part.To).As(dense.Float64)
	x, err := dense.Allocate(dense.Float64, codes.Rows, part.Width, "the reconstruction of "+view)
	if err != nil {
		return dataset.View{}, err
	}
	for i := 0; mean != nil && i < x.Rows; i++ {
		x.SetRow(i, mean[part.From:part.To])
	}
	kernel.Gemm(false, false, x.Rows, x.Cols, codes.Cols, 1, codes.F64, codes.Cols, columns.F64, x.Cols, 1, x.F64, x.Cols)
	return dataset.View{Name: view, Rows: x.As(d.Precision), Columns: part.Columns, Shape: part.Shape}, nil
}

package design

import (
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/models/dataset"
)

// Basis takes codes back to vectors: Link(codes × Directions + Mean).
type Basis struct {
	Directions *dense.Matrix         // a row for each coefficient
	Mean       []float64             // may be nil
	Link       func(float64) float64 // may be nil
}

// Expand returns the columns from up to to of the vectors that some codes stand for, in float64.
func (b Basis) Expand(codes *dense.Matrix, from, to int) (*dense.Matrix, error) {
	x, err := dense.Allocate(dense.Float64, codes.Rows, to-from, "the reconstruction")
	if err != nil {
		return nil, err
	}
	for i := 0; b.Mean != nil && i < x.Rows; i++ {
		x.SetRow(i, b.Mean[from:to])
	}
	directions := dense.Values[float64](b.Directions)[from:]
	kernel.Gemm(false, false, x.Rows, x.Cols, codes.Cols, 1, dense.Values[float64](codes), codes.Cols, directions, b.Directions.Cols, 1, x.F64, x.Cols)
	for i := 0; b.Link != nil && i < len(x.F64); i++ {
		x.F64[i] = b.Link(x.F64[i])
	}
	return x, nil
}

// Features returns a matrix that a model is given to decode, if it is finite and has the model's width.
func Features(given mat.Matrix, width int) (*dense.Matrix, error) {
	x := dense.From(given)
	switch {
	case x == nil:
		return nil, fault.Inputf("there are no features to decode")
	case x.Cols != width:
		return nil, fault.Inputf("the features have %d columns, and the model's have %d; give those that it encodes", x.Cols, width)
	}
	values := dense.Values[float64](x)
	if at := slices.IndexFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }); at >= 0 {
		return nil, fault.Inputf("the features have no finite value in row %d, column %d; fill it in, or drop the row", at/width+1, at%width+1)
	}
	return x, nil
}

func (d *Design) part(view string) (Part, error) {
	k := slices.Index(d.Info.Names(), view)
	if k < 0 {
		return Part{}, fault.Inputf("there is no view %q; the views are %s", view, strings.Join(d.Info.Names(), ", "))
	}
	return d.Parts()[k], nil
}

// Decode returns one view's columns of the vectors that some features stand for.
func (d *Design) Decode(features mat.Matrix, view string, basis Basis) (dataset.View, error) {
	if d.Patches != nil {
		return dataset.View{}, fault.Inputf("a picture cannot be rebuilt from the pooled codes of its patches; give the picture itself to reconstruct")
	}
	part, err := d.part(view)
	if err != nil {
		return dataset.View{}, err
	}
	codes, err := Features(features, basis.Directions.Rows)
	if err != nil {
		return dataset.View{}, err
	}
	x, err := basis.Expand(codes, part.From, part.To)
	if err != nil {
		return dataset.View{}, err
	}
	if x = x.As(d.Precision); !(x.Largest() <= math.MaxFloat64) {
		return dataset.View{}, fault.Inputf("the features are so large that %s overflows; give those that the model encodes", view)
	}
	return dataset.View{Name: view, Rows: x, Columns: part.Columns, Shape: part.Shape}, nil
}

// Reconstruct codes the data as Encode does, and decodes one view. With patches, each of those is coded and decoded,
// and the pictures are put together again.
func (d *Design) Reconstruct(ctx context.Context, data *dataset.Data, view string, basis Basis, code func(codes, x *dense.Matrix) error) (dataset.View, error) {
	if _, err := d.part(view); err != nil {
		return dataset.View{}, err
	}
	if d.Patches == nil {
		features, err := d.Encode(ctx, data, basis.Directions.Rows, code)
		if err != nil {
			return dataset.View{}, err
		}
		return d.Decode(features, view, basis)
	}
	images, err := d.shaped(data)
	if err != nil {
		return dataset.View{}, err
	}
	images.Name = view
	return d.Patches.Rebuild(ctx, images, d.Precision, basis.Directions.Rows, func(codes, patches *dense.Matrix) (*dense.Matrix, error) {
		if err := code(codes, patches); err != nil {
			return nil, err
		}
		return basis.Expand(codes, 0, patches.Cols)
	})
}

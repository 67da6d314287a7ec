package baseline

import (
	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/features/patches"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/random"
)

// Rows is what a Projection is learned from: whole rows of the views, or patches of one.
type Rows struct {
	X *dense.Matrix // the views side by side; not to be changed
	layout
}

// layout says how a Projection's input is made of the views.
type layout struct {
	parts     []part
	extractor *patches.Extractor // nil for whole rows
}

// part is one view's columns.
type part struct {
	Name  string `json:"name"`
	From  int    `json:"from"`
	To    int    `json:"to"`
	Shape []int  `json:"shape,omitempty"`
}

// NewRows joins the views or, if options is not nil, draws patches from the only one.
// An error about the patches is blamed on the key "patches".
func NewRows(names []string, views []dataset.Block, options *patches.Options, p dense.Precision, stream *random.Stream) (*Rows, error) {
	if options != nil {
		if len(views) != 1 {
			return nil, fault.Atf("patches", "patches are cut from one view of images, and there are %d views", len(views))
		}
		extractor, sample, err := patches.Fit(*options, views[0], p, stream)
		if err != nil {
			return nil, fault.At("patches", err)
		}
		return &Rows{sample, layout{[]part{{names[0], 0, sample.Cols, extractor.Shape()}}, extractor}}, nil
	}
	x, err := join(views, 0)
	if err != nil {
		return nil, err
	}
	rows, from := &Rows{X: x.As(p)}, 0
	for i, view := range views {
		rows.parts = append(rows.parts, part{names[i], from, from + view.Matrix.Cols, view.Shape})
		from += view.Matrix.Cols
	}
	return rows, nil
}

// columns returns a copy of some of x's columns.
func columns(x *dense.Matrix, from, to int) *dense.Matrix {
	out, row := dense.New(x.Precision(), x.Rows, to-from), make([]float64, x.Cols)
	for i := range x.Rows {
		out.SetRow(i, x.ReadRow(row, i)[from:])
	}
	return out
}

package stack

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

// layer is a Layer with what it has learned.
type layer struct {
	Layer
	model  models.Model
	scales map[string]scale // of the views that it standardises
}

// scale is the mean and the standard deviation of each column of a view.
type scale struct{ means, sds []float64 }

func scaleOf(view dataset.View) scale {
	means, sds := view.Moments()
	for j, variance := range sds {
		sds[j] = cmp.Or(math.Sqrt(variance), 1)
	}
	return scale{means, sds}
}

func (s scale) apply(x mat.Matrix) mat.Matrix {
	return eachRow(x, func(row []float64) {
		floats.Sub(row, s.means)
		floats.Div(row, s.sds)
	})
}

func (s scale) undo(x mat.Matrix) mat.Matrix {
	return eachRow(x, func(row []float64) {
		floats.Mul(row, s.sds)
		floats.Add(row, s.means)
	})
}

// eachRow returns a copy of x in which each row has been changed.
func eachRow(x mat.Matrix, change func(row []float64)) *dense.Matrix {
	changed := dense.From(x).Clone()
	row := make([]float64, changed.Cols)
	for i := range changed.Rows {
		change(changed.ReadRow(row, i))
		changed.SetRow(i, row)
	}
	return changed
}

func indexOf(data *dataset.Data, view string) int {
	return slices.IndexFunc(data.Views, func(v dataset.View) bool { return v.Name == view })
}

// input returns those of the layer's views that all has, as the layer's model takes them.
func (l *layer) input(all *dataset.Data) *dataset.Data {
	own := *all
	own.Views = nil
	for _, v := range l.Views {
		k := indexOf(all, v.Name)
		if k < 0 {
			continue
		}
		view := all.Views[k]
		// A view of another size is left for the model to refuse.
		if s, ok := l.scales[v.Name]; ok && view.Rows != nil && dense.From(view.Rows).Cols == len(s.means) {
			view.Rows = s.apply(view.Rows)
		}
		own.Views = append(own.Views, view)
	}
	return &own
}

// extend returns all with the layer's features as one more view. They are missing wherever all that it reads is, so that a
// later layer can infer them from its other views.
func (l *layer) extend(ctx context.Context, all *dataset.Data) (*dataset.Data, error) {
	own := l.input(all)
	if own.Views == nil {
		return all, nil
	}
	encoded, err := l.model.Encode(ctx, own)
	if err != nil {
		return nil, err
	}
	features := dense.From(encoded)
	if empty := emptyRows(own); empty != nil {
		features = features.Clone() // They may share the memory of a view.
		missing := dense.Missing(1, features.Cols)
		for _, i := range empty {
			features.Slice(i, i+1).CopyFrom(missing)
		}
	}
	return withView(all, dataset.View{Name: l.Name, Rows: features}), nil
}

func withView(data *dataset.Data, view dataset.View) *dataset.Data {
	longer := *data
	longer.Views = append(slices.Clip(data.Views), view)
	return &longer
}

// emptyRows returns the rows in which no view has a value.
func emptyRows(data *dataset.Data) (empty []int) {
	for i := range data.Len() {
		if !slices.ContainsFunc(data.Views, func(view dataset.View) bool { return hasValue(view, i) }) {
			empty = append(empty, i)
		}
	}
	return empty
}

func hasValue(view dataset.View, i int) bool {
	if view.Rows == nil {
		return len(view.Images[i].Pixels) > 0
	}
	_, columns := view.Rows.Dims()
	for j := range columns {
		if !math.IsNaN(view.Rows.At(i, j)) {
			return true
		}
	}
	return false
}

package runner

import (
	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

// viewOf hands a block to the library, without copying it.
func viewOf(name string, block splits.Block) dataset.View {
	view := dataset.View{Name: name, Images: block.Images}
	if block.Matrix != nil {
		view.Rows, view.Shape = block.Matrix, block.Shape
		if len(block.Columns) == block.Matrix.Cols {
			view.Columns = block.Columns
		}
	}
	return view
}

// dataOf hands a split to the library. It returns nil for nil.
func (r *run) dataOf(s *splits.Split) *dataset.Data {
	if s == nil {
		return nil
	}
	data := &dataset.Data{Labels: s.Labels, Classes: r.data.Classes, IDs: s.IDs, Sequences: s.Sequences}
	for k, block := range s.Views {
		view, own := viewOf(r.data.Names[k], block), r.file.Data.Views[k]
		view.Given, view.Lags = own.Given || own.Lags != nil, own.Lags
		data.Views = append(data.Views, view)
	}
	return data
}

// evaluatorsInput returns what evaluators see, as far as the run has come. model is nil before there is one.
func (r *run) evaluatorsInput(model models.Model) *evaluate.Input {
	rowsOf := func(s *splits.Split, name string) evaluate.Rows {
		rows := evaluate.Rows{Data: r.dataOf(s), Clean: r.dataOf(r.clean[name])}
		if features := r.encoded[s]; features != nil {
			rows.Features = features
		}
		if s != nil && s.Latents != nil {
			rows.Factors = s.Latents
		}
		return rows
	}
	return &evaluate.Input{
		Train: rowsOf(r.data.Train, "train"), Validation: rowsOf(r.data.Validation, "validation"), Test: rowsOf(r.data.Test, "test"),
		Unlabeled: r.dataOf(r.data.Unlabeled), Truth: (*evaluate.Truth)(r.data.Truth), Model: model, Stream: r.stream.Fork("evaluate"),
	}
}

package stack_test

import (
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	_ "github.com/harmonium/harmonium/models/sparsecoding"
)

// This package's tests link in every kind of model.
func TestEveryKindLearnsTheSameFromLazyRows(t *testing.T) {
	for _, config := range []string{
		"model: {type: sa-mvh, hidden: 3}\ntrain: {epochs: 3, batch: 8}",
		"model: {type: sa-mvh, hidden: 2, hidden_unit: gaussian}",
		"model: {type: sparse-coding, hidden: 3}\ntrain: {epochs: 2}",
		"model: {type: sparse-coding, hidden: 3}\ntrain: {epochs: 2, batch: 8}",
		"model: {type: loss, hidden: 2, parameters: [{name: W, shape: [x, hidden]}], loss: 'sum((x @ W @ T(W) - x)^2, 1)', features: x @ W}\ntrain: {epochs: 2}",
		"model: {type: pca, hidden: 2}", "model: {type: raw}", "model: {type: sparse-filtering, hidden: 2}\ntrain: {epochs: 2}",
		"model: {type: stack, layers: [{name: a, model: {type: pca, hidden: 2}}, {name: b, model: {type: efh, hidden: 2}, train: {epochs: 2}}]}",
	} {
		var reads atomic.Int64
		held, lazy := pairs(40), pairs(40)
		for k, view := range held.Views {
			x := dense.From(view.Rows)
			lazy.Views[k].Rows = dense.Lazy(dense.Float64, x.Rows, x.Cols, func(dst *dense.Matrix, rows []int) {
				reads.Add(1)
				dst.Gather(x, rows)
			})
		}
		features := func(data *dataset.Data) mat.Matrix {
			model := modeltest.Must(modeltest.Job{Config: "data: {views: [{name: x}, {name: y}]}\n" + config, Data: data}.Prepare(t)).End()
			return modeltest.Must(model.Encode(t.Context(), data))
		}
		if !mat.Equal(features(lazy), features(held)) || reads.Load() == 0 {
			t.Errorf("the features differ under\n%s", config)
		}
	}
}

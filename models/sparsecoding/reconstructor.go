package sparsecoding

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/design"
)

var _ interface {
	models.Reconstructor
	models.Decoder
	models.Predictor
} = (*Model)(nil)

func (m *Model) basis() design.Basis {
	mean, _ := m.objective().Mean()
	return design.Basis{Directions: m.atoms, Mean: m.offset, Link: mean}
}

// Decode returns a view's columns of aB, for each code a. Under the Poisson or Bernoulli loss, it returns the means that
// those stand for. A model of patches refuses.
func (m *Model) Decode(_ context.Context, codes mat.Matrix, view string) (_ dataset.View, err error) {
	defer memory.Recover(&err)
	return m.design.Decode(codes, view, m.basis())
}

// Reconstruct decodes each row's code. With patches, it decodes the code of each of those, and averages them where they overlap.
// If the encoder's Noise is 0, the observed cells stay as they are.
func (m *Model) Reconstruct(ctx context.Context, data *dataset.Data, view string) (_ dataset.View, err error) {
	defer memory.Recover(&err)
	if noise := m.options.encoder().Noise; noise != nil && *noise == 0 {
		return m.fillIn(ctx, data, view)
	}
	return m.design.Reconstruct(ctx, data, view, m.basis(), m.encoder(ctx))
}

// fillIn returns a view with its observed cells as they are, and the missing ones as they are reconstructed.
func (m *Model) fillIn(ctx context.Context, data *dataset.Data, view string) (dataset.View, error) {
	rebuilt, err := m.design.Reconstruct(ctx, data, view, m.basis(), m.encoder(ctx))
	if err != nil {
		return rebuilt, err
	}
	given, err := m.design.View(data, view)
	if err != nil {
		return rebuilt, err
	}
	observed := pixelsOf(given)
	for i, x := range pixelsOf(rebuilt) {
		for at := range x.Rows * x.Cols {
			row, column := at/x.Cols, at%x.Cols
			// A grey picture has been spread over the channels of colour patches.
			if value := observed[i].At(row, column/(x.Cols/observed[i].Cols)); !math.IsNaN(value) {
				x.Set(row, column, value)
			}
		}
	}
	return rebuilt, nil
}

// Predict implements models.Predictor: it decodes the codes that the other views give.
func (m *Model) Predict(ctx context.Context, data *dataset.Data, view string) (_ mat.Matrix, err error) {
	defer memory.Recover(&err)
	if err := data.Validate(); err != nil {
		return nil, err
	}
	if data.Views[0].Name == "" {
		data = data.Named(m.Names()...)
	}
	others := &dataset.Data{Views: slices.DeleteFunc(slices.Clone(data.Views), func(v dataset.View) bool { return v.Name == view })}
	if len(others.Views) == 0 {
		return nil, fault.Inputf("there is no other view to predict %s from; try reconstruct", view)
	}
	predicted, err := m.design.Reconstruct(ctx, others, view, m.basis(), m.encoder(ctx))
	return predicted.Rows, err
}

// TakesAnySize reports whether the model is one of patches, whose pictures need not be as large as those it was trained on.
func (m *Model) TakesAnySize() bool { return m.design.Patches != nil }

package linear

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/design"
)

var _ interface {
	models.Reconstructor
	models.Decoder
} = (*Model)(nil)

// basis refuses every kind but PCA, since only its weights are orthonormal.
func (m *Model) basis() (design.Basis, error) {
	if m.name != pcaName {
		return design.Basis{}, fault.Inputf("a model of type %s does not reconstruct its views; use pca, sparse-coding or a harmonium", m.name)
	}
	return design.Basis{Directions: dense.From(m.weights.T()), Mean: m.mean}, nil
}

// Decode returns a view's columns of the mean plus the features times the principal components. The other kinds refuse.
func (m *Model) Decode(_ context.Context, features mat.Matrix, view string) (_ dataset.View, err error) {
	defer memory.Recover(&err)
	basis, err := m.basis()
	if err != nil {
		return dataset.View{}, err
	}
	return m.design.Decode(features, view, basis)
}

// Reconstruct returns a view's columns of each row's, or each patch's, projection on the principal components.
// The other kinds refuse.
func (m *Model) Reconstruct(ctx context.Context, data *dataset.Data, view string) (_ dataset.View, err error) {
	defer memory.Recover(&err)
	basis, err := m.basis()
	if err != nil {
		return dataset.View{}, err
	}
	return m.design.Reconstruct(ctx, data, view, basis, func(features, x *dense.Matrix) error { return m.project(ctx, features, x) })
}

// TakesAnySize reports whether the model is one of patches, whose pictures need not be as large as those it was trained on.
func (m *Model) TakesAnySize() bool { return m.design.Patches != nil }

package linear

import (
	"context"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

var _ models.Reconstructor = (*Model)(nil)

// Reconstruct returns a view's columns of each row's projection on the principal components, with the mean added back.
// A model of patches refuses, as do the other kinds, whose weights are not orthonormal.
func (m *Model) Reconstruct(ctx context.Context, data *dataset.Data, view string) (_ dataset.View, err error) {
	defer memory.Recover(&err)
	if m.name != pcaName {
		return dataset.View{}, fault.Inputf("a model of type %s does not reconstruct its views; use pca, sparse-coding or a harmonium", m.name)
	}
	return m.design.Reconstruct(ctx, m, data, view, m.weights.T(), m.mean)
}

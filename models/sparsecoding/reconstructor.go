package sparsecoding

import (
	"context"

	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

var _ models.Reconstructor = (*Model)(nil)

// Reconstruct returns a view's columns of aB, for each row's code a. A model of patches refuses.
func (m *Model) Reconstruct(ctx context.Context, data *dataset.Data, view string) (_ dataset.View, err error) {
	defer memory.Recover(&err)
	return m.design.Reconstruct(ctx, m, data, view, m.atoms, nil)
}

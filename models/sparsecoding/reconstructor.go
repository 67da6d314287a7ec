package sparsecoding

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/design"
)

var _ interface {
	models.Reconstructor
	models.Decoder
} = (*Model)(nil)

func (m *Model) basis() design.Basis { return design.Basis{Directions: m.atoms} }

// Decode returns a view's columns of aB, for each code a. A model of patches refuses.
func (m *Model) Decode(_ context.Context, codes mat.Matrix, view string) (_ dataset.View, err error) {
	defer memory.Recover(&err)
	return m.design.Decode(codes, view, m.basis())
}

// Reconstruct decodes each row's code. With patches, it decodes the code of each of those, and averages them where they overlap.
func (m *Model) Reconstruct(ctx context.Context, data *dataset.Data, view string) (_ dataset.View, err error) {
	defer memory.Recover(&err)
	return m.design.Reconstruct(ctx, data, view, m.basis(), m.encoder(ctx))
}

// TakesAnySize reports whether the model is one of patches, whose pictures need not be as large as those it was trained on.
func (m *Model) TakesAnySize() bool { return m.design.Patches != nil }

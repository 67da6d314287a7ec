package models

import (
	"context"

	"github.com/harmonium/harmonium/models/dataset"
)

// Reconstructor is a model that can take rows to its hidden units or codes, and back.
type Reconstructor interface {
	// Reconstruct returns the named view as the model rebuilds it from all the views of the data, that one included.
	// If the model's options rule that out, the error is an ErrInput.
	Reconstruct(ctx context.Context, data *dataset.Data, view string) (dataset.View, error)
}

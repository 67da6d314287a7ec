package models

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/models/dataset"
)

// Reconstructor is a model that can take rows to its hidden units or codes, and back.
type Reconstructor interface {
	// Reconstruct returns the named view as the model rebuilds it from all the views of the data, that one included.
	// If the model's options rule that out, the error is an ErrInput.
	Reconstruct(ctx context.Context, data *dataset.Data, view string) (dataset.View, error)
}

// Decoder is a model that can turn features back into rows.
type Decoder interface {
	// Decode returns the expected value of the named view, given a row of features like those of Encode for each of its rows.
	// If the model's options rule that out, the error is an ErrInput.
	Decode(ctx context.Context, features mat.Matrix, view string) (dataset.View, error)
}

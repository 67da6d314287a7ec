package runner

import (
	"context"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
)

// Impute returns the target view in the input's units, with its observed cells as they were and its missing ones filled in.
// If it is not given, all its cells are missing.
func (s *Saved) Impute(ctx context.Context, given map[string]splits.Block, target string) (Values, error) {
	index, err := s.Target(target)
	if err != nil {
		return Values{}, err
	}
	target = s.Names()[index]
	if takesAnySize(s.Model) {
		return s.imputePictures(ctx, given, target)
	}
	var observed *dense.Matrix
	if x := given[target].Matrix; x != nil {
		observed = x.Clone()
	}
	rows, err := s.Preprocess(ctx, given)
	if err != nil {
		return Values{}, err
	}
	x, err := models.Impute(ctx, s.Model, rows, target)
	if err != nil {
		return Values{}, err
	}
	filled := s.invert(index, x)
	if !filled.Original || observed != nil && observed.Cols != filled.Matrix.Cols {
		return Values{}, cannotFill(target)
	}
	if observed == nil {
		return filled, nil
	}
	observed.FillFrom(filled.Matrix)
	filled.Matrix = observed
	return filled, nil
}

func cannotFill(view string) error {
	return fault.Inputf("the preprocessing of %s has a step with no inverse, so its cells cannot be filled in the input's units; "+
		"train with steps that have one, such as standardize and log1p, or use predict", view)
}

// imputePictures is Impute for a model of patches, whose pictures may have any sizes.
func (s *Saved) imputePictures(ctx context.Context, given map[string]splits.Block, target string) (Values, error) {
	filled, err := s.Reconstruct(ctx, given, target)
	if err != nil {
		return Values{}, err
	}
	observed := given[target].Clone()
	for i := range observed.Len() {
		if !filled.Original {
			return Values{}, cannotFill(target)
		}
		if observed.Row(i).Cols != filled.Row(i).Cols {
			return Values{}, fault.Inputf("picture %d of %s is grey, and the model's are in colour; use reconstruct", i+1, target)
		}
		observed.Row(i).FillFrom(filled.Row(i))
	}
	filled.Matrix, filled.Images = observed.Matrix, observed.Images
	return filled, nil
}

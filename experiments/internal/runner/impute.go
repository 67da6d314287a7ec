package runner

import (
	"context"
	"math"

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
		return Values{}, fault.Inputf("the preprocessing of %s has a step with no inverse, so its cells cannot be filled in the input's units; "+
			"train with steps that have one, such as standardize and log1p, or use predict", target)
	}
	if observed == nil {
		return filled, nil
	}
	for i := range observed.Rows {
		for j := range observed.Cols {
			if math.IsNaN(observed.At(i, j)) {
				observed.Set(i, j, filled.Matrix.At(i, j))
			}
		}
	}
	filled.Matrix = observed
	return filled, nil
}

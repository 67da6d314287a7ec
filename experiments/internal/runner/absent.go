package runner

import (
	"fmt"
	"math"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
)

// checkAbsentViews refuses a view that has no source for some held-out rows, if the model cannot infer it.
// Such a model would either fail on those rows, or quietly take the training mean for each of them.
func (r *run) checkAbsentViews(model models.Model) error {
	if _, infers := model.(models.Predictor); infers {
		return nil
	}
	for _, s := range encodedSplits(r.data) {
		for i, view := range r.file.Data.Views {
			source := map[string]*config.Source{"train": view.Train, "validation": view.Validation, "test": view.Test}[s.name]
			if view.Train != nil && source == nil && isAbsent(s.Views[i]) {
				return fault.Atf(fmt.Sprint("data.views.", i), "the view %s is missing in all the %s rows, and a model of type %s cannot infer it; "+
					"give it a %[2]s source, add fill to its preprocess, or train a harmonium", view.Name, s.name, r.file.Model.Name)
			}
		}
	}
	return nil
}

// isAbsent reports whether no row of a block has a value.
func isAbsent(b splits.Block) bool {
	for _, image := range b.Images {
		if len(image.Pixels) > 0 {
			return false
		}
	}
	for i := 0; b.Matrix != nil && i < b.Matrix.Rows; i++ {
		for j := range b.Matrix.Cols {
			if !math.IsNaN(b.Matrix.At(i, j)) {
				return false
			}
		}
	}
	return true
}

package data

import (
	"cmp"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
)

// warnOfRepeatedValidation catches a validation source that names the training or the test file. Nothing later would
// show that slip, and it flatters every figure.
func (l *loader) warnOfRepeatedValidation(set *splits.Set) {
	repeats := func(other *splits.Split) bool {
		return set.Validation != nil && other != nil && slices.EqualFunc(set.Validation.Views, other.Views, sameBlock)
	}
	const remedy = "name another file, or use data.split.validation"
	if repeats(set.Train) {
		l.env.warnf("the validation rows are the training rows, so they cannot show overfitting; " + remedy)
	}
	if repeats(set.Test) {
		l.env.warnf("the validation rows are the test rows, so whatever they choose will score too well; " + remedy)
	}
}

func sameBlock(a, b splits.Block) bool {
	if a.Matrix == nil || b.Matrix == nil {
		return a.Len() == b.Len() && slices.EqualFunc(a.Images, b.Images, func(x, y splits.Image) bool { return sameValues(x.Pixels, y.Pixels) })
	}
	same := a.Matrix.Rows == b.Matrix.Rows
	for i := 0; same && i < a.Len(); i++ {
		same = sameValues(dense.Values[float64](a.Row(i)), dense.Values[float64](b.Row(i)))
	}
	return same
}

// sameValues takes one missing cell to equal another.
func sameValues[T float32 | float64](a, b []T) bool {
	return slices.EqualFunc(a, b, func(x, y T) bool { return cmp.Compare(x, y) == 0 })
}

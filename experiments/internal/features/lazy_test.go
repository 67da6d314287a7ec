package features

import (
	"math"
	"testing"

	"github.com/harmonium/harmonium/internal/dense"
)

func TestLazyRowsArePreprocessedAsHeldOnesAre(t *testing.T) {
	for name, staysLazy := range map[string]bool{
		"standardize": true, "min-max": true, "log1p": true, "tf-idf": true, "normalize": true, "binarize": true, "zca": true, "fill": true, "pca": false,
	} {
		held := noise(1, 40, 3, 2, 1)
		held.Matrix.Set(5, 1, math.NaN())
		lazy, source := held, held.Matrix.Clone()
		lazy.Matrix = dense.Lazy(source.Precision(), source.Rows, source.Cols, func(dst *dense.Matrix, rows []int) { dst.Gather(source, rows) })
		env := Env{Precision: dense.Float32, InPlace: true}
		got, _ := fit(t, chain(t, "sqrt", name), lazy, env)
		want, _ := fit(t, chain(t, "sqrt", name), held, env)
		if near(t, got.Matrix.Held(), dense.Values[float64](want.Matrix), 1e-6); got.Matrix.IsLazy() != staysLazy {
			t.Errorf("after %s, lazy is %v", name, !staysLazy)
		}
	}
}

package features

import (
	"math"
	"testing"
)

func TestFillReplacesOnlyMissingCells(t *testing.T) {
	out, _ := fit(t, chain(t, "fill", `{"value":-1}`), table(2, 3, math.NaN(), math.NaN(), 0), double)
	near(t, out.Matrix, []float64{3, -1, -1, 0}, 0)
}

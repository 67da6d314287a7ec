package variance

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
)

func TestSharesOfVariance(t *testing.T) {
	// For orthogonal a, b and c, the columns are 2a + 10 and b + c, of the variances 4 and 2. The last row is missing.
	x := dense.Of(5, 2, []float64{12, 2, 12, -2, 8, 0, 8, 0, math.NaN(), math.NaN()})
	a, b, constant := []float64{1, 1, -1, -1, 0}, []float64{1, -1, 1, -1, 0}, make([]float64, 5)
	for name, c := range map[string]struct {
		units   [][]float64
		weights []float64
		want    []float64
	}{
		"independent units have what each explains": {[][]float64{a, constant, b}, []float64{1, 0, 5, 5, 0, 30}, []float64{4.0 / 6, 0, 1.0 / 6}},
		"copies of a unit divide its share":         {[][]float64{a, a}, []float64{1, 0, 1, 0}, []float64{2.0 / 6, 2.0 / 6}},
		"faint weights have a faint share":          {[][]float64{a, a}, []float64{1, 0, 1e-9, 0}, []float64{4.0 / 6, 0}},
		"no weights explain nothing":                {[][]float64{a, b}, make([]float64, 4), []float64{0, 0}},
	} {
		var columns []*dense.Matrix
		for _, unit := range c.units {
			columns = append(columns, dense.Of(5, 1, unit))
		}
		repeated := make([]int, 20*x.Rows) // More rows than a block holds.
		for i := range repeated {
			repeated[i] = i % x.Rows
		}
		if shares, _ := Split(x.Take(repeated), nil, dense.Join(columns...).Take(repeated), dense.Of(len(columns), 2, c.weights)); !floats.EqualApprox(shares, c.want, 1e-9) {
			t.Errorf("%s: got %v, want %v", name, shares, c.want)
		}
	}
}

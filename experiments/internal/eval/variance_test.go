package eval

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
)

func TestSharesOfVariance(t *testing.T) {
	// The columns are 2a + 10 and b for orthogonal a and b, so they hold 4/5 and 1/5 of the variance.
	// The features are a, a constant, and a + b. The last row is missing.
	x := dense.Of(5, 2, []float64{12, 1, 12, -1, 8, 1, 8, -1, math.NaN(), math.NaN()})
	features := dense.Of(5, 3, []float32{1, 0.1, 2, 1, 0.1, 0, -1, 0.1, 0, -1, 0.1, -2, 9, 9, 9})
	if shares := ExplainedShares(x, features); !floats.EqualApprox(shares, []float64{0.8, 0, 0.5}, 1e-12) {
		t.Errorf("got %v", shares)
	}
}

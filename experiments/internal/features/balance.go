package features

import (
	"math"

	"github.com/harmonium/harmonium/experiments/internal/splits"
)

func init() {
	Steps.Register("balance", "multiply by √(mean width of the views / this view's width), so that wide views do not drown narrow ones",
		func() Step { return &balance{} })
}

// balance gives standardised views the same total variance. Prepare supplies the other views' widths.
type balance struct{ affine }

func (*balance) fit(j *job, learning splits.Block) (state, error) {
	if err := needMatrix(learning, 0); err != nil {
		return nil, err
	}
	return wholeAffine(0, math.Sqrt(float64(learning.Matrix.Cols)/j.meanWidth)), nil
}

package features

import (
	"fmt"
	"math"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// The steps of this file learn nothing, and take each cell or row by itself.
func init() {
	Steps.Register("binarize", "1 where a value is above a threshold, and otherwise 0", func() Step { return &binarize{Threshold: 0.5} })
	Steps.Register("scale", "x × factor / divisor + offset", func() Step { return &scale{Factor: 1, Divisor: 1} })
	Steps.Register("log1p", "log(1 + x), which evens out counts", func() Step { return &log1p{} })
	Steps.Register("sqrt", "the square root of |x| with x's sign, which evens out histograms", func() Step { return &sqrt{} })
	Steps.Register("normalize", "divide each row by its norm", func() Step { return &normalize{Norm: "l2"} })
	Steps.Register("contrast", "subtract each row's mean, then divide it by √(‖x‖² + epsilon)", func() Step { return &contrast{Epsilon: 0.1} })
}

// mapCells replaces every observed cell x with f(x), which must not be NaN or overflow.
func (j *job) mapCells(in splits.Block, f func(float64) float64, remedy string) (splits.Block, error) {
	limit := math.MaxFloat64
	if j.Precision == dense.Float32 || in.Matrix == nil {
		limit = math.MaxFloat32
	}
	return j.mapRows(in, func(row []float64) error {
		for i, x := range row {
			if math.IsNaN(x) {
				continue
			}
			if row[i] = f(x); !(math.Abs(row[i]) <= limit) {
				return fmt.Errorf("the %g in column %d (from 1) would become %g; %s", x, i+1, row[i], remedy)
			}
		}
		return nil
	})
}

// undoCells is the inverse of a step that is not linear, which directions do not have.
func undoCells(m *dense.Matrix, directions bool, f func(float64) float64) *dense.Matrix {
	if directions {
		return nil
	}
	for i := range m.Rows {
		for col := range m.Cols {
			m.Set(i, col, f(m.At(i, col)))
		}
	}
	return m
}

type binarize struct {
	Threshold float64 `option:"threshold" json:"threshold" help:"values above this become 1"`
}

func (o *binarize) apply(j *job, in splits.Block, _ state) (splits.Block, error) {
	threshold := o.Threshold
	if in.Matrix == nil || in.Matrix.Precision() == dense.Float32 {
		threshold = float64(float32(threshold)) // or a cell that was written as the threshold might lie above it
	}
	return j.mapCells(in, func(x float64) float64 {
		if x > threshold {
			return 1
		}
		return 0
	}, "")
}

type scale struct {
	Factor  float64 `option:"factor" json:"factor" help:"multiplies each value"`
	Divisor float64 `option:"divisor" json:"divisor" help:"divides each value, as 255 does for bytes" above:"0"`
	Offset  float64 `option:"offset" json:"offset" help:"is then added"`
}

// Validate refuses a factor that would erase the view.
func (o *scale) Validate() error {
	if o.Factor == 0 {
		return fault.Atf("factor", "a factor of 0 would erase the view; remove the view instead")
	}
	return nil
}

func (o *scale) apply(j *job, in splits.Block, _ state) (splits.Block, error) {
	return j.mapCells(in, func(x float64) float64 { return x*o.Factor/o.Divisor + o.Offset }, "choose a smaller factor")
}

func (o *scale) invert(m *dense.Matrix, _ state, directions bool) *dense.Matrix {
	gain := o.Divisor / o.Factor
	return affine{}.invert(m, wholeAffine(-o.Offset*gain, gain), directions)
}

type log1p struct{}

func (*log1p) apply(j *job, in splits.Block, _ state) (splits.Block, error) {
	return j.mapCells(in, math.Log1p, "log1p takes values above −1, so put it before any step that centres them")
}

func (*log1p) invert(m *dense.Matrix, _ state, directions bool) *dense.Matrix {
	return undoCells(m, directions, math.Expm1)
}

type sqrt struct{}

func (*sqrt) apply(j *job, in splits.Block, _ state) (splits.Block, error) {
	return j.mapCells(in, func(x float64) float64 { return math.Copysign(math.Sqrt(math.Abs(x)), x) }, "mend that value")
}

func (*sqrt) invert(m *dense.Matrix, _ state, directions bool) *dense.Matrix {
	return undoCells(m, directions, func(x float64) float64 { return x * math.Abs(x) })
}

type normalize struct {
	Norm string `option:"norm" json:"norm" help:"what becomes 1 in each row; a row of zeros stays so" choices:"l1,l2,max"`
}

func (o *normalize) apply(j *job, in splits.Block, _ state) (splits.Block, error) {
	return j.mapRows(in, func(row []float64) error {
		normalizeRow(row, o.Norm)
		return nil
	})
}

func normalizeRow(row []float64, kind string) {
	var largest, sum, squares float64
	for _, x := range row {
		if math.Abs(x) > largest {
			largest = math.Abs(x)
		}
	}
	if largest == 0 {
		return
	}
	for i := range row {
		if row[i] /= largest; !math.IsNaN(row[i]) { // so the squares cannot overflow
			sum += math.Abs(row[i])
			squares += row[i] * row[i]
		}
	}
	norm := 1.0
	switch kind {
	case "l1":
		norm = sum
	case "l2":
		norm = math.Sqrt(squares)
	}
	for i := range row {
		row[i] /= norm
	}
}

type contrast struct {
	Epsilon float64 `option:"epsilon" json:"epsilon" help:"keeps a nearly flat row from being blown up" min:"0"`
}

func (o *contrast) apply(j *job, in splits.Block, _ state) (splits.Block, error) {
	return j.mapRows(in, func(row []float64) error {
		dense.NormalizeContrast(row, o.Epsilon)
		return nil
	})
}

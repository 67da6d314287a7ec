package stock

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
)

// Square is an op on a whole square matrix, which it factorises in float64. Gorgonia has none.
type Square struct{ Func }

// LogDet gives log |det x| as a 1×1 matrix. Inverse gives NaN for a singular matrix.
var (
	LogDet  = &Square{Func{Name: "logdet", Args: 1, Owner: new(byte)}}
	Inverse = &Square{Func{Name: "inverse", Args: 1, Owner: new(byte)}}
)

// InferShape implements gorgonia.Op.
func (s *Square) InferShape(in ...gorgonia.DimSizer) (tensor.Shape, error) {
	if s == LogDet {
		return tensor.Shape{1, 1}, nil
	}
	return s.Func.InferShape(in...)
}

// Do implements gorgonia.Op.
func (s *Square) Do(in ...gorgonia.Value) (gorgonia.Value, error) {
	operand := dense.FromValue(in[0])
	if operand == nil {
		return nil, errors.New("the operand is no contiguous matrix of floats")
	}
	side := in[0].Shape()[0]
	x := mat.NewDense(side, side, dense.Values[float64](operand))
	isFinite := operand.Largest() < math.Inf(1)
	if s == LogDet {
		logDet := math.NaN()
		if isFinite {
			logDet, _ = mat.LogDet(x)
		}
		return dense.Of(1, 1, []float64{logDet}).As(operand.Precision()).Tensor(), nil
	}
	inverse := dense.New(dense.Float64, side, side)
	// A finite condition number is only a warning.
	if !isFinite || errors.Is(mat.NewDense(side, side, inverse.F64).Inverse(x), mat.Condition(math.Inf(1))) {
		floats.AddConst(math.NaN(), inverse.F64)
	}
	return inverse.As(operand.Precision()).Tensor(), nil
}

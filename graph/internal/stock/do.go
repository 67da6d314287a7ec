package stock

import (
	"cmp"
	"fmt"
	"math"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
)

// exactly stands in for the ops whose own Do gives up digits. Gorgonia's sigmoid is 1 from 19 on, and its softplus is
// x from 16 on, where float64 can still tell the difference up to 37. In float32, its exp, sin and cos lose two digits
// at large arguments.
var exactly = map[string]*Func{
	"exp":      {Eval: func(x []float64) float64 { return math.Exp(x[0]) }},
	"sin":      {Eval: func(x []float64) float64 { return math.Sin(x[0]) }},
	"cos":      {Eval: func(x []float64) float64 { return math.Cos(x[0]) }},
	"sigmoid":  {Eval: func(x []float64) float64 { return math.Exp(min(x[0], 0)) / (1 + math.Exp(-math.Abs(x[0]))) }},
	"softplus": {Eval: func(x []float64) float64 { return max(x[0], 0) + math.Log1p(math.Exp(-math.Abs(x[0]))) }},
}

// Do calls the Do of n's op, and returns a value of its own that has n's shape. The op gets copies, since some
// transpose or reshape their operands in place, and a panic comes back as an error.
func Do(n *gorgonia.Node, operands ...gorgonia.Value) (out gorgonia.Value, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = cmp.Or(memory.Refusal(r), fmt.Errorf("panic: %v", r))
		}
		if err != nil {
			out, err = nil, fmt.Errorf("graph: op %v failed: %w", n.Op(), err)
		}
	}()
	copies := make([]gorgonia.Value, len(operands))
	for i, v := range operands {
		if copies[i], err = gorgonia.CloneValue(v); err != nil {
			return nil, err
		}
	}
	do := n.Op().Do
	if exact := exactly[Describe(n).Name]; exact != nil {
		do = exact.Do
	}
	if out, err = do(copies...); err != nil {
		return nil, err
	}
	return conform(out, n)
}

// conform mends the results that Gorgonia's ops give as a view, or with axes of length 1 missing.
func conform(v gorgonia.Value, n *gorgonia.Node) (gorgonia.Value, error) {
	rows, cols := Extent(n)
	if max(1, v.Shape().TotalSize()) != rows*cols || v.Dtype() != n.Dtype() {
		return nil, fmt.Errorf("it gave a %v of shape %v for a %v of shape %v", v.Dtype(), v.Shape(), n.Dtype(), n.Shape())
	}
	if t, ok := v.(*tensor.Dense); ok && t.IsMaterializable() {
		v = t.Materialize()
	}
	m := dense.FromValue(v)
	if m == nil {
		return v, nil
	}
	return Wrap(m.Clone(), n), nil
}

// Wrap returns a value of n's type and shape that shares m's memory.
func Wrap(m *dense.Matrix, n *gorgonia.Node) gorgonia.Value {
	switch {
	case n.IsScalar() && m.F32 != nil:
		return (*gorgonia.F32)(&m.F32[0])
	case n.IsScalar():
		return (*gorgonia.F64)(&m.F64[0])
	case m.F32 != nil:
		return tensor.New(tensor.WithShape(n.Shape()...), tensor.WithBacking(m.F32))
	}
	return tensor.New(tensor.WithShape(n.Shape()...), tensor.WithBacking(m.F64))
}

// CheckInput returns an error unless the input n has a value that can be read in place.
func CheckInput(n *gorgonia.Node) error {
	v := n.Value()
	if v == nil {
		return fmt.Errorf("graph: input %s has no value: give it one with gorgonia.Let", n.Name())
	}
	if dt := n.Dtype(); dt == tensor.Float32 || dt == tensor.Float64 {
		rows, cols := Extent(n)
		if m := dense.FromValue(v); m == nil || m.Cols != rows*cols || v.Dtype() != dt {
			return fmt.Errorf("graph: input %s needs a contiguous %v value of shape %v", n.Name(), dt, n.Shape())
		}
	}
	return nil
}

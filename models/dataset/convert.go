package dataset

import (
	"errors"
	"fmt"
	"reflect"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
)

// viewOf converts one argument of Of.
func viewOf(given any) (View, error) {
	if v := reflect.ValueOf(given); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return View{}, errors.New("it is nil")
	}
	switch given := given.(type) {
	case View:
		return given, nil
	case mat.Matrix:
		return View{Rows: given}, nil
	case []Image:
		return View{Images: given}, nil
	case *tensor.Dense:
		return tensorView(given)
	}
	return View{}, fmt.Errorf("a %T is not a view; give a mat.Matrix, a *tensor.Dense or a slice of Image", given)
}

// The dimensions of a tensor of plain rows, and of one of colour pictures.
const matrixDims, colorDims = 2, 4

func tensorView(t *tensor.Dense) (View, error) {
	shape := t.Shape().Clone()
	switch {
	case len(shape) < matrixDims || len(shape) > colorDims || t.Size() == 0 || t.Dtype() != tensor.Float32 && t.Dtype() != tensor.Float64:
		return View{}, fmt.Errorf("it is a %v tensor of the shape %v; give a float32 or float64 matrix, with a row for each sample", t.Dtype(), shape)
	case t.DataOrder().IsColMajor():
		return View{}, errors.New("it is stored column by column; give a row-major tensor")
	case t.IsMaterializable(): // The memory of a slice or a transpose is not row by row.
		t = t.Materialize().(*tensor.Dense)
	}
	rows, columns := shape[0], t.Size()/shape[0]
	v := View{}
	if t.Dtype() == tensor.Float32 {
		v.Rows = dense.Of(rows, columns, t.Float32s())
	} else {
		v.Rows = dense.Of(rows, columns, t.Float64s())
	}
	if len(shape) > matrixDims {
		v.Shape = shape[1:]
	}
	return v, nil
}

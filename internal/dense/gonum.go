package dense

import "gonum.org/v1/gonum/mat"

// A Matrix is a mat.Matrix, which is how the library's callers see it.
var _ mat.Matrix = (*Matrix)(nil)

// Dims implements mat.Matrix.
func (m *Matrix) Dims() (rows, cols int) { return m.Rows, m.Cols }

// T implements mat.Matrix.
func (m *Matrix) T() mat.Matrix { return mat.Transpose{Matrix: m} }

// From returns any matrix as a plain Matrix. It shares the memory of one that is stored row by row, and copies any other.
func From(m mat.Matrix) *Matrix {
	switch m := m.(type) {
	case nil:
		return nil
	case *Matrix:
		return m.Held()
	case mat.RawMatrixer:
		if raw := m.RawMatrix(); raw.Stride == raw.Cols {
			return Of(raw.Rows, raw.Cols, raw.Data[:raw.Rows*raw.Cols])
		}
	}
	rows, cols := m.Dims()
	out := New(Float64, rows, cols)
	if rows*cols > 0 {
		mat.NewDense(rows, cols, out.F64).Copy(m)
	}
	return out
}

package packed

import (
	"errors"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/memory"
)

var errBadSparse = errors.New("its sparse matrix is damaged: the indices do not fit its size")

// CompressedRows is a sparse matrix whose row i has the entries from Starts[i] up to Starts[i+1].
// MATLAB's and SciPy's compressed columns are its transpose.
type CompressedRows struct {
	Rows, Cols              int
	Starts, Indices, Values Array
}

// Sheet returns the matrix or its transpose.
func (c CompressedRows) Sheet(transposed bool) (*sheet.Sheet, error) {
	s := &sheet.Sheet{Rows: c.Rows, Cols: c.Cols, Sparse: true, Scan: c.scan}
	return s.Oriented(transposed)
}

func (c CompressedRows) scan(sink *sheet.Sink) error {
	starts, err := c.Starts.indices()
	if err != nil {
		return err
	}
	if len(starts) != c.Rows+1 || starts[0] != 0 || !slices.IsSorted(starts) {
		return errBadSparse
	}
	cols, err := c.Indices.indices()
	if err != nil {
		return err
	}
	n := starts[c.Rows] // MATLAB may store spare entries after these
	if n > len(cols) || n > c.Values.Len() {
		return errBadSparse
	}
	i, k := 0, 0
	return c.Values.Each(func(chunk []float64) error {
		for _, x := range chunk[:min(len(chunk), n-k)] {
			for k >= starts[i+1] {
				i++
			}
			if cols[k] < 0 || cols[k] >= c.Cols {
				return errBadSparse
			}
			sink.Add(i, cols[k], x)
			k++
		}
		return nil
	})
}

func (a Array) indices() ([]int, error) {
	if err := memory.Need(memory.Bytes(8, a.Len()), fmt.Sprintf("a list of %d indices", a.Len())); err != nil {
		return nil, err
	}
	list := make([]int, 0, a.Len())
	err := a.Each(func(chunk []float64) error {
		for _, x := range chunk {
			list = append(list, int(x))
		}
		return nil
	})
	return list, err
}

// isSparse recognises what scipy.sparse.save_npz writes.
func (z *Archive) isSparse() bool {
	return z.entries["format"] != nil && z.entries["shape"] != nil && z.entries["data"] != nil
}

func (z *Archive) sparseSheet(transposed bool) (*sheet.Sheet, error) {
	var err error
	get := func(key string) (a Array) {
		if err == nil {
			a, err = z.array(key)
		}
		return a
	}
	formatArray, shapeArray, values := get("format"), get("shape"), get("data")
	if err != nil {
		return nil, err
	}
	format, err := formatArray.Read()
	if err != nil {
		return nil, err
	}
	shape, err := shapeArray.indices()
	if err != nil || len(shape) != 2 || len(format.Text) != 1 {
		return nil, errBadSparse
	}
	switch format.Text[0] {
	case "csc":
		slices.Reverse(shape)
		transposed = !transposed
	case "csr":
	default:
		return nil, fmt.Errorf("it holds a sparse matrix in SciPy's %.10q format; save m.tocsr()", format.Text[0])
	}
	c := CompressedRows{Rows: shape[0], Cols: shape[1], Starts: get("indptr"), Indices: get("indices"), Values: values}
	if err != nil {
		return nil, err
	}
	return c.Sheet(transposed)
}

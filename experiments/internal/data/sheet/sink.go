package sheet

import (
	"fmt"
	"math"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/rounding"
)

// Dropped is the place of a row or column that is not kept.
const Dropped = -1

// Sink puts a file's numbers in their places in a matrix of zeros.
// A reader that wraps another may rearrange Rows and Cols before passing the sink on.
type Sink struct {
	Rows, Cols []int           // the place of each of the file's rows and columns
	Unit       float64         // what a stored value is divided by
	Missing    int             // how many NaNs were stored
	Spans      []rounding.Span // if not nil, they follow the range of each of the matrix's columns before rounding

	matrix     *dense.Matrix
	collect    func(row, col int, x float64) // takes its place if it is nil
	transposed bool
	largest    float64
	err        error
}

// NewSink returns a Sink that fills m.
func NewSink(m *dense.Matrix, rows, cols []int) *Sink {
	s := NewCollector(m.Precision(), nil, rows, cols)
	s.matrix = m
	return s
}

// NewCollector returns a Sink that hands each number to add, with its place. One place may get several, which are to be summed.
func NewCollector(p dense.Precision, add func(row, col int, x float64), rows, cols []int) *Sink {
	s := &Sink{Rows: rows, Cols: cols, Unit: 1, collect: add, largest: math.MaxFloat64}
	if p == dense.Float32 {
		s.largest = math.MaxFloat32
	}
	return s
}

// Transpose makes the sink take a file's columns where it took its rows.
func (s *Sink) Transpose() {
	s.Rows, s.Cols, s.transposed = s.Cols, s.Rows, !s.transposed
}

// Set stores the file's element (i, j).
func (s *Sink) Set(i, j int, x float64) {
	if row, col, kept := s.place(i, j); kept {
		if !(math.Abs(x) <= s.largest) {
			s.notFinite(i, j, x)
		}
		if s.Spans != nil {
			s.Spans[col].Include(x)
		}
		if s.matrix == nil {
			s.collect(row, col, x/s.Unit)
		} else {
			s.matrix.Set(row, col, x/s.Unit)
		}
	}
}

// Add adds to the file's element (i, j), as sparse formats do with an entry that is listed twice.
func (s *Sink) Add(i, j int, x float64) {
	if row, col, kept := s.place(i, j); kept && s.matrix != nil {
		x += s.matrix.At(row, col)
	}
	s.Set(i, j, x)
}

func (s *Sink) place(i, j int) (row, col int, kept bool) {
	row, col = s.Rows[i], s.Cols[j]
	if s.transposed {
		row, col = col, row
	}
	return row, col, row != Dropped && col != Dropped
}

func (s *Sink) notFinite(i, j int, x float64) {
	switch {
	case math.IsNaN(x):
		s.Missing++
	case s.err != nil:
	case math.IsInf(x, 0):
		s.err = fmt.Errorf("row %d, column %d (from 0) is infinite; write a number there, or NaN if it is missing", i, j)
	default:
		s.err = fmt.Errorf("row %d, column %d (from 0) holds %g, too large for float32; rescale it, or set precision: float64", i, j, x)
	}
}

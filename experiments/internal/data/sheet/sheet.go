// Package sheet is the contract between the readers of file formats and the loader.
//
// A reader first learns a file's size and names, without keeping its numbers. The loader then decides
// where each row and column goes, allocates one matrix, and has the reader pour the numbers into it.
// So stacking, joining and selecting cost no copy.
package sheet

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/npy"
)

// The largest sheet, whatever the memory.
const (
	MaxRows    = 1<<31 - 1
	MaxColumns = 1 << 24
)

// Sheet is a matrix in a file that has been measured but not yet read.
type Sheet struct {
	Rows, Cols int
	Shape      []int    // of a row, if it is an image
	Names      []string // of the columns; may be nil
	RowNames   bool     // column 0 names the rows
	Indices    []int    // further columns that a data frame's index was saved in
	Unique     []int    // columns of text whose first cells all differ, and so may name the rows
	Numbered   []int    // columns of whole numbers of which that is true
	Blank      []int    // rows of bare separators: either samples with nothing observed, or spacing
	EmptyLines []int    // in a table of one column, the number of rows above each empty line

	Style  Style // of a table
	Scaled bool  // the numbers are pixels, which the reader brings to the range from 0 to 1

	Sparse bool       // the file lists only the cells that are not 0
	Plain  *npy.Dtype // if the file ends with the sheet's rows, one after another and little-endian, their type

	IDs     []string // the name of each row, in formats that keep them apart from the columns
	Labels  []string // the class of each row, in formats that carry one
	Classes []string // the order of those classes, if the format has one

	Sequences []string // the sequence of each row, in formats that hold several

	Notes    []string // what the reader assumed, for the log
	Warnings []string

	// Scan sends the numbers to a sink. It may leave out zeros.
	Scan func(*Sink) error
	// Text returns a column's cells, with "" for a missing one. It is nil if the cells are only numbers.
	Text func(col int) ([]string, error)
}

// Style is how a table is written. A mark that its cells do not settle is "".
type Style struct {
	Separator string `json:"separator"`
	Decimal   string `json:"decimal"`
}

// CheckSize refuses a sheet that is empty, past the limits, or too large even to index.
func CheckSize(rows, cols int) error {
	switch {
	case rows <= 0 || cols <= 0:
		return fmt.Errorf("it holds an empty %d×%d matrix", rows, cols)
	case rows > MaxRows || cols > MaxColumns:
		return fmt.Errorf("it claims a %d×%d matrix; the limits are %d rows and %d columns", rows, cols, MaxRows, MaxColumns)
	}
	const perIndex = 32 // bytes that the loader spends on placing a row or column
	return memory.Need(memory.Bytes(perIndex, rows+cols), fmt.Sprintf("a %d×%d matrix", rows, cols))
}

// NewMatrix allocates a matrix if it fits in memory.
func NewMatrix(p dense.Precision, rows, cols int) (*dense.Matrix, error) {
	return dense.Allocate(p, rows, cols, "its matrix")
}

// Matrix reads the listed columns of every row, in float64.
func (s *Sheet) Matrix(cols []int) (*dense.Matrix, error) {
	m, err := NewMatrix(dense.Float64, s.Rows, len(cols))
	if err != nil {
		return nil, err
	}
	return m, s.Pour(NewSink(m, indices.UpTo(s.Rows), Places(cols, s.Cols)))
}

// Pour scans s into sink, and reports a value that the sink could not hold.
func (s *Sheet) Pour(sink *Sink) error {
	if err := s.Scan(sink); err != nil {
		return err
	}
	return sink.err
}

// Column returns a column as text, with "" for a missing cell.
func (s *Sheet) Column(col int) ([]string, error) {
	if s.Text != nil {
		return s.Text(col)
	}
	m, err := s.Matrix([]int{col})
	if err != nil {
		return nil, err
	}
	cells := make([]string, s.Rows)
	for i, x := range m.F64 {
		if !math.IsNaN(x) {
			cells[i] = strconv.FormatFloat(x+0, 'f', -1, 64) // adding 0 turns -0 into 0
		}
	}
	return cells, nil
}

// Oriented returns s or, if transposed, the sheet whose rows are its columns, and checks its size.
func (s *Sheet) Oriented(transposed bool) (*Sheet, error) {
	if !transposed {
		return s, CheckSize(s.Rows, s.Cols)
	}
	return &Sheet{Rows: s.Cols, Cols: s.Rows, Sparse: s.Sparse, Notes: s.Notes, Warnings: s.Warnings, Scan: func(sink *Sink) error {
		sink.Transpose()
		return s.Scan(sink)
	}}, CheckSize(s.Cols, s.Rows)
}

// Stack returns the sheet whose sequences are sheets of one width.
func Stack(sheets []*Sheet) (*Sheet, error) {
	stack := &Sheet{Cols: sheets[0].Cols, Shape: sheets[0].Shape}
	for _, s := range sheets {
		if s.Cols != stack.Cols {
			return nil, fmt.Errorf("one has %d columns, and another %d", stack.Cols, s.Cols)
		}
		stack.Rows += s.Rows
	}
	if err := CheckSize(stack.Rows, stack.Cols); err != nil {
		return nil, err
	}
	for i, s := range sheets {
		stack.Sequences = append(stack.Sequences, slices.Repeat([]string{strconv.Itoa(i)}, s.Rows)...)
	}
	stack.Scan = func(sink *Sink) error {
		places := sink.Rows
		for _, s := range sheets {
			own := *sink // A sheet may rearrange it.
			own.Rows, places = places[:s.Rows], places[s.Rows:]
			if err := s.Scan(&own); err != nil {
				return err
			}
			sink.Missing, sink.err = own.Missing, own.err
		}
		return nil
	}
	return stack, nil
}

// OfText returns a sheet of one column of strings, which can be labels or ids but not a view.
func OfText(cells []string) *Sheet {
	return &Sheet{
		Rows: len(cells), Cols: 1,
		Text: func(int) ([]string, error) { return cells, nil },
		Scan: func(*Sink) error { return fmt.Errorf("it holds text, such as %.40q, and not numbers", cells[0]) },
	}
}

// Places inverts a selection from n things: it gives each its position in picked, or Dropped.
func Places(picked []int, n int) []int {
	places := memory.Make[int](n)
	for i := range places {
		places[i] = Dropped
	}
	for place, i := range picked {
		places[i] = place
	}
	return places
}

package data

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
)

// Features is a matrix with what is known of its rows. Columns, IDs and Labels may be nil.
type Features struct {
	Matrix  *dense.Matrix
	Columns []string
	IDs     []string
	Labels  []int
	Classes []string
}

// WriteCSV writes the columns id, label and the matrix's own, by default f0, f1 and so on, with
// as many digits as read back to the same bits.
func WriteCSV(w io.Writer, f Features) error {
	const cellBytes = 64 // a string, and its text in this row and the one before
	if err := memory.Need(memory.Bytes(cellBytes, f.Matrix.Cols), "a line of CSV"); err != nil {
		return err
	}
	out := csv.NewWriter(w)
	record := make([]string, 0, f.Matrix.Cols+2)
	if f.IDs != nil {
		record = append(record, "id")
	}
	if f.Labels != nil {
		record = append(record, "label")
	}
	for j := range f.Matrix.Cols {
		name := "f" + strconv.Itoa(j)
		if f.Columns != nil {
			name = store.Cell(f.Columns[j])
		}
		record = append(record, name)
	}
	if err := out.Write(record); err != nil {
		return err
	}
	bits := 8 * f.Matrix.Precision().Size()
	for i := range f.Matrix.Rows {
		record = record[:0]
		if f.IDs != nil {
			record = append(record, store.Cell(f.IDs[i]))
		}
		if f.Labels != nil {
			record = append(record, store.Cell(splits.ClassOf(f.Labels[i], f.Classes)))
		}
		for j := range f.Matrix.Cols {
			record = append(record, strconv.FormatFloat(f.Matrix.At(i, j), 'g', -1, bits))
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

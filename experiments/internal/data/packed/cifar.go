package packed

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/npy"
)

// A CIFAR-10 record is a label byte, and then a red, a green and a blue plane.
const (
	cifarSide    = 32
	cifarRecord  = 1 + 3*cifarSide*cifarSide
	cifarClasses = 10
)

// CIFAR measures a CIFAR-10 binary batch, whose pixels are read as 0 to 1. Without the names of the
// classes, they are numbered.
func CIFAR(f *sheet.File, classes []string) (*sheet.Sheet, error) {
	for n := len(classes); n < cifarClasses; n++ {
		classes = append(classes, strconv.Itoa(n))
	}
	labels, err := cifarLabels(f, classes)
	if err != nil {
		return nil, err
	}
	a := Array{
		Header: npy.Header{Dtype: npy.Dtype{Kind: npy.Uint, Size: 1}, Shape: []int{len(labels), cifarRecord}},
		Open:   func() (io.Reader, error) { return f.Open() },
	}
	s := &sheet.Sheet{Rows: len(labels), Cols: cifarRecord - 1, Shape: []int{cifarSide, cifarSide, 3}, Labels: labels, Classes: classes, Scaled: true}
	s.Scan = func(sink *sheet.Sink) error {
		sink.Cols, sink.Unit = append([]int{sheet.Dropped}, fromPlanes(sink.Cols)...), brightest
		return a.scan(sink)
	}
	return s, sheet.CheckSize(s.Rows, s.Cols)
}

func cifarLabels(f *sheet.File, classes []string) ([]string, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	var labels []string
	for record := make([]byte, cifarRecord); ; {
		n, err := io.ReadFull(r, record)
		switch {
		case errors.Is(err, io.EOF):
			return labels, nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, fmt.Errorf("it ends %d bytes into record %d, and CIFAR-10's records have %d; it is cut short, or is not a CIFAR-10 batch", n, len(labels), cifarRecord)
		case err != nil:
			return nil, err
		case int(record[0]) >= len(classes):
			return nil, fmt.Errorf("record %d has the label %d, of %d classes; it is not a CIFAR-10 batch", len(labels), record[0], len(classes))
		}
		labels = append(labels, classes[record[0]])
		if err := memory.Need(32, "its list of labels"); err != nil {
			return nil, err
		}
	}
}

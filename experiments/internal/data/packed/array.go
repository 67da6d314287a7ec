// Package packed reads formats whose numbers lie packed in binary: .npy, .npz, IDX and CIFAR-10 batches.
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

// Array is packed elements that can be read many times.
type Array struct {
	npy.Header
	Open func() (io.Reader, error) // starts at the first element
	Last bool                      // nothing may follow the elements, and reading on checks a checksum
}

// headed returns the array of a stream of at most bound bytes that holds a header and then the elements.
func headed(readHeader func(io.Reader) (npy.Header, error), open func() (io.Reader, error), bound int64) (Array, error) {
	var header npy.Header
	a := Array{Last: true, Open: func() (io.Reader, error) {
		r, err := open()
		if err == nil {
			header, err = readHeader(r)
		}
		return r, err
	}}
	if _, err := a.Open(); err != nil {
		return a, err
	}
	if a.Header = header; a.Size() > bound {
		return a, fmt.Errorf("its header claims an array of %s, which takes %s, but it can hold at most %s; it is cut short, damaged, or compressed past the limit",
			a.Header, memory.Format(a.Size()), memory.Format(bound))
	}
	return a, nil
}

// Sheet lays the array out with a row for each index of its first axis or, if transposed, of its last.
func (a Array) Sheet(transposed bool) (*sheet.Sheet, error) {
	if a.Len() == 0 {
		return nil, fmt.Errorf("it holds an empty array of %s", a.Header)
	}
	if a.Dtype.IsText() {
		return a.textSheet()
	}
	samples, sample := a.Len(), []int(nil)
	if last := len(a.Shape) - 1; last > 0 && transposed {
		samples, sample = a.Shape[last], a.Shape[:last]
	} else if last > 0 {
		samples, sample = a.Shape[0], a.Shape[1:]
	}
	s := &sheet.Sheet{Rows: samples, Cols: a.Len() / samples}
	if err := sheet.CheckSize(s.Rows, s.Cols); err != nil {
		return nil, err
	}
	s.Scan = func(sink *sheet.Sink) error {
		if transposed && sample != nil {
			sink.Transpose()
		}
		return a.scan(sink)
	}
	if s.Cols == 1 && (a.Dtype.Kind == npy.Int || a.Dtype.Kind == npy.Uint) && a.Dtype.Size == 8 {
		s.Text = a.wholeNumbers
	}
	markImages(s, sample)
	return s, nil
}

// markImages gives s a shape if a sample is H×W, H×W×C or C×H×W, with one or three channels.
func markImages(s *sheet.Sheet, sample []int) {
	switch {
	case len(sample) == 2, len(sample) == 3 && sample[2] == 3:
		s.Shape = sample
	case len(sample) != 3:
	case sample[2] == 1:
		s.Shape = sample[:2]
	case sample[0] == 1:
		s.Shape = sample[1:]
	case sample[0] == 3:
		s.Shape = []int{sample[1], sample[2], 3}
		s.Notes = append(s.Notes, "channels first")
		planar := s.Scan
		s.Scan = func(sink *sheet.Sink) error {
			sink.Cols = fromPlanes(sink.Cols)
			return planar(sink)
		}
	}
}

// fromPlanes takes the places of RGB values that lie pixel by pixel, and returns them plane by plane.
func fromPlanes(places []int) []int {
	planar, pixels := make([]int, len(places)), len(places)/3
	for j, place := range places {
		planar[j%3*pixels+j/3] = place
	}
	return planar
}

// scan sends the elements to a sink whose rows and columns together cover them in row-major order.
func (a Array) scan(sink *sheet.Sink) error {
	cols := len(sink.Cols)
	if a.Fortran {
		cursor := npy.NewCursor(a.Shape)
		return a.Each(func(chunk []float64) error {
			for _, x := range chunk {
				offset := cursor.Next()
				sink.Set(offset/cols, offset%cols, x)
			}
			return nil
		})
	}
	i, j := 0, 0
	return a.Each(func(chunk []float64) error {
		for _, x := range chunk {
			sink.Set(i, j, x)
			if j++; j == cols {
				i, j = i+1, 0
			}
		}
		return nil
	})
}

// Each passes the numbers to visit in the order in which they are stored.
func (a Array) Each(visit func(chunk []float64) error) error {
	if a.Dtype.IsText() {
		return errors.New("it holds text where numbers belong")
	}
	r, err := a.Open()
	if err != nil {
		return err
	}
	decoder := npy.NewDecoder(r, a.Dtype)
	chunk := make([]float64, min(a.Len(), 1<<12))
	for left := a.Len(); left > 0; left -= len(chunk) {
		chunk = chunk[:min(left, len(chunk))]
		if err := npy.Numbers(decoder, chunk); err != nil {
			return err
		}
		if err := visit(chunk); err != nil {
			return err
		}
	}
	return a.finish(r)
}

func (a Array) finish(r io.Reader) error {
	if !a.Last {
		return nil
	}
	n, err := io.CopyN(io.Discard, r, 1)
	if n > 0 {
		return fmt.Errorf("more data follow its array of %s; save one array a file, or use .npz", a.Header)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Read returns the whole array.
func (a Array) Read() (*npy.Array, error) {
	r, err := a.Open()
	if err != nil {
		return nil, err
	}
	all, err := npy.ReadElements(r, a.Header)
	if err != nil {
		return nil, err
	}
	return all, a.finish(r)
}

func (a Array) textSheet() (*sheet.Sheet, error) {
	if !IsVector(a.Shape) {
		return nil, fmt.Errorf("it holds a table of %s; save numbers, or one vector of labels", a.Header)
	}
	all, err := a.Read()
	if err != nil {
		return nil, err
	}
	return sheet.OfText(all.Text), nil
}

// wholeNumbers keeps every digit of 64-bit ids, which float64 would round.
func (a Array) wholeNumbers(int) ([]string, error) {
	all, err := a.Read()
	if err != nil {
		return nil, err
	}
	cells := make([]string, len(all.I64))
	for i, n := range all.I64 {
		if cells[i] = strconv.FormatInt(n, 10); a.Dtype.Kind == npy.Uint {
			cells[i] = strconv.FormatUint(uint64(n), 10)
		}
	}
	return cells, nil
}

// IsVector reports whether at most one dimension differs from 1.
func IsVector(shape []int) bool {
	long := 0
	for _, n := range shape {
		if n != 1 {
			long++
		}
	}
	return long <= 1
}

package matfile

import (
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/packed"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/npy"
)

// v4Header starts each variable. The decimal digits of Type give the byte order, a zero, the type of
// number, and whether the matrix is full, text or sparse.
type v4Header struct{ Type, Rows, Cols, Complex, NameLength int32 }

const v4HeaderSize = 20

var v4Types = []npy.Dtype{
	{Kind: npy.Float, Size: 8}, {Kind: npy.Float, Size: 4}, {Kind: npy.Int, Size: 4},
	{Kind: npy.Int, Size: 2}, {Kind: npy.Uint, Size: 2}, {Kind: npy.Uint, Size: 1},
}

// IsV4 reports whether a file starts as a version 4 variable does.
func IsV4(head []byte) bool {
	_, ok := parseV4Header(head)
	return ok
}

func parseV4Header(head []byte) (h v4Header, ok bool) {
	for machine, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		_, err := binary.Decode(head, order, &h)
		if err == nil && h.Type >= 0 && int(h.Type/100) == 10*machine && int(h.Type/10%10) < len(v4Types) && h.Type%10 <= 2 &&
			h.Rows >= 0 && h.Cols >= 0 && h.Complex>>1 == 0 && h.NameLength > 1 && h.NameLength <= maxName {
			return h, true
		}
	}
	return h, false
}

func readV4(file *io.SectionReader) ([]*Value, error) {
	var variables []*Value
	for at := int64(0); at == 0 || at < file.Size(); {
		head := make([]byte, v4HeaderSize+maxName)
		n, _ := file.ReadAt(head, at) // a short read leaves no valid header
		h, ok := parseV4Header(head[:n])
		if !ok && at == 0 {
			return nil, errors.New("it is not a MAT file; if it is text, as from save -ascii, set format: table")
		}
		if !ok {
			return nil, errDamaged
		}
		name, _, _ := strings.Cut(string(head[v4HeaderSize:v4HeaderSize+h.NameLength]), "\x00")
		v := &Value{Name: name, Class: Numeric, Dims: []int{int(h.Rows), int(h.Cols)}}
		a := packed.Array{Header: npy.Header{Dtype: v4Types[h.Type/10%10], Shape: v.Dims, Fortran: true}}
		a.Dtype.BigEndian = h.Type >= 1000
		start, size := at+v4HeaderSize+int64(h.NameLength), memory.Bytes(int(a.Size()), 1+int(h.Complex))
		if size > file.Size()-start {
			return nil, npy.ErrShort
		}
		a.Open = func() (io.Reader, error) { return io.NewSectionReader(file, start, size), nil }
		err := memory.Need(perValue, "its list of arrays")
		switch {
		case err != nil:
		case h.Complex == 1, h.Type%10 == 2 && h.Cols == 4:
			v.Class = Complex
		case h.Type%10 == 1:
			v.Class = Char
			err = v.readText(io.NewSectionReader(file, start, size), a.Dtype, a.Len())
		case h.Type%10 == 2:
			err = v.readTriples(a)
		default:
			v.open = a.Sheet
		}
		if err != nil {
			return nil, err
		}
		variables, at = append(variables, v), start+size
	}
	return variables, nil
}

// readTriples reads a sparse matrix that is stored as rows of (i, j, value), the last of which gives its size.
func (v *Value) readTriples(a packed.Array) error {
	stored, err := a.Sheet(false)
	if err != nil || stored.Cols != 3 {
		return errDamaged
	}
	triples, err := stored.Matrix(indices.UpTo(3))
	if err != nil {
		return err
	}
	n := triples.Rows - 1
	rows, cols := int(triples.At(n, 0)), int(triples.At(n, 1))
	v.Class, v.Dims = Sparse, []int{rows, cols}
	v.open = func(transposed bool) (*sheet.Sheet, error) {
		s := &sheet.Sheet{Rows: rows, Cols: cols, Sparse: true, Scan: func(sink *sheet.Sink) error {
			for k := range n {
				i, j := int(triples.At(k, 0))-1, int(triples.At(k, 1))-1
				if i < 0 || i >= rows || j < 0 || j >= cols {
					return errDamaged
				}
				sink.Add(i, j, triples.At(k, 2))
			}
			return nil
		}}
		return s.Oriented(transposed)
	}
	return nil
}

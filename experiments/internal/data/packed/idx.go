package packed

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/npy"
)

const brightest = 255

var idxTypes = map[byte]npy.Dtype{
	0x08: {Kind: npy.Uint, Size: 1},
	0x09: {Kind: npy.Int, Size: 1},
	0x0b: {Kind: npy.Int, Size: 2, BigEndian: true},
	0x0c: {Kind: npy.Int, Size: 4, BigEndian: true},
	0x0d: {Kind: npy.Float, Size: 4, BigEndian: true},
	0x0e: {Kind: npy.Float, Size: 8, BigEndian: true},
}

// IsIDX reports whether a file starts as MNIST's do: two zeros, a type and a number of dimensions.
func IsIDX(head []byte) bool {
	return len(head) >= 4 && head[0] == 0 && head[1] == 0 && idxTypes[head[2]].Size > 0 && head[3] > 0
}

// IDX measures a file in MNIST's format. Images of bytes are read as 0 to 1.
func IDX(f *sheet.File) (*sheet.Sheet, error) {
	a, err := headed(readIDXHeader, func() (io.Reader, error) { return f.Open() }, f.Bound())
	if err != nil {
		return nil, err
	}
	s, err := a.Sheet(false)
	if err == nil && s.Shape != nil && a.Dtype == idxTypes[0x08] {
		s.Scaled = true
		bytes := s.Scan
		s.Scan = func(sink *sheet.Sink) error {
			sink.Unit = brightest
			return bytes(sink)
		}
	}
	return s, err
}

func readIDXHeader(r io.Reader) (npy.Header, error) {
	var magic [4]byte
	if _, err := io.ReadFull(r, magic[:]); err != nil || !IsIDX(magic[:]) {
		return npy.Header{}, errors.New("it is not an IDX file")
	}
	dims := make([]uint32, magic[3])
	if err := binary.Read(r, binary.BigEndian, dims); err != nil {
		return npy.Header{}, npy.ErrShort
	}
	h := npy.Header{Dtype: idxTypes[magic[2]]}
	for _, n := range dims {
		h.Shape = append(h.Shape, int(n))
	}
	return h, nil
}

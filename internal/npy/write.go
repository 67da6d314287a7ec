package npy

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

// Write writes a as a .npy file, without copying it whole.
func Write(w io.Writer, a *Array) error {
	h := a.header()
	if h.Len() != a.Len() || len(h.Shape) > maxDimensions {
		return fmt.Errorf("npy: %d elements do not make an array of %s", a.Len(), h)
	}
	if _, err := w.Write(h.encode()); err != nil {
		return err
	}
	switch {
	case a.F32 != nil:
		return writeNumbers(w, a.F32)
	case a.I64 != nil:
		return writeNumbers(w, a.I64)
	case a.U8 != nil:
		return writeNumbers(w, a.U8)
	case a.Text != nil:
		return writeText(w, a.Text, h.Dtype.Size)
	}
	return writeNumbers(w, a.F64)
}

func (a *Array) header() Header {
	t := Dtype{Kind: Float, Size: 8}
	switch {
	case a.F32 != nil:
		t.Size = 4
	case a.I64 != nil:
		t.Kind = Int
	case a.U8 != nil:
		t = Dtype{Kind: Uint, Size: 1}
	case a.Text != nil:
		t = Dtype{Kind: Unicode, Size: 4}
		for _, s := range a.Text {
			t.Size = max(t.Size, 4*utf8.RuneCountInString(s))
		}
	}
	return Header{Dtype: t, Shape: a.Shape}
}

func writeNumbers[T Number](w io.Writer, values []T) (err error) {
	var packed []byte
	for chunk := range slices.Chunk(values, chunkBytes/8) {
		if packed, err = binary.Append(packed[:0], le, chunk); err != nil {
			return err
		}
		if _, err = w.Write(packed); err != nil {
			return err
		}
	}
	return nil
}

func writeText(w io.Writer, values []string, size int) error {
	var packed []byte
	for chunk := range slices.Chunk(values, max(chunkBytes/size, 1)) {
		packed = packed[:0]
		for _, s := range chunk {
			end := len(packed) + size
			for _, char := range s {
				packed = le.AppendUint32(packed, uint32(char))
			}
			packed = append(packed, make([]byte, end-len(packed))...)
		}
		if _, err := w.Write(packed); err != nil {
			return err
		}
	}
	return nil
}

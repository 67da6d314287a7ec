package matfile

import (
	"io"
	"strings"
	"unicode/utf16"

	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/npy"
)

// readText reads n characters that are stored as numbers.
func (v *Value) readText(r io.Reader, t npy.Dtype, n int) error {
	if err := memory.Need(memory.Bytes(32, n), "its text"); err != nil {
		return err
	}
	codes := make([]int64, n)
	if err := npy.Numbers(npy.NewDecoder(r, t), codes); err != nil {
		return err
	}
	chars := make([]rune, n)
	for i, code := range codes {
		chars[i] = rune(code)
	}
	return v.setText(chars)
}

// setText arranges the characters of a char array, which are stored column by column.
func (v *Value) setText(chars []rune) error {
	if len(chars) != v.Len() {
		return errDamaged
	}
	if len(chars) == 0 {
		return nil
	}
	rows := v.Dims[0]
	for i := range rows {
		var row []rune
		for at := i; at < len(chars); at += rows {
			if last := len(row) - 1; last >= 0 && utf16.IsSurrogate(row[last]) {
				row[last] = utf16.DecodeRune(row[last], chars[at])
			} else {
				row = append(row, chars[at])
			}
		}
		v.Text = append(v.Text, strings.TrimRight(string(row), " \x00"))
	}
	return nil
}

// Package text turns the bytes of configs and tables into UTF-8, and breaks labels into lines.
package text

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// headSize is the number of bytes that tell UTF-16 and UTF-32 from other text.
const headSize = 64

const utf8Mark = "\ufeff"

// NewReader decodes r. A byte-order mark, or the zero bytes of UTF-16, settle the encoding. Otherwise
// it is the named one or, with no name, UTF-8 in which any other byte is taken as Windows-1252.
func NewReader(r *bufio.Reader, name string) (io.Reader, error) {
	head, _ := r.Peek(headSize) // An error shows again at the first read.
	enc := wideEncoding(head)
	switch {
	case bytes.HasPrefix(head, []byte(utf8Mark)):
		_, _ = r.Discard(len(utf8Mark))
	case enc == nil && name != "":
		var err error
		if enc, err = htmlindex.Get(name); err != nil {
			return nil, fmt.Errorf("the encoding %q is unknown; try utf-8, windows-1252, shift_jis, gbk or euc-kr", name)
		}
	}
	if enc != nil {
		return enc.NewDecoder().Reader(r), nil
	}
	return transform.NewReader(r, western{}), nil
}

// Decode is NewReader for bytes in memory, with no encoding named.
func Decode(content []byte) []byte {
	// Neither call can fail, since every byte decodes to something.
	r, _ := NewReader(bufio.NewReader(bytes.NewReader(content)), "")
	decoded, _ := io.ReadAll(r)
	return decoded
}

// IsWide reports whether a file starts as UTF-16 or UTF-32, and so is text in spite of its zero bytes.
func IsWide(head []byte) bool { return wideEncoding(head[:min(len(head), headSize)]) != nil }

func wideEncoding(head []byte) encoding.Encoding {
	var zeros [2]int // at even and at odd positions
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case bytes.HasPrefix(head, []byte("\xff\xfe")), zeros[0] == 0 && zeros[1] > len(head)/4:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(head, []byte("\xfe\xff")), zeros[1] == 0 && zeros[0] > len(head)/4:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// western passes UTF-8 on, and decodes each byte that is not UTF-8 as Windows-1252.
type western struct{ transform.NopResetter }

// Transform implements transform.Transformer.
func (western) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for {
		n, _, err := encoding.UTF8Validator.Transform(dst[written:], src[read:], atEOF)
		written, read = written+n, read+n
		if err != encoding.ErrInvalidUTF8 { //nolint:errorlint // Transformers return these errors unwrapped.
			return written, read, err
		}
		r := charmap.Windows1252.DecodeByte(src[read])
		if len(dst)-written < utf8.RuneLen(r) {
			return written, read, transform.ErrShortDst
		}
		written += utf8.EncodeRune(dst[written:], r)
		read++
	}
}

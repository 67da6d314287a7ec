package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// MaxLine is the length of the longest line, in bytes.
const MaxLine = 64 << 20

// Lines reads text whose lines end in LF, CRLF or CR, without allocating.
type Lines struct {
	Number int // of the current line, from 1

	scanner  *bufio.Scanner
	searched int // bytes of the next line that are known to hold no line end
}

// Lines starts reading f as text in the named encoding. With no name, a byte-order mark or the
// pattern of zero bytes tells UTF-16 and UTF-32, and any other bytes pass unchanged.
func (f *File) Lines(encodingName string) (*Lines, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	head, _ := r.Peek(64) // an error shows again at the first line
	enc := WideEncoding(head)
	if bytes.HasPrefix(head, []byte("\ufeff")) {
		_, _ = r.Discard(len("\ufeff"))
	} else if enc == nil && encodingName != "" {
		if enc, err = htmlindex.Get(encodingName); err != nil {
			return nil, fmt.Errorf("the encoding %q is unknown; try utf-8, windows-1252, shift_jis, gbk or euc-kr", encodingName)
		}
	}
	if enc != nil {
		return NewLines(enc.NewDecoder().Reader(r)), nil
	}
	return NewLines(r), nil
}

// WideEncoding returns the kind of UTF-16 or UTF-32 that a file starts with, or nil.
func WideEncoding(head []byte) encoding.Encoding {
	var zeros [2]int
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

// NewLines reads the lines of r.
func NewLines(r io.Reader) *Lines {
	l := &Lines{scanner: bufio.NewScanner(r)}
	l.scanner.Buffer(make([]byte, 1<<14), MaxLine)
	l.scanner.Split(l.split)
	return l
}

// Next moves to the next line. It returns false at the end and after an error.
func (l *Lines) Next() bool {
	l.Number++
	return l.scanner.Scan() && l.scanner.Err() == nil
}

// Bytes returns the current line, which is valid until Next.
func (l *Lines) Bytes() []byte { return l.scanner.Bytes() }

// Err returns the error that stopped Next.
func (l *Lines) Err() error {
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than the limit of %d MiB; save rows that wide as .npy", l.Number, MaxLine>>20)
	}
	return l.scanner.Err()
}

func (l *Lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := len(data)
	for _, mark := range []byte{'\n', '\r'} {
		if i := bytes.IndexByte(data[l.searched:end], mark); i >= 0 {
			end = l.searched + i
		}
	}
	undecided := end == len(data) || end == len(data)-1 && data[end] == '\r'
	if undecided && !atEOF || len(data) == 0 {
		l.searched = end
		return 0, nil, nil
	}
	l.searched = 0
	if bytes.HasPrefix(data[end:], []byte("\r\n")) {
		return end + 2, data[:end], nil
	}
	return min(end+1, len(data)), data[:end], nil
}

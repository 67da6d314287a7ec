package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/harmonium/harmonium/internal/text"
)

// MaxLine is the length of the longest line, in bytes.
const MaxLine = 64 << 20

// Lines reads text whose lines end in LF, CRLF or CR, without allocating.
type Lines struct {
	Number int // of the current line, from 1
	Stop   int // the first line that is not read; 0 for none

	scanner  *bufio.Scanner
	searched int // bytes of the next line that are known to hold no line end
}

// Lines starts reading f as text. The name of its encoding may be "".
func (f *File) Lines(encoding string) (*Lines, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	decoded, err := text.NewReader(r, encoding)
	if err != nil {
		return nil, err
	}
	return NewLines(decoded), nil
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
	return (l.Stop == 0 || l.Number < l.Stop) && l.scanner.Scan() && l.scanner.Err() == nil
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

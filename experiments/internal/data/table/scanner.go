package table

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
)

// Two separators that do not stand for themselves.
const (
	whitespace  = ' ' // any run of spaces and tabs
	noSeparator = '\n'
)

const (
	maxColumns    = 1 << 22
	maxEmptyLines = 1 << 20 // in a row
)

// scanner splits lines into cells. It stands in for encoding/csv, whose garbage of one string a row
// would let the heap grow to twice the data, and which cannot split on runs of mixed blanks.
type scanner struct {
	lines     *sheet.Lines
	separator byte

	line   int      // where the row starts
	cells  [][]byte // trimmed, and valid until next
	quoted bool     // the first cell was
	gap    int      // how many empty lines came just before, or ended the file
	err    error

	text []byte // the unquoted cells of a row that has quotes
	ends []int
}

// next moves to the next line that is not empty.
func (s *scanner) next() bool {
	for s.gap = 0; s.err == nil && s.lines.Next(); s.gap++ {
		line := s.lines.Bytes()
		if s.isEmpty(line) {
			if s.gap == maxEmptyLines {
				s.err = fmt.Errorf("line %d ends a run of over %d empty lines; remove them", s.lines.Number, maxEmptyLines)
			}
			continue
		}
		s.line, s.cells, s.quoted = s.lines.Number, s.cells[:0], false
		if bytes.IndexByte(line, '"') < 0 || bytes.HasPrefix(line, []byte("# ")) {
			s.splitPlain(line)
		} else {
			s.splitQuoted(line)
		}
		if len(s.cells) > maxColumns {
			s.err = fmt.Errorf("line %d has more than the limit of %d cells; save rows that wide as .npy", s.line, maxColumns)
		}
		return s.err == nil
	}
	if s.err == nil {
		s.err = s.lines.Err()
	}
	return false
}

// isEmpty also accepts the fence that a table keeps when it is copied out of Markdown.
func (s *scanner) isEmpty(line []byte) bool {
	rest := trim(line)
	return len(rest) == 0 && bytes.IndexByte(line, '\t') < 0 || len(rest) == 0 && s.separator != '\t' || bytes.HasPrefix(rest, []byte("```")) || isGEORemark(rest)
}

// isGEORemark recognises the lines that surround the table in a GEO series matrix.
func isGEORemark(line []byte) bool {
	return len(line) > 0 && line[0] == '!' && slices.ContainsFunc([]string{"!Series_", "!Sample_", "!series_matrix_"}, func(start string) bool {
		return bytes.HasPrefix(line, []byte(start))
	})
}

func (s *scanner) splitPlain(line []byte) {
	for more := true; more && len(s.cells) <= maxColumns; {
		var cell []byte
		cell, line, more = s.cut(s.skipBlanks(line))
		s.cells = append(s.cells, trim(cell))
	}
}

func (s *scanner) splitQuoted(line []byte) {
	s.text, s.ends = s.text[:0], s.ends[:0]
	for more := true; more && s.err == nil && len(s.ends) <= maxColumns; {
		line = s.skipBlanks(line)
		quoted := len(line) > 0 && line[0] == '"'
		if quoted {
			s.quoted = s.quoted || len(s.ends) == 0
			line = s.unquote(line[1:])
		}
		var cell []byte
		if cell, line, more = s.cut(line); !quoted {
			s.text = append(s.text, cell...)
		} else if len(trim(cell)) > 0 && s.err == nil {
			s.err = fmt.Errorf(`line %d has %.20q after a closing quote; write a quote inside a cell as "", or set separator`, s.lines.Number, cell)
		}
		s.ends = append(s.ends, len(s.text))
	}
	start := 0
	for _, end := range s.ends {
		s.cells = append(s.cells, trim(s.text[start:end]))
		start = end
	}
}

// unquote copies a quoted cell, which may go on over several lines, and returns what follows it.
func (s *scanner) unquote(line []byte) []byte {
	for {
		inside, rest, closed := bytes.Cut(line, []byte{'"'})
		s.text = append(s.text, inside...)
		switch {
		case closed && len(rest) > 0 && rest[0] == '"':
			s.text, line = append(s.text, '"'), rest[1:]
		case closed:
			return rest
		case len(s.text) < sheet.MaxLine && s.lines.Next():
			s.text, line = append(s.text, '\n'), s.lines.Bytes()
		default:
			if s.err = s.lines.Err(); s.err == nil {
				s.err = fmt.Errorf("line %d opens a quote that is never closed; close or remove it", s.line)
			}
			return nil
		}
	}
}

// cut splits line at its first separator.
func (s *scanner) cut(line []byte) (cell, rest []byte, more bool) {
	for i, b := range line {
		if b == s.separator || b == '\t' && s.separator == whitespace {
			rest = line[i+1:]
			return line[:i], rest, s.separator != whitespace || len(trim(rest)) > 0
		}
	}
	return line, nil, false
}

func (s *scanner) skipBlanks(line []byte) []byte {
	for len(line) > 0 && (line[0] == ' ' || line[0] == '\t' && s.separator != '\t') {
		line = line[1:]
	}
	return line
}

// trim drops blanks and control bytes, such as the NULs and the Ctrl-Z that old exporters leave.
func trim(cell []byte) []byte {
	for len(cell) > 0 && cell[0] <= ' ' {
		cell = cell[1:]
	}
	for len(cell) > 0 && cell[len(cell)-1] <= ' ' {
		cell = cell[:len(cell)-1]
	}
	return cell
}

// used returns the number of cells up to the last that is not empty.
func used[Cell string | []byte](cells []Cell) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}

// isComment reports whether a row of a table with width cells is a remark. A lone # does not
// settle it, as #N/A and #12 can be first cells.
func isComment[Cell string | []byte](cells []Cell, width int) bool {
	first := cells[0]
	if len(first) == 0 || first[0] != '#' {
		return false
	}
	return len(cells) != width || len(first) == 1 || first[1] == ' '
}

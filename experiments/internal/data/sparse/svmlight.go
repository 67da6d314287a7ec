// Package sparse reads the text formats that list a matrix's entries: SVMlight and Matrix Market.
package sparse

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/memory"
)

var svmlightLine = regexp.MustCompile(`(?m)^[-+.,\deE]*[ \t]+(qid:\d+[ \t]+)?\d+:[-+.\deE]+([ \t]+(\d+:[^:\s]*([ \t]|\r?$)|#)|[ \t]*\r?$)`)

// IsSVMlight reports whether the start of a file has a line such as "1 3:0.5 7:1".
// One whose first line is a header of words is a table.
func IsSVMlight(head []byte) bool { return svmlightLine.Match(head) && !wordsFirst.Match(head) }

var (
	wordsFirst = regexp.MustCompile(`^\s*(#.*\s*)*\pL[^:\n]*\n`)
	pair       = regexp.MustCompile(`\d+:\S+`)
	clockTime  = regexp.MustCompile(`^\d\d?:[0-5]\d$`)
)

// MayBeTimes reports whether every pair at the start of a file could as well be a time, such as 12:33.
func MayBeTimes(head []byte) bool {
	if end := bytes.LastIndexByte(head, '\n'); end > 0 {
		head = head[:end] // The last line may be cut short.
	}
	return !slices.ContainsFunc(pair.FindAll(head, -1), func(field []byte) bool { return !clockTime.Match(field) })
}

// SVMlight is a file of lines "label index:value ...". It states neither its width nor whether
// indices start at 0 or 1, so files that belong together are measured first and then given a frame.
type SVMlight struct {
	*sheet.Sheet
	HasZero bool // the index 0 occurs
	Largest int  // index

	file  *sheet.File
	first int
}

// OpenSVMlight measures f. Its sheet has labels at once, and columns after Frame.
func OpenSVMlight(f *sheet.File) (*SVMlight, error) {
	s := &SVMlight{Sheet: &sheet.Sheet{Sparse: true}, file: f}
	s.Scan = s.scan
	err := s.each(func(label []byte) error {
		// A full list is copied to a longer one, which has to fit beside it.
		const perLabel = 32
		needed := int64(len(label))
		if len(s.Labels) == cap(s.Labels) {
			needed += memory.Bytes(perLabel, len(s.Labels))
		}
		if err := memory.Need(needed, "its list of labels"); err != nil {
			return err
		}
		s.Labels = append(s.Labels, string(label))
		return nil
	}, func(index int, _ float64) error {
		s.HasZero, s.Largest = s.HasZero || index == 0, max(s.Largest, index)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if s.Rows = len(s.Labels); s.Rows == 0 {
		return nil, errors.New("it is empty: there are no rows of data")
	}
	return s, nil
}

// Frame sets the index of the first column, and the number of columns.
func (s *SVMlight) Frame(first, width int) error {
	if first > 0 && s.HasZero {
		return errors.New("it has the index 0; set first_index: 0")
	}
	if s.Largest-first >= width {
		return fmt.Errorf("it has the index %d, past the %d columns that start at %d", s.Largest, width, first)
	}
	s.first, s.Cols = first, width
	s.Notes = append(s.Notes, fmt.Sprintf("indices from %d", first))
	return sheet.CheckSize(s.Rows, s.Cols)
}

func (s *SVMlight) scan(sink *sheet.Sink) error {
	i := -1
	lastRow := sheet.Places(nil, s.Cols) // in which each column had an entry
	return s.each(func([]byte) error {
		i++
		return nil
	}, func(index int, x float64) error {
		j := index - s.first
		if i >= s.Rows || j < 0 || j >= s.Cols {
			return sheet.ErrChanged
		}
		if lastRow[j] == i {
			return fmt.Errorf("the index %d comes twice; keep one", index)
		}
		lastRow[j] = i
		sink.Set(i, j, x)
		return nil
	})
}

// each calls row at the start of each sample, and entry for each of its pairs.
func (s *SVMlight) each(row func(label []byte) error, entry func(index int, x float64) error) error {
	lines, err := s.file.Lines("")
	if err != nil {
		return err
	}
	for lines.Next() {
		line, _, _ := bytes.Cut(lines.Bytes(), []byte("#"))
		if err := readSample(line, row, entry); err != nil {
			return fmt.Errorf("line %d: %w", lines.Number, err)
		}
	}
	return lines.Err()
}

func readSample(line []byte, row func(label []byte) error, entry func(index int, x float64) error) error {
	label, rest := cutField(line)
	if len(label) == 0 {
		return nil
	}
	if bytes.IndexByte(label, ':') >= 0 {
		label, rest = nil, line
	}
	if err := row(label); err != nil {
		return err
	}
	for field, rest := cutField(rest); len(field) > 0; field, rest = cutField(rest) {
		key, value, _ := bytes.Cut(field, []byte(":"))
		if string(key) == "qid" {
			continue
		}
		index, badIndex := strconv.Atoi(string(key))
		x, badValue := strconv.ParseFloat(string(value), 64)
		if badIndex != nil || badValue != nil || index < 0 {
			return fmt.Errorf("%.40q is not index:value; mend it or, if the file is a table, set format: table", field)
		}
		if index > sheet.MaxColumns {
			return fmt.Errorf("the index %d is past the limit of %d columns", index, sheet.MaxColumns)
		}
		if err := entry(index, x); err != nil {
			return err
		}
	}
	return nil
}

// cutField returns the first run of bytes that are not blank, and what follows it.
func cutField(line []byte) (field, rest []byte) {
	start := 0
	for start < len(line) && line[start] <= ' ' {
		start++
	}
	end := start
	for end < len(line) && line[end] > ' ' {
		end++
	}
	return line[start:end], line[end:]
}

// Package table reads delimited text as people save it, and refuses to guess where a file can be read in two ways.
//
// The top of the file tells the separator, the titles and the header. One pass then counts and checks
// the rows, and another reads the cells.
package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/memory"
)

// Options settle what would otherwise be told from the text.
type Options struct {
	Header    *bool
	Skip      *int
	Separator byte // a space stands for any run of blanks
	Decimal   byte
	Encoding  string
	Missing   []string // replaces NA, NaN and the like
	Transpose bool

	Named     bool // the caller asks for a column by name, so there must be a header
	OneColumn bool // the caller expects one column of text, in which spaces are not separators
}

type table struct {
	layout
	file      *sheet.File
	options   Options
	missing   markers
	separator byte
	width     int
	marks     []marks // of each column
	sheet     *sheet.Sheet
}

// Open measures the table in f.
func Open(f *sheet.File, o Options) (*sheet.Sheet, error) {
	missing := newMarkers(o.Missing)
	top, err := takeSample(f, o, missing)
	if err != nil {
		return nil, err
	}
	if len(top.rows) == 0 {
		return nil, cmp.Or(top.err, errors.New("it is empty: there are no rows of data"))
	}
	t := &table{file: f, options: o, missing: missing, separator: top.separator, width: top.width, marks: make([]marks, top.width)}
	if t.layout, err = (headerFinder{top, missing}).find(o); err != nil {
		return nil, err
	}
	t.sheet = &sheet.Sheet{Scan: t.scan, Text: t.text}
	if t.tentative {
		err = t.confirmHeader()
	}
	if err == nil {
		err = t.survey()
	}
	if err != nil {
		return nil, err
	}
	t.describe()
	if o.Transpose {
		return transpose(t.sheet, !top.numeric[0])
	}
	return t.sheet, nil
}

// each calls visit on every row of data, until it fails.
func (t *table) each(visit func(i int, s *scanner) error) error {
	lines, err := t.file.Lines(t.options.Encoding)
	if err != nil {
		return err
	}
	for lines.Number < t.start-1 && lines.Next() {
		continue // titles need not even be well quoted
	}
	s := &scanner{lines: lines, separator: t.separator}
	for i := 0; s.next(); {
		if s.line == t.headerLine || isComment(s.cells, t.width) {
			continue
		}
		if err := visit(i, s); err != nil {
			return err
		}
		i++
	}
	return s.err
}

// eachSurveyed is each over the rows that survey counted, less the blank ones.
func (t *table) eachSurveyed(visit func(i int, s *scanner) error) error {
	rows := 0
	err := t.each(func(i int, s *scanner) error {
		if rows++; i >= t.sheet.Rows || isBlank(s) {
			return nil
		}
		if len(s.cells) < t.sheet.Cols {
			return sheet.ErrChanged
		}
		return visit(i, s)
	})
	if err == nil && rows < t.sheet.Rows {
		return sheet.ErrChanged
	}
	return err
}

// isBlank reports a row of bare separators. A lone "" is how pandas writes a missing cell in one column.
func isBlank(s *scanner) bool { return used(s.cells) == 0 && (len(s.cells) > 1 || !s.quoted) }

var errRecurs = errors.New("the first row comes again")

// confirmHeader takes back a tentative header if a cell of it is also a value of its column.
func (t *table) confirmHeader() error {
	err := t.each(func(_ int, s *scanner) error {
		for j, name := range t.names[:min(len(t.names), len(s.cells))] {
			if name != "" && name == string(s.cells[j]) {
				return errRecurs
			}
		}
		return nil
	})
	if errors.Is(err, errRecurs) {
		t.layout = layout{firstLine: t.headerLine, start: t.headerLine, titles: t.titles}
		return nil
	}
	return err
}

// survey counts the rows and columns, checks that they make a rectangle, and gathers evidence on the decimal mark.
func (t *table) survey() error {
	const checkEvery = 1 << 24 // cells
	var shortest struct{ line, cells int }
	var totals struct{ first, line int } // of the rows that start with "total"
	out := t.sheet
	out.Cols = used(t.names)
	err := t.each(func(i int, s *scanner) error {
		if out.Rows++; out.Rows%(checkEvery/t.width) == 0 {
			if err := memory.Need(memory.Bytes(out.Rows, t.width+32), fmt.Sprintf("a table of over %d rows", out.Rows)); err != nil {
				return err
			}
		}
		n := used(s.cells)
		switch {
		case isBlank(s):
			out.Blank = append(out.Blank, i)
			return nil
		case n > t.width:
			return t.ragged(s.line, n, t.width)
		case shortest.line == 0 || len(s.cells) < shortest.cells:
			shortest.line, shortest.cells = s.line, len(s.cells)
		}
		if t.width > 1 && isTotal(s.cells[0]) && totals.line == 0 {
			totals.first, totals.line = i, s.line
		}
		out.Cols = max(out.Cols, n, 1)
		if t.options.Decimal == 0 {
			for j, cell := range s.cells[:n] {
				t.marks[j].observe(cell, s.line)
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case out.Rows == len(out.Blank):
		return fmt.Errorf("it has a header on line %d but no rows of data; if that line is data, set header: false", t.headerLine)
	case out.Cols > t.width:
		return t.ragged(t.headerLine, out.Cols, t.width)
	case shortest.cells < out.Cols:
		return t.ragged(shortest.line, shortest.cells, out.Cols)
	case t.names != nil && len(t.names) < out.Cols:
		return t.ragged(t.headerLine, len(t.names), out.Cols)
	case totals.line > 0 && totals.first == out.Rows-1 && out.Rows > 1:
		out.Rows--
		out.Warnings = append(out.Warnings, fmt.Sprintf("line %d is a row of totals, and was left out", totals.line))
	}
	return sheet.CheckSize(out.Rows, out.Cols)
}

func isTotal(cell []byte) bool {
	cell = bytes.TrimSuffix(cell, []byte(":"))
	return slices.ContainsFunc([]string{"total", "totals", "grand total"}, func(word string) bool {
		return len(cell) == len(word) && strings.EqualFold(string(cell), word)
	})
}

func (t *table) ragged(line, has, want int) error {
	remedy := "mend the line, or set separator"
	if line <= t.firstLine {
		remedy = fmt.Sprintf("if it is a title, set skip: %d; otherwise %s", line, remedy)
	}
	return fmt.Errorf("line %d has %d cells where the table has %d (%s); %s", line, has, want, separatorName(t.separator), remedy)
}

func separatorName(separator byte) string {
	switch separator {
	case '\t':
		return "separated by tabs"
	case whitespace:
		return "separated by spaces"
	case noSeparator:
		return "with no separator"
	}
	return fmt.Sprintf("separated by %q", separator)
}

// describe gives the sheet its names, and notes what was assumed.
func (t *table) describe() {
	out := t.sheet
	if t.titles > 0 {
		out.Notes = append(out.Notes, fmt.Sprintf("titles above line %d", t.start))
	}
	if t.names == nil {
		out.Notes = append(out.Notes, "no header")
		if t.width > out.Cols {
			out.Notes = append(out.Notes, "empty cells at the ends of the rows left out")
		}
		return
	}
	out.Notes = append(out.Notes, fmt.Sprintf("header on line %d", t.headerLine))
	for _, name := range t.names[:out.Cols] {
		out.Names = append(out.Names, toText([]byte(name)))
	}
	if out.RowNames = out.Cols > 1 && (out.Names[0] == "" || out.Names[0] == "Unnamed: 0"); out.RowNames {
		out.Notes = append(out.Notes, "row names in column 0")
	}
}

func (t *table) decimalMark(kept []int) (byte, error) {
	if t.options.Decimal != 0 {
		return t.options.Decimal, nil
	}
	var all marks
	for _, j := range kept {
		all.point.merge(t.marks[j].point)
		all.comma.merge(t.marks[j].comma)
	}
	return all.decide(t.separator)
}

func (t *table) scan(sink *sheet.Sink) error {
	var kept []int
	for j, place := range sink.Cols {
		if place != sheet.Dropped {
			kept = append(kept, j)
		}
	}
	decimal, err := t.decimalMark(kept)
	if err != nil {
		return err
	}
	for _, i := range t.sheet.Blank {
		for _, j := range kept {
			sink.Set(i, j, math.NaN())
		}
	}
	return t.eachSurveyed(func(i int, s *scanner) error {
		if sink.Rows[i] == sheet.Dropped {
			return nil
		}
		for _, j := range kept {
			x, ok := t.missing.value(s.cells[j], decimal)
			if !ok || math.IsInf(x, 0) {
				return t.notNumber(i, j, s, ok)
			}
			sink.Set(i, j, x)
		}
		return nil
	})
}

func (t *table) notNumber(i, j int, s *scanner, infinite bool) error {
	place := fmt.Sprintf("line %d, column %d", s.line, j)
	if t.sheet.Names != nil {
		place += fmt.Sprintf(" (%.40s)", t.sheet.Names[j])
	}
	cell := toText(s.cells[j])
	anyNumber := slices.ContainsFunc(s.cells, func(cell []byte) bool { return t.missing.kindOf(string(cell)) == number })
	switch {
	case infinite:
		return fmt.Errorf("%s: %.40q is infinite; write a number, or list it under missing", place, cell)
	case t.missing.kindOf(cell) == number:
		return fmt.Errorf("%s: %.40q has the other decimal mark; mend it, or change decimal", place, cell)
	case i == 0 && !anyNumber:
		return fmt.Errorf("%s: %.40q is not a number; if the line holds names or units, set skip: %d and header: false", place, cell, s.line)
	case i == 0:
		return fmt.Errorf("%s: %.40q is not a number; mend it or, if the column holds text, name it as id or leave it out with columns", place, cell)
	}
	return fmt.Errorf("%s: %.40q is not a number; mend it, or list it under missing", place, cell)
}

func (t *table) text(col int) ([]string, error) {
	const perCell = 48
	if err := memory.Need(memory.Bytes(perCell, t.sheet.Rows), fmt.Sprintf("a column of %d cells", t.sheet.Rows)); err != nil {
		return nil, err
	}
	cells := make([]string, t.sheet.Rows)
	return cells, t.eachSurveyed(func(i int, s *scanner) error {
		if !t.missing.match(s.cells[col]) {
			cells[i] = toText(s.cells[col])
		}
		return memory.Need(int64(len(cells[i])), "its text")
	})
}

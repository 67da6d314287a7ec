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
	"regexp"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/memory"
)

// Options settle what would otherwise be told from the text.
type Options struct {
	Header     *bool
	HeaderRows int // 0 if not stated
	Skip       *int
	Footer     int  // lines at the end to pass over, not counting empty ones
	Separator  byte // a space stands for any run of blanks
	Decimal    byte
	Encoding   string
	Missing    []string // replaces NA, NaN and the like
	Transpose  bool
	// Annotations returns the columns of a table, before it is transposed, that are not samples. It is nil if they are not stated.
	Annotations func(*sheet.Sheet) ([]int, error)

	// What is known from another file of the same view. Its decimal mark serves where the cells leave that open.
	UsualStyle   sheet.Style
	UsualMissing []string // beside NA, NaN and the like, if Missing is not given

	Named     bool // the caller asks for a column by name, so there must be a header
	OneColumn bool // the caller expects one column of text, in which spaces are not separators

	stop int // the first line of the footer, or 0
}

type table struct {
	layout
	file      *sheet.File
	options   Options
	missing   markers
	separator byte
	width     int
	marks     []marks // of each column
	numeric   []bool  // whether each column holds mostly numbers
	sheet     *sheet.Sheet
}

// Open measures the table in f.
func Open(f *sheet.File, o Options) (*sheet.Sheet, error) {
	if err := o.findFooter(f); err != nil {
		return nil, err
	}
	missing := newMarkers(o.Missing, o.UsualMissing)
	top, err := takeSample(f, o, missing)
	if err != nil {
		return nil, err
	}
	if len(top.rows) == 0 {
		return nil, cmp.Or(top.err, errors.New("it is empty: there are no rows of data"))
	}
	t := &table{file: f, options: o, missing: missing, separator: top.separator, width: top.width, marks: make([]marks, top.width), numeric: top.numeric}
	if t.layout, err = (headerFinder{top, missing}).find(o); err != nil {
		return nil, err
	}
	t.sheet = &sheet.Sheet{Scan: t.scan, Text: t.text}
	if t.tentative {
		err = t.confirmHeader()
	}
	if err == nil {
		err = t.checkTop(top)
	}
	if err == nil {
		err = t.survey()
	}
	if err != nil {
		return nil, err
	}
	t.describe(top)
	if o.Transpose {
		return t.transpose(top)
	}
	return t.sheet, nil
}

// each calls visit on every row of data, until it fails.
func (t *table) each(visit func(i int, s *scanner) error) error {
	lines, err := t.options.lines(t.file)
	if err != nil {
		return err
	}
	for lines.Number < t.start-1 && lines.Next() {
		continue // titles need not even be well quoted
	}
	s := &scanner{lines: lines, separator: t.separator}
	for i := 0; s.next(); {
		if s.line >= t.headerLine && s.line < t.firstLine && t.names != nil || isComment(s.cells, t.width) {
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
	var subtotal struct {
		row, line int
		name      string
	}
	var closing, short tail
	out := t.sheet
	out.Cols = used(t.names)
	var last *scanner
	err := t.each(func(i int, s *scanner) error {
		last = s
		t.noteEmptyLines(s)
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
		closing.observe(s, t.isClosingRow(s))
		short.observe(s, len(s.cells) < out.Cols)
		if t.width > 1 && isTotal(s.cells[0]) && totals.line == 0 {
			totals.first, totals.line = i, s.line
		}
		if t.width > 1 && !t.options.Transpose && subtotal.line == 0 && endsInTotal(s.cells[0]) {
			subtotal.row, subtotal.line, subtotal.name = i, s.line, string(s.cells[0])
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
	case shortest.cells < out.Cols && short.rows > 0 && short.line <= shortest.line:
		return fmt.Errorf("%w; if the table ends above line %d, set footer: %d", t.ragged(shortest.line, shortest.cells, out.Cols), short.line, t.footerFrom(short.line))
	case shortest.cells < out.Cols:
		return t.ragged(shortest.line, shortest.cells, out.Cols)
	case t.names != nil && len(t.names) < out.Cols:
		return t.ragged(t.headerLine, len(t.names), out.Cols)
	case totals.line > 0 && totals.first == out.Rows-1 && out.Rows > 1:
		out.Rows--
		closing.rows--
		t.warnf("line %d is a row of totals, and was left out", totals.line)
	}
	t.noteEmptyLines(last)
	if subtotal.line > 0 && subtotal.row < out.Rows-max(closing.rows, 0) {
		t.warnf("line %d (%.40s) is read as a row of data; if it sums up others, remove it", subtotal.line, subtotal.name)
	}
	if closing.rows > 0 && closing.rows < out.Rows {
		t.warnf("line %d (%.40s) is read as a row of data; if the table ends above it, set footer: %d", closing.line, closing.name, t.footerFrom(closing.line))
	}
	return sheet.CheckSize(out.Rows, out.Cols)
}

// noteEmptyLines records those that s has just passed, which in a single column may be missing cells.
func (t *table) noteEmptyLines(s *scanner) {
	if t.width == 1 && len(t.sheet.EmptyLines) < maxEmptyLines {
		t.sheet.EmptyLines = append(t.sheet.EmptyLines, slices.Repeat([]int{t.sheet.Rows}, s.gap)...)
	}
}

func isTotal(cell []byte) bool {
	cell = bytes.TrimSuffix(cell, []byte(":"))
	return slices.ContainsFunc([]string{"total", "totals", "grand total"}, func(word string) bool {
		return len(cell) == len(word) && strings.EqualFold(string(cell), word)
	})
}

// endsInTotal also recognises what a spreadsheet calls the sums of groups: Subtotal, North Total.
func endsInTotal(cell []byte) bool {
	const word = "total"
	return len(cell) >= len(word) && bytes.EqualFold(cell[len(cell)-len(word):], []byte(word))
}

func (t *table) ragged(line, has, want int) error {
	remedy := "mend the line, or set separator"
	if line <= t.firstLine {
		remedy = fmt.Sprintf("if it is a title, set skip: %d; otherwise %s, or footer if notes end the file", line, remedy)
	}
	if line == t.firstLine && t.names == nil && has == want-1 {
		remedy = "if it is a header with no cell above the row names, set header: true; " + remedy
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
func (t *table) describe(top *sample) {
	out := t.sheet
	out.Style = t.style()
	rows := top.below(t.firstLine)
	for j := range out.Cols {
		if top.textual[j] && allDiffer(column(rows, j)) {
			out.Unique = append(out.Unique, j)
		} else if top.numeric[j] && areIDs(column(rows, j)) {
			out.Numbered = append(out.Numbered, j)
		}
	}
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
	if out.RowNames = out.Cols > 1 && (t.unnamed > 0 || savedIndex.MatchString(out.Names[0])); out.RowNames {
		out.Notes = append(out.Notes, "row names in column 0")
	}
	for j := 1; j < out.Cols; j++ {
		if j < t.unnamed && t.unnamed < out.Cols || savedIndex.MatchString(out.Names[j]) {
			out.Indices = append(out.Indices, j)
		}
	}
}

// savedIndex matches the names that pandas gives an index which it has read back as a column.
var savedIndex = regexp.MustCompile(`^Unnamed: 0(\.\d+)*$`)

func allDiffer(cells []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(cells)))) == len(cells)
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

// ErrNotData marks the error for a first row that has no number at all.
var ErrNotData = errors.New("is not a number; if the line holds names or units")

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
	case i == 0 && !anyNumber && t.names != nil:
		return fmt.Errorf("%s: %.40q %w, set header_rows: %d", place, cell, ErrNotData, max(t.options.HeaderRows, 1)+1)
	case i == 0 && !anyNumber:
		return fmt.Errorf("%s: %.40q %w, set skip: %d and header: false", place, cell, ErrNotData, s.line)
	case t.sheet.Names != nil && cell == t.sheet.Names[j]:
		return fmt.Errorf("%s: %.40q is the column's name again; remove the repeated header", place, cell)
	case t.numeric[j]:
	case i == 0 && t.options.Transpose:
		return fmt.Errorf("%s: %.40q is not a number; mend it or, if the column is not a sample, list it under annotations", place, cell)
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

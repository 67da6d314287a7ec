package workbook

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// A cellReader decides what text a cell stands for.
type cellReader struct {
	book    *excelize.File
	sheet   string
	decimal byte // the mark that the table is read with; 0 for the point

	date1904     bool // dates count from 1904, as they did on the Macintosh
	hasFormulas  bool
	uncalculated bool            // a library wrote the file, and left its formulas for Excel to work out
	meanings     map[int]meaning // by style
}

func newCellReader(book *excelize.File, sheet string, decimal byte) (*cellReader, error) {
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	calculation, err := book.GetCalcProps()
	if err != nil {
		return nil, err
	}
	c := &cellReader{book: book, sheet: sheet, decimal: decimal, meanings: map[int]meaning{}}
	c.date1904 = properties.Date1904 != nil && *properties.Date1904
	c.uncalculated = calculation.FullCalcOnLoad != nil && *calculation.FullCalcOnLoad
	// excelize searches a row to tell whether a cell has a formula, which is too slow to ask of every zero in vain.
	for _, part := range book.Pkg.Range {
		xml, _ := part.([]byte)
		c.hasFormulas = c.hasFormulas || bytes.Contains(xml, []byte("</f>")) || bytes.Contains(xml, []byte(":f>"))
	}
	return c, nil
}

// text returns the cell in row i and column j, from 0. A number keeps every digit and loses any unit
// that its format adds, so 0.256 shown as 26% is 0.256. A formula gives the value that was saved with it.
func (c *cellReader) text(i, j int, stored, shown string) (string, error) {
	cell := columnName(j) + strconv.Itoa(i+1)
	if c.lacksValue(cell, stored) {
		return "", fmt.Errorf("the formula in %s has never been worked out; open the workbook in a spreadsheet program, and save it again", cell)
	}
	x, numeric := parseNumber(stored)
	switch {
	case !numeric:
		return stored, nil
	case stored == shown:
		return c.withMark(cell, stored), nil
	case shown == "TRUE" || shown == "FALSE":
		return shown, nil
	}
	switch c.meaningOf(cell) {
	case date:
		if when, err := excelize.ExcelDateToTime(x, c.date1904); err == nil {
			return strings.TrimSuffix(when.Round(time.Second).Format(time.DateTime), " 00:00:00"), nil
		}
	case clock:
		return shown, nil
	case code:
		if y, _ := parseNumber(shown); y == x {
			return shown, nil
		}
	}
	return c.withMark(cell, strconv.FormatFloat(x, 'f', -1, 64)), nil
}

func parseNumber(text string) (float64, bool) {
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil
}

// lacksValue recognises a formula that a library wrote with no result, or with 0 in its place.
// A formula whose result is empty text has the type that excelize calls CellTypeFormula.
func (c *cellReader) lacksValue(cell, stored string) bool {
	if !c.hasFormulas || stored != "" && (stored != "0" || !c.uncalculated) {
		return false
	}
	if formula, _ := c.book.GetCellFormula(c.sheet, cell); formula == "" {
		return false
	}
	kind, _ := c.book.GetCellType(c.sheet, cell)
	return c.uncalculated || kind != excelize.CellTypeFormula
}

// withMark writes a number with a decimal comma if that is how the numbers that were typed as text are to be read.
func (c *cellReader) withMark(cell, number string) string {
	if c.decimal != ',' {
		return number
	}
	if kind, _ := c.book.GetCellType(c.sheet, cell); kind != excelize.CellTypeUnset && kind != excelize.CellTypeNumber {
		return number
	}
	return strings.Replace(number, ".", ",", 1)
}

// A meaning is what a number format makes of a number.
type meaning int

const (
	quantity meaning = iota
	date
	clock // a time of day, or a duration
	code  // a whole number with leading zeros, such as an id
)

var (
	// literals matches what a format shows as it stands: quoted and escaped text, colours, currencies and the word General.
	literals     = regexp.MustCompile(`(?i)"[^"]*"|[\\_*].|\[[^hms\]][^\]]*\]|\[magenta\]|general`)
	leadingZeros = regexp.MustCompile(`^00+$`)
)

func (c *cellReader) meaningOf(cell string) meaning {
	id, _ := c.book.GetCellStyle(c.sheet, cell) // A cell with no sound style has the first.
	m, known := c.meanings[id]
	if !known {
		if style, err := c.book.GetStyle(id); err == nil {
			m = meaningOfFormat(style)
		}
		c.meanings[id] = m
	}
	return m
}

func meaningOfFormat(style *excelize.Style) meaning {
	if style.CustomNumFmt == nil {
		// These are the numbers of the built-in formats in ECMA-376, part 1, section 18.8.30.
		switch id := style.NumFmt; {
		case id >= 18 && id <= 21, id >= 45 && id <= 47, id == 32, id == 33:
			return clock
		case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58:
			return date
		}
		return quantity
	}
	switch format := strings.ToLower(literals.ReplaceAllString(*style.CustomNumFmt, "")); {
	case strings.ContainsAny(format, "yd"):
		return date
	case strings.ContainsAny(format, "hms"):
		return clock
	case leadingZeros.MatchString(format):
		return code
	}
	return quantity
}

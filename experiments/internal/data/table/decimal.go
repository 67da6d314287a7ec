package table

import (
	"bytes"
	"fmt"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/indices"
)

// A sighting is the first cell of some kind.
type sighting struct {
	line int
	cell string
}

func (s sighting) seen() bool { return s.line > 0 }

// evidence is what a column says about one mark, the point or the comma.
type evidence struct {
	decimal  sighting // the mark can only be the decimal one: 0.5, 1,234.5
	doubtful sighting // it could as well group thousands: 1.234
	groups   bool     // it surely groups thousands: 1.234,5 or 1.234.567
}

// marks holds the evidence on the point and on the comma.
type marks struct{ point, comma evidence }

func (m *marks) observe(cell []byte, line int) {
	hasPoint, hasComma := bytes.IndexByte(cell, '.') >= 0, bytes.IndexByte(cell, ',') >= 0
	if (!hasPoint || m.point.decimal.seen()) && (!hasComma || m.comma.decimal.seen()) {
		return
	}
	_, asPoint := parseNumber(cell, '.')
	_, asComma := parseNumber(cell, ',')
	var e *sighting
	switch {
	case asPoint && asComma && hasPoint:
		e = &m.point.doubtful
	case asPoint && asComma:
		e = &m.comma.doubtful
	case asPoint:
		e, m.comma.groups = &m.point.decimal, m.comma.groups || hasComma
	case asComma:
		e, m.point.groups = &m.comma.decimal, m.point.groups || hasPoint
	}
	if e != nil && !e.seen() {
		*e = sighting{line, string(cell)}
	}
}

func (e *evidence) merge(other evidence) {
	if !e.decimal.seen() {
		e.decimal = other.decimal
	}
	if !e.doubtful.seen() {
		e.doubtful = other.doubtful
	}
	e.groups = e.groups || other.groups
}

// decide returns the decimal mark, or an error if the cells leave it open.
func (m marks) decide(separator byte) (byte, error) {
	point, comma := m.point, m.comma
	var doubt sighting
	switch {
	case point.decimal.seen() && comma.decimal.seen():
		return 0, fmt.Errorf("line %d has %q but line %d has %q; write every number with the same decimal mark",
			point.decimal.line, point.decimal.cell, comma.decimal.line, comma.decimal.cell)
	case comma.decimal.seen() && (point.groups || !point.doubtful.seen()):
		return ',', nil
	case comma.decimal.seen():
		doubt = point.doubtful
	case comma.doubtful.seen() && !comma.groups && !point.decimal.seen():
		doubt = comma.doubtful
	case separator == ';' && point.doubtful.seen() && !point.decimal.seen():
		doubt = point.doubtful // semicolons come from the countries that group with points
	default:
		return '.', nil
	}
	return 0, fmt.Errorf("line %d has %q, whose mark may be decimal or may group thousands; set decimal: point or decimal: comma", doubt.line, doubt.cell)
}

func (t *table) marksOf(columns []int) (all marks) {
	for _, j := range columns {
		all.point.merge(t.marks[j].point)
		all.comma.merge(t.marks[j].comma)
	}
	return all
}

// style returns the separator, and the decimal mark if it is stated or some cell proves it.
func (t *table) style() sheet.Style {
	style := sheet.Style{Separator: string(rune(t.separator))}
	switch all := t.marksOf(indices.UpTo(t.width)); {
	case t.options.Decimal != 0:
		style.Decimal = string(rune(t.options.Decimal))
	case all.point.decimal.seen() && !all.comma.decimal.seen():
		style.Decimal = "."
	case all.comma.decimal.seen() && !all.point.decimal.seen():
		style.Decimal = ","
	}
	return style
}

// decimalMark returns the mark with which the kept columns are read.
func (t *table) decimalMark(kept []int) (byte, error) {
	if t.options.Decimal != 0 {
		return t.options.Decimal, nil
	}
	all, usual := t.marksOf(kept), t.options.UsualStyle
	point, comma := all.point, all.comma
	if !point.decimal.seen() && !comma.decimal.seen() && usual.Decimal != "" && usual.Separator == t.sheet.Style.Separator {
		if usual.Decimal == "," && point.doubtful.seen() {
			t.warnf("the point of %q on line %d is taken to group thousands, since the view's first file has decimal commas; confirm or change it with decimal",
				point.doubtful.cell, point.doubtful.line)
		}
		return usual.Decimal[0], nil
	}
	// Where commas separate the cells, one inside a number is hardly a decimal mark.
	if point.decimal.seen() && comma.doubtful.seen() && !comma.groups && !comma.decimal.seen() && t.separator != ',' {
		t.warnf("the comma of %q on line %d is taken to group thousands, since line %d has %q; confirm it with decimal: point",
			comma.doubtful.cell, comma.doubtful.line, point.decimal.line, point.decimal.cell)
	}
	return all.decide(t.separator)
}

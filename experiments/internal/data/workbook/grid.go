package workbook

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/harmonium/harmonium/internal/memory"
)

// A grid is the cells of a sheet as text, from A1 on. A row may end early.
type grid struct {
	rows            [][]string
	first, end      int // the columns from the first that has a value to just past the last
	notes, warnings []string
}

func readGrid(book *excelize.File, name string, decimal byte) (*grid, error) {
	// This parses the whole sheet, and so also finds the broken XML at which the rows below would just end.
	merged, err := book.GetMergeCells(name, true)
	if err != nil {
		return nil, unsound(err)
	}
	cells, err := newCellReader(book, name, decimal)
	if err != nil {
		return nil, unsound(err)
	}
	g := &grid{first: excelize.MaxColumns}
	if err := g.readRows(cells); err != nil {
		return nil, err
	}
	if g.end == 0 {
		return nil, errors.New("it is empty; choose another with key")
	}
	if g.first > 0 {
		g.notes = append(g.notes, "from column "+columnName(g.first))
	}
	for j := g.first; j < g.end; j++ {
		if visible, err := book.GetColVisible(name, columnName(j)); err == nil && !visible {
			g.warnings = append(g.warnings, fmt.Sprintf("hidden columns, such as %s, are read like the others; leave them out with columns", columnName(j)))
			break
		}
	}
	g.warnOfMerged(merged)
	return g, nil
}

// readRows goes through the sheet twice at once: for the cells as they are stored, and as they are shown.
func (g *grid) readRows(cells *cellReader) error {
	storedRows, err := cells.book.Rows(cells.sheet)
	if err != nil {
		return unsound(err)
	}
	defer storedRows.Close()
	shownRows, err := cells.book.Rows(cells.sheet)
	if err != nil {
		return unsound(err)
	}
	defer shownRows.Close()
	warned := false
	for i := 0; storedRows.Next() && shownRows.Next(); i++ {
		hidden := storedRows.GetRowOpts().Hidden
		row, storedErr := storedRows.Columns(excelize.Options{RawCellValue: true})
		shown, shownErr := shownRows.Columns()
		if err := cmp.Or(storedErr, shownErr); err != nil {
			return unsound(err)
		}
		shown = append(shown, make([]string, max(len(row)-len(shown), 0))...)
		for j, stored := range row {
			if row[j], err = cells.text(i, j, stored, shown[j]); err != nil {
				return err
			}
			if row[j] != "" {
				g.first, g.end = min(g.first, j), max(g.end, j+1)
			}
		}
		if hidden && len(row) > 0 && !warned {
			warned = true
			g.warnings = append(g.warnings, fmt.Sprintf("rows that are hidden or filtered out, such as row %d, are read like the others", i+1))
		}
		g.rows = append(g.rows, row)
	}
	// Rows below the last value may be listed only because they have a format.
	for len(g.rows) > 0 && !slices.ContainsFunc(g.rows[len(g.rows)-1], func(cell string) bool { return cell != "" }) {
		g.rows = g.rows[:len(g.rows)-1]
	}
	return unsound(storedRows.Error())
}

// warnOfMerged warns of a value that seems to stand in several rows, or a number in several columns.
// Text that is merged across one row is a title or a heading.
func (g *grid) warnOfMerged(merged []excelize.MergeCell) {
	for _, m := range merged {
		column, top, err := excelize.CellNameToCoordinates(m.GetStartAxis())
		_, bottom, _ := excelize.CellNameToCoordinates(m.GetEndAxis())
		if err != nil || top > len(g.rows) || column > len(g.rows[top-1]) {
			continue
		}
		value := g.rows[top-1][column-1]
		if _, numeric := parseNumber(value); numeric || value != "" && bottom > top {
			g.warnings = append(g.warnings, fmt.Sprintf("merged cells, such as %s:%s, give their value only to the first, and the rest are empty; if it is meant for all, unmerge and fill them",
				m.GetStartAxis(), m.GetEndAxis()))
			return
		}
	}
}

// csv writes every row with the same number of cells, as Excel does.
func (g *grid) csv() ([]byte, error) {
	const copies = 3 // while a buffer grows
	size := memory.Bytes(len(g.rows), g.end-g.first)
	for _, row := range g.rows {
		for _, cell := range row {
			size += int64(len(cell))
		}
	}
	if err := memory.Need(copies*size, fmt.Sprintf("a sheet of %d×%d cells", len(g.rows), g.end-g.first)); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	w := csv.NewWriter(&text)
	// In a single column, an empty cell would be an empty line, which a table passes over, and not a blank row.
	line := make([]string, max(g.end, g.first+2))
	for _, row := range g.rows {
		clear(line[copy(line, row):])
		if err := w.Write(line[g.first:]); err != nil {
			return nil, err
		}
	}
	w.Flush()
	return text.Bytes(), w.Error()
}

// columnName returns the letters of a column that is counted from 0.
func columnName(j int) string {
	name, _ := excelize.ColumnNumberToName(j + 1) // It came from a sheet, so it is in range.
	return name
}

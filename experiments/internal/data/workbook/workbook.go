// Package workbook reads a sheet of an Excel workbook (.xlsx or .xlsm).
//
// It writes the sheet as CSV in memory and hands that to package table, so titles, headers and missing
// cells are found as in any other table, and a line of the text is a row of the sheet.
package workbook

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/data/table"
	"github.com/harmonium/harmonium/internal/memory"
)

// Is reports whether a zip archive is a workbook.
func Is(f *sheet.File) bool {
	archive, _, err := openArchive(f)
	return err == nil && slices.ContainsFunc(archive.File, func(entry *zip.File) bool { return strings.HasPrefix(entry.Name, "xl/workbook.") })
}

func openArchive(f *sheet.File) (*zip.Reader, *io.SectionReader, error) {
	r, err := f.Random()
	if err != nil {
		return nil, nil, err
	}
	archive, err := zip.NewReader(r, r.Size())
	if err != nil {
		return nil, nil, sheet.Damaged(err)
	}
	return archive, io.NewSectionReader(r, 0, r.Size()), nil
}

// Open measures the table on the named sheet or, with no name, on the only visible sheet that has cells.
func Open(f *sheet.File, name string, o table.Options) (*sheet.Sheet, error) {
	book, err := load(f)
	if err != nil {
		return nil, err
	}
	defer book.Close()
	if name, err = choose(book, name); err != nil {
		return nil, err
	}
	g, err := readGrid(book, name, o.Decimal)
	if err != nil {
		return nil, fmt.Errorf("sheet %s: %w", name, err)
	}
	text, err := g.csv()
	if err != nil {
		return nil, err
	}
	o.Separator = ','
	s, err := table.Open(sheet.InMemory(text), o)
	if err != nil {
		return nil, fmt.Errorf("sheet %s: %w", name, err)
	}
	s.Notes = slices.Concat([]string{"sheet " + name}, g.notes, s.Notes)
	s.Warnings = slices.Concat(g.warnings, s.Warnings)
	return s, nil
}

// load opens a workbook that is whole and fits in memory.
func load(f *sheet.File) (*excelize.File, error) {
	const bytesPerXMLByte = 24 // that excelize takes to hold a sheet's cells
	archive, r, err := openArchive(f)
	if err != nil {
		return nil, err
	}
	// excelize passes over the archive's checksums, and would read a damaged sheet as a shorter one.
	var total, largest int64
	for _, entry := range archive.File {
		if entry.Name == "xl/workbook.bin" {
			return nil, errors.New("it is a binary Excel workbook (.xlsb); save it as .xlsx")
		}
		content, err := entry.Open()
		if err != nil {
			return nil, sheet.Damaged(err)
		}
		size, err := io.Copy(io.Discard, sheet.Guard(content, r.Size()))
		if err != nil {
			return nil, err
		}
		total, largest = total+size, max(largest, size)
	}
	if err := memory.Need(r.Size()+total+bytesPerXMLByte*largest, "the workbook, unlike a CSV file,"); err != nil {
		return nil, err
	}
	// Past these sizes excelize would unpack into temporary files, which an interrupted run would leave behind.
	book, err := excelize.OpenReader(r, excelize.Options{UnzipSizeLimit: total + 1, UnzipXMLSizeLimit: total + 1})
	return book, unsound(err)
}

// unsound explains an error of excelize. It returns nil if err is.
func unsound(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("it is not a sound workbook (%w); open it in a spreadsheet program, and save it again", err)
}

// choose returns the sheet of a name, in any letter case as in Excel, or else the only one that could be meant.
func choose(book *excelize.File, name string) (string, error) {
	var candidates, described []string
	for _, other := range book.GetSheetList() {
		if strings.EqualFold(other, name) {
			return other, nil
		}
		switch visible, _ := book.GetSheetVisible(other); { // A name that Excel would not allow counts as hidden.
		case !visible:
			described = append(described, other+" (hidden)")
		case isEmpty(book, other):
			described = append(described, other+" (empty)")
		default:
			candidates, described = append(candidates, other), append(described, other)
		}
	}
	switch {
	case name != "":
		return "", fmt.Errorf("it has no sheet %q; its sheets are %s", name, sheet.List(described))
	case len(candidates) != 1:
		return "", fmt.Errorf("its sheets are %s; choose one with key", sheet.List(described))
	}
	return candidates[0], nil
}

// isEmpty reports whether a sheet has no value in any cell, as one that holds only a chart has none.
func isEmpty(book *excelize.File, name string) bool {
	rows, err := book.Rows(name)
	if err != nil {
		return false
	}
	defer rows.Close()
	for rows.Next() {
		if cells, err := rows.Columns(); len(cells) > 0 || err != nil {
			return false
		}
	}
	return true
}

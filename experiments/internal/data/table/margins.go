package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file looks for rows at the top and bottom of a table that would parse as data, and may not be.
// It never changes how a table is read: strong signs stop the run with the option that settles the
// matter, and weak ones give a warning.

const (
	idWords      = `id|ids|identifier|index|name|sample|subject|patient|barcode|gene|entrez|symbol|probe|probeset|ref|otu|feature|label|class|target`
	measureWords = `description|chr|chromosome|start|end|pos|position|length|wavelength|wavenumber|mz|m/z|time|year|total|sum|mean`
)

var (
	// idHeading matches what people write above a column of names: sample, Entrez_Gene_Id, MouseID.
	idHeading = regexp.MustCompile(`^(?i:#? ?((` + idWords + `)[ _.-]?)+)$|` + idSuffix.String())
	idSuffix  = regexp.MustCompile(`(?i:[ _.-]id)$|[a-z]I[Dd]$`)
	// measureHeading matches what they write above numbers that describe features: Length, Wavelength (nm).
	measureHeading = regexp.MustCompile(`^(?i)((` + idWords + `|` + measureWords + `)[ _.-]?)+([(\[].*[)\]])?$`)
	// summaryName matches the names of rows that sum up a table. htseq-count's start with two underscores.
	summaryName = regexp.MustCompile(`^(?i:sum|mean|average|median|sd|std|stdev|se|sem|n|min|max|total|all):?$|^__[a-z_]+$`)

	letterRun = regexp.MustCompile(`\pL+`)
	digitRun  = regexp.MustCompile(`\d+`)
)

// IsIDHeading reports whether a column's name is one that people give to ids or labels.
func IsIDHeading(name string) bool { return idHeading.MatchString(name) }

// HasIDSuffix reports whether a column's name ends as patient_id and MouseID do.
func HasIDSuffix(name string) bool { return idSuffix.MatchString(name) }

// pattern reduces a name to its runs of letters and digits, so that S1 and T12 are alike and GeneID is not.
func pattern(name string) string {
	return digitRun.ReplaceAllString(letterRun.ReplaceAllString(name, "a"), "0")
}

// standsOut reports whether a name has no digit, where all of several others are numbered.
func standsOut(name string, others []string) bool {
	unnumbered := func(name string) bool { return !digitRun.MatchString(name) }
	return len(others) > 1 && unnumbered(name) && !slices.ContainsFunc(others, unnumbered)
}

// column returns the cells that some rows have in column j.
func column(rows []row, j int) (cells []string) {
	for _, r := range rows {
		if j < len(r.cells) {
			cells = append(cells, r.cells[j])
		}
	}
	return cells
}

// below returns the sample's rows from a line on.
func (s *sample) below(line int) []row {
	if at := slices.IndexFunc(s.rows, func(r row) bool { return r.line >= line }); at >= 0 {
		return s.rows[at:]
	}
	return nil
}

// checkTop examines the first rows of data.
func (t *table) checkTop(top *sample) error {
	rows := top.below(t.firstLine)
	switch {
	case len(rows) < 2 || t.options.HeaderRows > 0 || !slices.Contains(top.numeric, true):
		return nil
	case t.names != nil:
		return t.checkBelowHeader(top, rows)
	case t.namesIndex(rows[0], 1) && idHeading.MatchString(rows[0].cells[0]):
		return fmt.Errorf("line %d has the heading %.40q and no values; set skip: %[1]d to pass over it", rows[0].line, rows[0].cells[0])
	case t.options.Header != nil:
		return nil
	}
	// A header of numbers, such as genes' ids, shows only by its quotes or by what stands above the row names.
	first, lower := rows[0].cells[0], column(top.body(), 0)
	if first == "" && t.width > 1 && len(rows) > 2 && !slices.Contains(lower, "") && (top.textual[0] && allDiffer(lower) || isCount(lower)) {
		return mayBeHeader(rows[0])
	}
	if rows[0].quoted && top.numeric[0] && !strings.Contains(first, ",") && first != "" && !slices.ContainsFunc(rows[1:], func(r row) bool { return r.quoted }) {
		return mayBeHeader(rows[0])
	}
	for j, cell := range rows[0].cells[:min(len(rows[0].cells), t.width)] {
		if !top.textual[j] {
			continue
		}
		others := column(rows[1:], j)
		if idHeading.MatchString(cell) && !slices.Contains(others, cell) {
			return mayBeHeader(rows[0])
		}
		if standsOut(cell, others) {
			t.warnOfHeader(rows[0], cell)
			return nil
		}
	}
	if top.aloneIdentifies(rows) || first == "" && t.width > 1 && len(rows) >= fewestLines && areIDs(column(rows[1:], 0)) {
		t.warnOfHeader(rows[0], strings.Join(rows[0].cells, " "))
	}
	return nil
}

func (t *table) warnOfHeader(r row, sign string) {
	t.warnf("line %d, which has %.40q, is read as a row of data; say which it is with header: true or header: false", r.line, sign)
}

// aloneIdentifies reports whether the numbers of the first row could name the columns, as genes' ids or
// wavelengths do, and those of no other row could. Among rows of one kind, that seldom falls to the first.
func (s *sample) aloneIdentifies(rows []row) bool {
	const fewestColumns = 3
	couldName := func(r row) bool {
		var cells []string
		for j, cell := range r.cells[:min(len(r.cells), s.width)] {
			if s.numeric[j] && cell != "" {
				cells = append(cells, cell)
			}
		}
		return len(cells) >= fewestColumns && max(len(cells), len(rows)) >= fewestLines && identifies(cells)
	}
	return couldName(rows[0]) && !slices.ContainsFunc(rows[1:], couldName)
}

// isCount reports whether several cells go up in steps of 1.
func isCount(cells []string) bool {
	_, step, length := progression(cells)
	return step == 1 && length == len(cells)
}

// namesIndex reports whether a row has only words in its first few cells. That is how pandas writes
// the names of an index below a header of several rows.
func (t *table) namesIndex(r row, levels int) bool {
	n := used(r.cells)
	return n <= levels && n < t.width && t.missing.kindOf(r.cells[0]) == word
}

// checkBelowHeader looks for further rows of the header.
func (t *table) checkBelowHeader(top *sample, rows []row) error {
	const mostRows = 4
	grouped := repeatsNames(t.names)
	levels := max(1, slices.IndexFunc(t.names[min(1, len(t.names)):], func(name string) bool { return name != "" })+1)
	partOfHeader := func(k int) error {
		return fmt.Errorf("line %d (%.40s) may be part of the header or a row of data; set header_rows: %d if it is header, or header_rows: 1 if it is data",
			rows[k].line, strings.TrimSpace(strings.Join(rows[k].cells, " ")), k+2)
	}
	for k, r := range rows[:min(mostRows, len(rows)-1)] {
		if !t.namesIndex(r, levels) {
			continue
		}
		if idHeading.MatchString(r.cells[0]) || k > 0 && (grouped || rows[k-1].cells[0] == "" || t.isAllWords(rows[k-1])) {
			return partOfHeader(k)
		}
		if standsOut(r.cells[0], column(rows[k+1:], 0)) {
			t.warnf("%v", partOfHeader(k))
		}
	}
	first, others := rows[0].cells[0], column(rows[1:], 0)
	unnamed := first == "" && t.names[0] == "" && !slices.Contains(others, "")
	switch {
	case grouped && (unnamed || t.missing.kindOf(first) == word && (measureHeading.MatchString(first) || standsOut(first, others))):
		return partOfHeader(0)
	case unnamed, grouped && top.aloneIdentifies(rows):
		t.warnf("%v", partOfHeader(0))
	}
	return nil
}

func (t *table) isAllWords(r row) bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return t.missing.kindOf(cell) != word })
}

// repeatsNames reports whether neighbouring columns share a name, as in the top row of a header that has several.
func repeatsNames(names []string) bool {
	for j := 1; j < len(names); j++ {
		if names[j] != "" && names[j] == names[j-1] {
			return true
		}
	}
	return false
}

// A tail follows the rows at the end of a table that do not look like its data.
type tail struct {
	line, rows int    // where they start, and how many they are
	name       string // the first one's first cell
}

// observe extends the tail by a row that is odd, and ends it at one that is not.
func (e *tail) observe(s *scanner, odd bool) {
	switch {
	case !odd:
		e.rows = 0
	case e.rows == 0:
		*e = tail{line: s.line, rows: 1, name: string(s.cells[0])}
	default:
		e.rows++
	}
}

// isClosingRow recognises a summary, or a note that a spreadsheet has padded with separators.
func (t *table) isClosingRow(s *scanner) bool {
	first := s.cells[0]
	if t.width == 1 || len(first) == 0 || first[0] < 'A' {
		return false
	}
	return summaryName.Match(first) || used(s.cells) == 1 && slices.Contains(first, ' ')
}

// footerFrom returns the value of footer that leaves out a line and all below it.
func (t *table) footerFrom(line int) int {
	written, _ := writtenLines(t.file, t.options) // The same lines have just been read.
	return t.options.Footer + len(slices.DeleteFunc(written, func(n int) bool { return n < line }))
}

func (t *table) warnf(format string, args ...any) {
	t.sheet.Warnings = append(t.sheet.Warnings, fmt.Sprintf(format, args...))
}

package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A layout says where a table's data start, and what stands above them.
type layout struct {
	firstLine  int      // of the data
	start      int      // the line at which reading starts; blank rows above the data count, unless under titles
	titles     int      // rows passed over
	names      []string // nil without a header
	headerLine int
	unnamed    int // the leading columns that the header's first row leaves without a name
	// In a table of nothing but text, the first row is a header unless its cells come again below.
	// That takes the whole file to tell.
	tentative bool
}

// headerFinder reads a sample from the top.
type headerFinder struct {
	*sample
	missing markers
}

func (h headerFinder) find(o Options) (layout, error) {
	at := 0
	if o.Skip == nil {
		at = h.skipTitles(o.Header == nil || *o.Header)
	}
	first := h.rows[at]
	l := layout{firstLine: first.line, start: first.line, titles: at}
	if at == 0 {
		l.start = h.skipped + 1
	}
	if o.Header != nil && !*o.Header {
		return l, nil
	}
	tally := h.tally(first)
	if names := h.remarkedHeader(first.line); names != nil && o.HeaderRows < 2 && tally.words == 0 && tally.numbers > 0 {
		l.names, l.headerLine, l.unnamed = names, first.line-1, leadingGaps(names)
		return l, nil
	}
	switch {
	case o.Header != nil, o.HeaderRows > 0, tally.words > tally.numbers, h.isPandasHeader(at), tally.numbers == 0 && h.leavesOutRowNames(at):
	case o.Named && tally.numbers > 0 && tally.words == 0 && !h.hasWord(first):
		return l, nil // so that the error is about the name
	case o.Named:
	case !slices.Contains(h.numeric, true):
		l.tentative = true
	case tally.words > 0 || h.looksLikeColumnNumbers(at):
		return l, mayBeHeader(first)
	default:
		if at > 0 && h.mayBeOneDecimalColumn(at-1) {
			return l, fmt.Errorf("line %d has one cell and the lines below have two; set decimal: comma if they are one column of numbers, or skip: %d if it is a title",
				h.rows[at-1].line, h.rows[at-1].line)
		}
		return l, nil
	}
	l.names, l.headerLine, l.start, l.firstLine = first.cells, first.line, first.line, first.line+1
	if h.leavesOutRowNames(at) {
		l.names = append([]string{""}, l.names...)
	}
	l.unnamed = leadingGaps(l.names)
	if o.HeaderRows > 1 {
		lower := h.rows[at+1:]
		if len(lower) < o.HeaderRows {
			return l, fmt.Errorf("no data follow %d rows of header; lower header_rows", o.HeaderRows)
		}
		lower = lower[:o.HeaderRows-1]
		l.names, l.firstLine = combineNames(l.names, lower), lower[len(lower)-1].line+1
	}
	return l, nil
}

// leadingGaps counts the empty names that a header starts with.
func leadingGaps(names []string) (n int) {
	for n < len(names) && names[n] == "" {
		n++
	}
	return n
}

func mayBeHeader(r row) error {
	return fmt.Errorf("line %d (%.40s) may be a header or a row of data; set header: true or header: false, or mend the line",
		r.line, strings.Join(r.cells, " "))
}

// combineNames returns the names in a header of several rows. A column keeps its name in the top row if
// no other has it, as above a row of units. A shared name is joined with what stands below it, and a
// column without one takes the lowest.
func combineNames(top []string, lower []row) []string {
	uses := map[string]int{}
	for _, name := range top {
		uses[name]++
	}
	names := slices.Clone(top)
	for j, name := range top {
		parts := slices.DeleteFunc(column(lower, j), func(cell string) bool { return cell == "" })
		switch {
		case name == "" && len(parts) > 0:
			names[j] = parts[len(parts)-1]
		case name != "" && uses[name] > 1:
			names[j] = strings.Join(append([]string{name}, parts...), ".")
		}
	}
	return names
}

// A tally counts what a row has in the numeric columns.
type tally struct{ numbers, words, gaps int }

func (h headerFinder) tally(r row) (t tally) {
	shift := 0
	if len(r.cells) == h.width-1 && h.filled == h.width {
		shift = 1 // as R writes a header above row names
	}
	for j, numeric := range h.numeric {
		switch {
		case !numeric || j < shift:
		case j-shift >= len(r.cells) || r.cells[j-shift] == "":
			t.gaps += min(j, 1) // the column of row names has no name
		case h.missing.kindOf(r.cells[j-shift]) == number:
			t.numbers++
		case h.missing.kindOf(r.cells[j-shift]) == word:
			t.words++
		}
	}
	return t
}

func (h headerFinder) has(r row, k kind) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool { return h.missing.kindOf(cell) == k })
}

func (h headerFinder) hasWord(r row) bool { return h.has(r, word) }

// skipTitles returns the index of the header or, if there is none, of the first row of data.
func (h headerFinder) skipTitles(mayHaveHeader bool) int {
	if mayHaveHeader {
		if at := h.findNames(); at >= 0 {
			return at
		}
	}
	textOnly := !slices.Contains(h.numeric, true)
	at := 0
	for ; at < len(h.rows)-1; at++ {
		r := h.rows[at]
		short := len(r.cells) < h.filled && (!mayHaveHeader || !h.leavesOutRowNames(at))
		padded := used(r.cells) == 1 && h.filled > 1 && len(r.cells) >= h.filled && (h.numeric[0] || textOnly)
		if !short && !padded || !h.hasWord(r) || h.has(r, number) {
			break
		}
	}
	if textOnly && mayHaveHeader {
		return max(at, h.findNamesAboveText())
	}
	return at
}

// findNames returns the row that has a word above every numeric column, or -1 if data come first.
// Of two such rows, the upper is a title if it is shorter or set apart.
func (h headerFinder) findNames() int {
	found := -1
	for at, r := range h.rows {
		t := h.tally(r)
		full := len(r.cells) >= h.filled
		switch {
		case t.words > t.numbers && t.gaps == 0 && (full || h.leavesOutRowNames(at)):
			if found >= 0 && !r.afterGap && at == found+1 && len(r.cells) <= len(h.rows[found].cells) {
				return found
			}
			found = at
		case found >= 0 && t.numbers > 0, full && t.numbers > 0 && (t.gaps == 0 || h.missing.kindOf(r.cells[0]) != word):
			return found
		}
	}
	return found
}

// findNamesAboveText returns the row after a gap near the top, if neither it nor the rows above it
// come again as labels would.
func (h headerFinder) findNamesAboveText() int {
	const mostTitles = 6
	found := 0
	for at, r := range h.rows[:min(mostTitles, (len(h.rows)+1)/2)] {
		last := max(used(r.cells), 1) - 1
		if slices.ContainsFunc(h.rows[at+1:], func(below row) bool { return last < len(below.cells) && below.cells[last] == r.cells[last] }) {
			break
		}
		if r.afterGap {
			found = at
		}
	}
	return found
}

// leavesOutRowNames reports whether a row is one cell short because, as in R, it has none for the row names below it.
func (h headerFinder) leavesOutRowNames(at int) bool {
	if len(h.rows[at].cells) != h.width-1 || h.filled != h.width || at+1 == len(h.rows) || h.rows[at+1].afterGap {
		return false
	}
	seen := map[string]bool{}
	for i, r := range h.rows[at+1:] {
		name := r.cells[0]
		n, whole := parseDigits([]byte(name))
		numbered := whole && (h.width > 2 || int(n) == i+1)
		if seen[name] || !r.quoted && !numbered && h.missing.kindOf(name) != word {
			return false
		}
		seen[name] = true
	}
	return h.tally(h.rows[at+1]).words == 0
}

func (h headerFinder) mayBeOneDecimalColumn(at int) bool {
	return h.separator == ',' && h.width == 2 && len(h.rows[at].cells) == 1 && h.words == 0 &&
		!slices.ContainsFunc(h.body(), func(r row) bool { return strings.Contains(strings.Join(r.cells, ""), ".") })
}

// isPandasHeader recognises ",0,1,2": a frame with no names of its own.
func (h headerFinder) isPandasHeader(at int) bool {
	cells := h.rows[at].cells
	if len(cells) < 2 || cells[0] != "" || slices.ContainsFunc(h.rows[at+1:], func(r row) bool { return r.cells[0] == "" }) {
		return false
	}
	first, step, length := progression(cells[1:])
	return first == 0 && (step == 1 || length == 1) && length >= max(len(cells)-2, 1)
}

// looksLikeColumnNumbers reports whether a row of numbers is too regular to be trusted as data:
// 0, 1, 2, ..., or years, or wavelengths.
func (h headerFinder) looksLikeColumnNumbers(at int) bool {
	const (
		longRun    = 8
		enoughRows = 5
	)
	var cells []string
	for j, cell := range h.rows[at].cells {
		if j < h.width && h.numeric[j] {
			cells = append(cells, cell)
		}
	}
	first, step, length := progression(cells)
	if length == 0 || length < len(cells)-1 || at+1 == len(h.rows) { // a last column of labels may break the run
		return false
	}
	if _, nextStep, nextLength := progression(h.rows[at+1].cells); length > 1 && nextStep == step && nextLength >= length {
		return false // the data themselves count
	}
	if length >= longRun || length >= 3 && first == 0 && step == 1 {
		return true
	}
	whole := 0
	for _, r := range h.rows[at+1:] {
		if !strings.ContainsAny(r.cells[len(r.cells)-1], ".,") {
			whole++
		}
	}
	below := len(h.rows) - at - 1
	return length == len(cells) && (step == 1 || first == 0 && length == 1) && below >= enoughRows && whole == 0 &&
		!strings.ContainsAny(strings.Join(cells, ""), ".,")
}

// progression measures the evenly rising or falling run that cells start with.
func progression(cells []string) (first, step float64, length int) {
	for i, cell := range cells {
		x, ok := parseNumber([]byte(cell), '.')
		switch {
		case !ok || math.IsNaN(x):
			return first, step, i
		case i == 0:
			first = x
		case i == 1 && x != first:
			step = x - first
		case step == 0 || math.Abs(x-first-float64(i)*step) > 1e-6*math.Abs(step):
			return first, step, i
		}
	}
	return first, step, len(cells)
}

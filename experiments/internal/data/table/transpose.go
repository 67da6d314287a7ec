package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/indices"
)

// transpose turns a table that has a column for each sample. Its header becomes a column of row
// names, and its first column of annotations becomes the header.
func (t *table) transpose(top *sample) (*sheet.Sheet, error) {
	s := t.sheet
	annotations, err := t.annotations(top)
	if err != nil {
		return nil, err
	}
	samples := slices.DeleteFunc(indices.UpTo(s.Cols), func(j int) bool { return slices.Contains(annotations, j) })
	if len(samples) == 0 {
		return nil, errors.New("annotations leaves no column to be a sample")
	}
	headed := 0 // the columns of names in the result
	if s.Names != nil {
		headed = 1
	}
	features := slices.DeleteFunc(indices.UpTo(s.Rows), func(i int) bool {
		_, blank := slices.BinarySearch(s.Blank, i)
		return blank
	})
	out := &sheet.Sheet{Rows: len(samples), Cols: len(features) + headed, RowNames: headed == 1, Style: s.Style, Notes: s.Notes, Warnings: slices.Clone(s.Warnings)}
	if len(annotations) > 0 {
		names, err := s.Text(annotations[0])
		if err != nil {
			return nil, err
		}
		out.Names = make([]string, headed, out.Cols)
		for _, i := range features {
			out.Names = append(out.Names, names[i])
		}
	}
	out.Scan = func(sink *sheet.Sink) error {
		if headed == 1 && sink.Cols[0] != sheet.Dropped {
			return errors.New("once transposed, its column 0 is the header, which is not a feature; leave it out of columns")
		}
		sink.Transpose()
		rows := sheet.Places(nil, s.Rows)
		for k, i := range features {
			rows[i] = sink.Rows[headed+k]
		}
		cols := sheet.Places(nil, s.Cols)
		for k, j := range samples {
			cols[j] = sink.Cols[k]
		}
		sink.Rows, sink.Cols = rows, cols
		s.Warnings = nil
		err := s.Scan(sink)
		out.Warnings = append(out.Warnings, s.Warnings...)
		return err
	}
	numbers := *out
	out.Text = func(col int) ([]string, error) {
		if col < headed {
			names := make([]string, len(samples))
			for k, j := range samples {
				names[k] = s.Names[j]
			}
			return names, nil
		}
		return numbers.Column(col)
	}
	return out, sheet.CheckSize(out.Rows, out.Cols)
}

// annotations returns the columns that describe the features, and so are not samples. Row names and a
// first column of text always are. Any other has to be stated.
func (t *table) annotations(top *sample) (cols []int, err error) {
	s := t.sheet
	if (s.RowNames || !top.numeric[0]) && s.Cols > 1 {
		cols = append([]int{0}, s.Indices...)
	}
	if t.options.Annotations == nil {
		return cols, t.checkSamples(top, cols)
	}
	stated, err := t.options.Annotations(s)
	return append(cols, stated...), err
}

// checkSamples looks for columns that would become samples, and may be annotations.
func (t *table) checkSamples(top *sample, known []int) error {
	s, rows := t.sheet, top.below(t.firstLine)
	var doubted, described []string
	refuse := false
	leading := len(known) // the first column that nothing has spoken against
	firstNumbered, lastNumbered := numberedRun(s.Names, s.Cols)
	for j := range s.Cols {
		if slices.Contains(known, j) {
			continue
		}
		name := ""
		if s.Names != nil {
			name = s.Names[j]
		}
		signs := 0
		switch {
		case top.textual[j] || idHeading.MatchString(name):
			signs = 2
		case measureHeading.MatchString(name):
			signs = 1
		}
		if j == leading && j < s.Cols-1 && identifies(column(rows, j)) {
			if !identifies(column(rows, s.Cols-1)) && (signs > 0 || len(rows) >= fewestLines) {
				signs++
			}
			if s.Names != nil && hasOwnPattern(name, s.Names[j+1:]) {
				signs++
			}
		}
		if signs == 0 && j >= firstNumbered && j <= lastNumbered {
			continue
		}
		if j == leading {
			leading++
		}
		refuse = refuse || signs > 1
		doubted = append(doubted, strconv.Itoa(j))
		described = append(described, strings.TrimSpace(fmt.Sprintf("%d %.40s", j, name)))
	}
	if doubted == nil || len(doubted)+len(known) == s.Cols {
		return nil
	}
	doubt := fmt.Errorf("some columns may describe the features and not be samples (%s); set annotations: [%s] to leave them out, or annotations: none",
		sheet.List(described), strings.Join(doubted, ", "))
	if slices.Contains(top.textual[min(len(known), s.Cols):s.Cols], true) {
		return fmt.Errorf("some columns describe the features and are not samples (%s); set annotations: [%s] to leave them out", sheet.List(described), strings.Join(doubted, ", "))
	}
	if refuse {
		return doubt
	}
	t.warnf("%v", doubt)
	return nil
}

// numberedRun returns the ends of the run of names that have digits, as those of samples mostly do, if
// there is one run and it takes up half of the n columns. Otherwise it returns the ends of the table.
func numberedRun(names []string, n int) (first, last int) {
	first = slices.IndexFunc(names, digitRun.MatchString)
	for last = first; first >= 0 && last+1 < n && digitRun.MatchString(names[last+1]); {
		last++
	}
	if first < 0 || 2*(last-first+1) < n || first == last || slices.ContainsFunc(names[last+1:], digitRun.MatchString) {
		return 0, n - 1
	}
	return first, last
}

// areIDs reports whether cells are whole numbers that all differ.
func areIDs(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool {
		_, whole := parseDigits([]byte(cell))
		return !whole
	}) && allDiffer(cells)
}

// identifies reports whether numbers could tell rows apart: they are whole and all differ, as ids are,
// or they only rise or fall, as wavelengths do.
func identifies(cells []string) bool {
	values, whole := make([]float64, len(cells)), true
	for i, cell := range cells {
		x, ok := parseNumber([]byte(strings.Replace(cell, ",", ".", 1)), '.')
		if !ok {
			return false
		}
		values[i], whole = x, whole && x == math.Trunc(x)
	}
	ordered := slices.IsSorted(values)
	slices.Reverse(values)
	return len(cells) > 1 && allDiffer(cells) && (whole || ordered || slices.IsSorted(values))
}

// hasOwnPattern reports whether a name is made unlike every other.
func hasOwnPattern(name string, others []string) bool {
	own := pattern(name)
	return !slices.ContainsFunc(others, func(other string) bool { return pattern(other) == own })
}

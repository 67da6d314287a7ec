package data

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/fault"
)

var (
	slicePattern     = regexp.MustCompile(`^(-?\d+)?\s*:\s*(-?\d+)?(?:\s*:\s*(-?\d+)?)?$`)
	positionsPattern = regexp.MustCompile(`^[-\d:,\s]*$`)
)

// isName reports whether a choice of columns needs a header.
func isName(spec string) bool { return !positionsPattern.MatchString(spec) }

// selectColumns sets p.columns.
func (p *part) selectColumns(specs []string) (err error) {
	p.columns, err = p.choose(specs)
	return fault.At("columns", err)
}

// choose returns the columns that some specs name. Positions count every column of the file, but a
// column of ids, of sequences or of row names is chosen only if it is asked for by itself.
func (p *part) choose(specs []string) (columns []int, err error) {
	if specs == nil {
		specs = []string{":"}
	}
	for _, spec := range specs {
		terms := strings.Split(spec, ",")
		if len(terms) > 1 && len(named(spec, p.Names)) > 0 {
			terms = []string{spec}
		}
		for _, term := range terms {
			cols, err := p.columnsOf(strings.TrimSpace(term))
			if err != nil {
				return nil, err
			}
			columns = append(columns, cols...)
		}
	}
	if len(columns) == 0 {
		return nil, fmt.Errorf("%q leaves none of its %s", strings.Join(specs, ","), count(p.Cols, "column"))
	}
	if sorted := slices.Sorted(slices.Values(columns)); len(slices.Compact(sorted)) < len(columns) {
		return nil, fmt.Errorf("%q takes a column twice", strings.Join(specs, ","))
	}
	return columns, nil
}

func (p *part) columnsOf(term string) ([]int, error) {
	bounds := slicePattern.FindStringSubmatch(term)
	if bounds == nil {
		j, err := findColumn(term, p.Sheet)
		if err != nil && p.transposed {
			err = fmt.Errorf("%w (once transposed, the columns are the features; annotations leaves out columns of the file)", err)
		}
		return []int{j}, err
	}
	cols, err := pythonSlice(bounds[1], bounds[2], bounds[3], p.Cols)
	return slices.DeleteFunc(cols, func(j int) bool {
		return j == p.idColumn || p.holdsSequences(j) || j == 0 && p.RowNames || slices.Contains(p.Indices, j)
	}), err
}

// pythonSlice returns range(n)[start:stop:step], but refuses a bound past the ends, which is likelier
// a wrong file than a wish to be clipped.
func pythonSlice(startText, stopText, stepText string, n int) ([]int, error) {
	step, err := strconv.Atoi(cmp.Or(stepText, "1"))
	if err != nil || step == 0 {
		return nil, fmt.Errorf("a slice cannot have the step %s", stepText)
	}
	step = max(-n-1, min(step, n+1))
	ends := []int{0, n}
	if step < 0 {
		ends = []int{n - 1, -1}
	}
	for k, text := range []string{startText, stopText} {
		if text == "" {
			continue
		}
		bound, err := strconv.Atoi(text)
		if err != nil || bound > n || bound < -n {
			return nil, fmt.Errorf("it has %s, so a slice cannot reach %s", count(n, "column"), text)
		}
		if bound < 0 {
			bound += n
		}
		if ends[k] = bound; step < 0 {
			ends[k] = min(bound, n-1)
		}
	}
	var cols []int
	for j := ends[0]; (ends[1]-j)*step > 0; j += step {
		cols = append(cols, j)
	}
	return cols, nil
}

// findColumn returns the column at a position or, failing that, of a name.
func findColumn(term string, s *sheet.Sheet) (int, error) {
	j, err := strconv.Atoi(term)
	if err == nil && j >= -s.Cols && j < s.Cols {
		return (j + s.Cols) % s.Cols, nil
	}
	matches := named(term, s.Names)
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return 0, fmt.Errorf("columns %d and %d are both named %q; choose one by its position", matches[0], matches[1], term)
	case err == nil:
		return 0, fmt.Errorf("it has %s, counted from 0, and so no column %d", count(s.Cols, "column"), j)
	case s.Names == nil:
		return 0, fmt.Errorf("it has no header, and so no column %q; give a position, counted from 0", term)
	}
	if near := fault.Nearest(term, s.Names); near != "" {
		return 0, fmt.Errorf("it has no column %q; did you mean %q?", term, near)
	}
	return 0, fmt.Errorf("it has no column %q; its header has %s", term, sheet.List(s.Names))
}

// named returns the columns that have a name exactly or, if none does, in another letter case.
func named(name string, names []string) (cols []int) {
	name = norm.NFC.String(name)
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for j, other := range names {
			if name != "" && same(name, other) {
				cols = append(cols, j)
			}
		}
		if cols != nil {
			break
		}
	}
	return cols
}

// keptNames returns the names of the kept columns, or nil.
func (p *part) keptNames() []string {
	if p.Names == nil {
		return nil
	}
	return pick(p.Names, p.columns)
}

// pick returns the listed elements, or nil if values is.
func pick[T any](values []T, indices []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(indices))
	for k, i := range indices {
		picked[k] = values[i]
	}
	return picked
}

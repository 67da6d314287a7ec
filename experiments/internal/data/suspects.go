package data

import (
	"fmt"
	"math"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/data/table"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/indices"
)

// This file looks at the numbers that were read for rows and columns that may not be data: ids and
// totals. It goes by their values, since their names may be in any language. It only warns.

// warnOfSuspects examines the rows of m that p gave, whose places are listed.
func (in *input) warnOfSuspects(p *part, m *dense.Matrix, place []int) {
	rows := slices.DeleteFunc(slices.Clone(place), func(row int) bool { return row == sheet.Dropped })
	if in.shape != nil || len(rows) == 0 {
		return
	}
	featuresUnstated := in.sets(p) && in.src.Columns == nil && m.Cols > 1
	if featuresUnstated {
		p.warnOfIDs(m, rows)
	}
	if p.format != formatTable && p.format != formatExcel {
		return
	}
	byRow := func(i, k int) float64 { return m.At(rows[i], k) }
	if i, what := findSummary(len(rows), m.Cols, byRow); what != "" {
		end, remedy := "first", "remove it"
		if i > 0 {
			end, remedy = "last", fmt.Sprintf("set footer: %d", in.src.Footer+1)
		}
		if p.transposed {
			remedy = "list its column under annotations"
		}
		p.warnf("its %s sample is the %s of the others; if it is not one, %s", end, what, remedy)
	}
	byColumn := func(k, i int) float64 { return m.At(rows[i], k) }
	if k, what := findSummary(m.Cols, len(rows), byColumn); what != "" && featuresUnstated {
		p.warnf("%s is the %s of the others, and is read as a feature; if it is not one, leave it out with columns", p.describeColumn(p.columns[k]), what)
	}
}

// warnOfIDs warns of a first or last feature that only tells the rows apart.
func (p *part) warnOfIDs(m *dense.Matrix, rows []int) {
	const (
		enoughToCount  = 10 // rows
		enoughToDiffer = 20 // that whole measurements would hardly all differ
	)
	warn := func(k int, sign string) {
		if p.Names == nil || !table.IsIDHeading(p.Names[p.columns[k]]) { // Otherwise its name has drawn a warning.
			p.warnf("%s %s, and is read as a feature; if it is not one, set id or columns", p.describeColumn(p.columns[k]), sign)
		}
	}
	for _, k := range []int{0, m.Cols - 1} {
		if len(rows) >= enoughToCount && couldBeIDs(m, rows, k) && hasNoGaps(m, rows, k) {
			warn(k, "only counts the rows")
			return
		}
	}
	alike := func(k int) bool { return couldBeIDs(m, rows, k) }
	if len(rows) >= enoughToDiffer && alike(0) && !slices.ContainsFunc(indices.UpTo(m.Cols)[1:], alike) {
		warn(0, "has another whole number in each row, as ids do")
	}
}

// couldBeIDs reports whether column k has whole numbers that all differ, as far as its first rows show.
func couldBeIDs(m *dense.Matrix, rows []int, k int) bool {
	const examined = 1000
	seen := map[float64]bool{}
	for _, row := range rows[:min(len(rows), examined)] {
		x := m.At(row, k)
		if x != math.Trunc(x) || seen[x] {
			return false
		}
		seen[x] = true
	}
	return true
}

// hasNoGaps reports whether a column of different whole numbers has all of those in its range.
func hasNoGaps(m *dense.Matrix, rows []int, k int) bool {
	low, high := math.Inf(1), math.Inf(-1)
	for _, row := range rows {
		low, high = min(low, m.At(row, k)), max(high, m.At(row, k))
	}
	return high-low == float64(len(rows)-1)
}

// findSummary looks whether the first or last of n vectors is the sum or the mean of the others, and
// returns its index and that word. cell gives element k of vector i.
func findSummary(n, length int, cell func(i, k int) float64) (int, string) {
	for _, i := range []int{n - 1, 0} {
		for _, what := range []string{"sum", "mean"} {
			if summarises(i, what == "mean", n, length, cell) {
				return i, what
			}
		}
	}
	return 0, ""
}

func summarises(suspect int, mean bool, n, length int, cell func(i, k int) float64) bool {
	const (
		rounding    = 1e-6 // of a sum, as a share of its terms' size
		ofSpread    = 1e-3 // beside a large offset, rounding alone would allow any value
		enoughCells = 6    // that they do not add up by chance
	)
	telling := 0 // elements in which the other vectors differ
	for k := range length {
		var total, size, terms float64
		low, high := math.Inf(1), math.Inf(-1)
		for i := range n {
			if x := cell(i, k); i != suspect && !math.IsNaN(x) {
				total, size, terms = total+x, size+math.Abs(x), terms+1
				low, high = min(low, x), max(high, x)
			}
		}
		if terms == 0 {
			continue
		}
		if mean {
			total, size = total/terms, size/terms
		}
		tolerance := rounding * size
		if low < high {
			telling++
			tolerance = min(tolerance, ofSpread*(high-low))
		}
		if x := cell(suspect, k); math.IsNaN(x) || math.Abs(x-total) > tolerance {
			return false
		}
	}
	return telling > 1 && telling*(n-1) >= enoughCells
}

package report

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
)

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// count returns "1 unit", "2 units" and the like.
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// lastWord returns what follows the last dot of a key or a metric.
func lastWord(name string) string { return name[strings.LastIndex(name, ".")+1:] }

// noun is what the model calls the things that it learns.
func (r *Run) noun() string { return cmp.Or(r.Findings.Noun, "unit") }

// spell writes a cell of a table for reading. Whole numbers keep all their digits.
func spell(cell any) string {
	x, ok := cell.(float64)
	switch {
	case !ok:
		return fmt.Sprint(cell)
	case math.IsNaN(x):
		return "–"
	case x == math.Trunc(x) && math.Abs(x) < 1e15:
		return strconv.FormatInt(int64(x), 10)
	}
	return chart.Number(x, 4)
}

// number reads a cell of a table, and is NaN for one that is not there or is text.
func number(row []any, column int) float64 {
	if column < len(row) {
		switch x := row[column].(type) {
		case float64:
			return x
		case int:
			return float64(x)
		}
	}
	return math.NaN()
}

// spread returns at most n indices below total, evenly spaced from the first to the last.
func spread(total, n int) []int {
	indices := make([]int, min(total, n))
	for i := range indices {
		indices[i] = i * (total - 1) / max(len(indices)-1, 1)
	}
	return indices
}

// groupBy splits items by a key, keeping the order in which the keys first appear.
func groupBy[T any](items []T, key func(T) string) (keys []string, groups map[string][]T) {
	groups = map[string][]T{}
	for _, item := range items {
		k := key(item)
		if groups[k] == nil {
			keys = append(keys, k)
		}
		groups[k] = append(groups[k], item)
	}
	return keys, groups
}

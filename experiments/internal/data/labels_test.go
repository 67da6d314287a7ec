package data

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/models/dataset"
)

// listing writes a table with a header and a line for each number from first to last.
func listing(header string, first, last int, line func(i int) string) string {
	lines := []string{header}
	for i := first; i <= last; i++ {
		lines = append(lines, line(i))
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestRowsThatTheLabelsLack(t *testing.T) {
	view := listing("id,x", 1, 200, func(i int) string { return fmt.Sprintf("s%d,%d", i, i%7) })
	labels := func(first, last int) string {
		return listing("id,y", first, last, func(i int) string { return fmt.Sprintf("s%d,%d", i, i%2) })
	}
	r := one(at("x.csv", Source{ID: "id"}))
	r.Labels.Train = at("y.csv", Source{ID: "id"})

	set, log, err := load(t, files{"x.csv": view, "y.csv": labels(3, 14)}, r)
	if err != nil {
		t.Fatal(err)
	}
	same(t, set.Train.Labels[:5], []int{dataset.NoLabel, dataset.NoLabel, 1, 0, 1})
	same(t, strings.Contains(log, "y.csv has no label for 188 of the 200 train rows"), true)

	for want, file := range map[string]string{
		"a label for only 9 of the 200": labels(1, 9),
		"only 15 of the 215 ids":        labels(186, 400),
		`spelt almost as in an earlier`: labels(2, 200) + "S1,1\n",
	} {
		_, _, err := load(t, files{"x.csv": view, "y.csv": file}, r)
		wantError(t, err, "y.csv", want)
	}

	// The misspelt row is not among those that are kept.
	r.Labels.Train.Classes = []string{"0", "1"}
	outcome{warning: "spelt almost"}.check(t, files{"x.csv": view, "y.csv": labels(2, 200) + "S1,1\n"}, r)
}

func TestRowsWithoutALabelGiveTheirShare(t *testing.T) {
	class := func(i int) string { return []string{"a", "NA", "NA", "NA", "b"}[i%5] }
	r := one(File("x.csv"))
	r.Labels.Train = at("x.csv", Source{Columns: []string{"y"}})
	set := mustLoad(t, files{"x.csv": listing("x,y", 0, 99, func(i int) string { return fmt.Sprintf("%d,%s", i, class(i)) })}, r)
	if err := Split(set, SplitOptions{Test: 0.25}, rand.NewPCG(1, 1)); err != nil {
		t.Fatal(err)
	}
	counts := map[int]int{}
	for row, label := range set.Test.Labels {
		counts[label]++
		same(t, label, map[string]int{"a": 0, "b": 1, "NA": dataset.NoLabel}[class(int(set.Test.Views[0].Matrix.At(row, 0)))])
	}
	same(t, counts, map[int]int{0: 5, 1: 5, dataset.NoLabel: 15})
}

func TestALeakIsSeenThroughGaps(t *testing.T) {
	r := one(File("x.csv"))
	r.Labels.Train = File("y.csv")
	outcome{warning: `"copy" equals the label`}.check(t, files{
		"x.csv": listing("x,copy", 0, 39, func(i int) string { return fmt.Sprintf("%d,%d", i%7, i%3) }),
		"y.csv": listing("y", 0, 39, func(i int) string { return []string{"0", "1", "NA"}[i%3] }),
	}, r)
}

package tests

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/store"
)

func TestRowsWithoutALabel(t *testing.T) {
	d, r := newDesk(t), rand.New(rand.NewPCG(1, 1))
	var x, y strings.Builder
	for i := range 120 {
		side := 2*(i%2) - 1
		for range 6 {
			fmt.Fprintf(&x, "%.3f ", float64(side)+0.4*r.NormFloat64())
		}
		fmt.Fprintln(&x)
		if i%3 == 0 {
			fmt.Fprintln(&y, side)
		} else {
			fmt.Fprintln(&y, "NA")
		}
	}
	d.write("x.txt", x.String())
	d.write("y.txt", y.String())
	d.write("run.yaml", `
data: {views: [{name: x, train: x.txt}], labels: {train: y.txt}, split: {test: 0.5}}
model: {type: dwh, hidden: 4, label_view: y}
train: {epochs: 150}
evaluate: [{type: knn, k: 1}, cluster, free-energy]
output: {csv: true}
`)
	d.mentions(d.succeed("run -config run.yaml -out a").stdout, "40 of 60 training rows, 40 of 60 test rows")
	for _, metric := range []string{"knn.1", "cluster.accuracy", "free-energy"} {
		if got := d.result("a").Metrics[metric]; got != 1 {
			t.Errorf("%s is %g", metric, got)
		}
	}
	d.mentions(d.read("a/figures/features.svg"), "no label")
	if gaps := strings.Count(d.read("a/features_test.csv"), "\n,"); gaps != 40 {
		t.Errorf("%d test rows have an empty label", gaps)
	}
	archive := func(run string) *store.Archive {
		a, err := store.Read(d.path(run + "/features.npz"))
		if err != nil {
			t.Fatal(err)
		}
		return a
	}
	texts, err := archive("a").Strings("test_labels")
	if slices.Sort(texts); !slices.Equal(slices.Compact(texts), []string{"", "-1", "1"}) {
		t.Errorf("beside a class named -1, the labels are %q, %v", texts, err)
	}
	d.write("y.txt", strings.ReplaceAll(y.String(), "-1", "7"))
	d.succeed("run -config run.yaml -out b -set train.epochs=1 -set output.report=false")
	numbers, err := archive("b").Ints("test_labels")
	if slices.Sort(numbers); !slices.Equal(slices.Compact(numbers), []int{-1, 1, 7}) {
		t.Errorf("the labels are %v, %v", numbers, err)
	}
}

package resample

import (
	"math/rand/v2"
	"slices"
	"testing"
)

var labels = slices.Concat(slices.Repeat([]int{0}, 60), slices.Repeat([]int{1}, 30), slices.Repeat([]int{2}, 9), []int{3})

func TestPrefixesAreStratified(t *testing.T) {
	for _, c := range []struct {
		balanced bool
		n        int
		want     []int
	}{{false, 4, []int{1, 1, 1, 1}}, {false, 34, []int{20, 10, 3, 1}}, {true, 16, []int{5, 5, 5, 1}}, {true, 40, []int{15, 15, 9, 1}}} {
		order := Order(labels, c.balanced, rand.New(rand.NewPCG(1, 1)))
		if got := Counts(Take(labels, order[:c.n])); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestFoldsHoldEachRowOnceAndFitEveryClass(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	held := make([]int, len(labels))
	for _, fold := range Folds(labels, 3, r) {
		if got := Counts(Take(labels, fold.Fit)); !slices.Equal(got, []int{40, 20, 6, 1}) {
			t.Errorf("a fold fits %v", got)
		}
		for _, row := range fold.Held {
			held[row]++
		}
	}
	if want := append(slices.Repeat([]int{1}, 99), 0); !slices.Equal(held, want) {
		t.Errorf("times held out: %v", held)
	}
	if folds := Folds([]int{0, 1, 2}, 5, r); len(folds) != 0 {
		t.Errorf("one row a class gives %v", folds)
	}
}

package data

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
)

// numbered returns a set in which everything about a row tells its number.
func numbered(labels []int) *splits.Set {
	n := len(labels)
	s := &splits.Split{Views: []splits.Block{{Matrix: dense.New(dense.Float32, n, 2)}, {}}, Labels: slices.Clone(labels), Latents: dense.New(dense.Float64, n, 1)}
	for i := range n {
		s.Views[0].Matrix.SetRow(i, []float64{float64(i), float64(-i)})
		s.Views[1].Images = append(s.Views[1].Images, splits.Image{Height: i})
		s.Latents.Set(i, 0, float64(i))
		s.IDs = append(s.IDs, strconv.Itoa(i))
	}
	return &splits.Set{Train: s}
}

func TestSplitIsStratifiedAndKeepsOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		labels := rapid.SliceOfN(rapid.IntRange(0, 3), 12, 80).Draw(t, "labels")
		o := SplitOptions{Test: rapid.Float64Range(0.01, 0.5).Draw(t, "test"), Validation: rapid.Float64Range(0.01, 0.99).Draw(t, "validation")}
		set := numbered(labels)
		classes, storage := byClass(set.Train.Labels, set.Train.Len()), &set.Train.Views[0].Matrix.F32[0]
		if err := Split(set, o, rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)); err != nil {
			t.Fatal(err)
		}
		var all []int
		for _, s := range []*splits.Split{set.Train, set.Validation, set.Test} {
			var rows []int
			for k, id := range s.IDs {
				i, _ := strconv.Atoi(id)
				if s.Views[0].Matrix.At(k, 1) != float64(-i) || s.Views[1].Images[k].Height != i || s.Latents.At(k, 0) != float64(i) || s.Labels[k] != labels[i] {
					t.Fatalf("row %d came apart", i)
				}
				rows = append(rows, i)
			}
			if all = append(all, rows...); !slices.IsSorted(rows) || len(rows) != s.Len() {
				t.Fatalf("the rows %v are out of order", rows)
			}
		}
		if slices.Sort(all); len(slices.Compact(all)) != len(labels) || storage != &set.Train.Views[0].Matrix.F32[0] {
			t.Fatal("rows were lost or copied")
		}
		for c, rows := range classes {
			tested := len(slices.DeleteFunc(slices.Clone(set.Test.Labels), func(label int) bool { return label != c }))
			if math.Abs(float64(tested)-o.Test*float64(len(rows))) > 1 || len(rows) > 0 && !slices.Contains(set.Train.Labels, c) {
				t.Fatalf("class %d gave %d of %d rows", c, tested, len(rows))
			}
		}
	})
}

func TestSplitDependsOnlyOnTheSeed(t *testing.T) {
	tested := func(seed uint64) []string {
		set := numbered(make([]int, 40))
		set.Train.Labels = nil
		if err := Split(set, SplitOptions{Test: 0.25}, rand.NewPCG(seed, 0)); err != nil {
			t.Fatal(err)
		}
		return set.Test.IDs
	}
	same(t, len(tested(1)), 10)
	same(t, tested(1), tested(1))
	same(t, slices.Equal(tested(1), tested(2)), false)
}

func TestSplitRefusals(t *testing.T) {
	set := numbered([]int{0, 1, 2})
	wantError(t, Split(set, SplitOptions{Test: 0.5}, rand.NewPCG(1, 0)), "no row can be set apart")
	set.Test = set.Train
	wantError(t, Split(set, SplitOptions{Test: 0.5}, rand.NewPCG(1, 0)), "test rows of their own")
}

package neighbors

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

func filled(p dense.Precision, rows, cols int, value func(row int) float64) *dense.Matrix {
	m := dense.New(p, rows, cols)
	for i := range rows * cols {
		m.Set(i/cols, i%cols, value(i/cols))
	}
	return m
}

func bySorting(points, queries *dense.Matrix, query, k int) []int {
	order, squares := make([]int, points.Rows), make([]float64, points.Rows)
	for j := range order {
		order[j] = j
		for c := range points.Cols {
			gap := queries.At(query, c) - points.At(j, c)
			squares[j] += gap * gap
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(squares[a], squares[b]) })
	return order[:k]
}

func TestSearchAgreesWithSorting(t *testing.T) {
	defer kernel.SetThreads(kernel.Threads())
	r := rand.New(rand.NewPCG(1, 2))
	values := map[string]func(row int) float64{
		"normal":       func(int) float64 { return r.NormFloat64() },
		"far away":     func(int) float64 { return 1e6 + r.NormFloat64() },
		"far clusters": func(row int) float64 { return 1e5*float64(row%3) + r.NormFloat64() },
		"ties":         func(int) float64 { return float64(r.IntN(2)) },
		"all alike":    func(int) float64 { return 0.1 },
		"huge":         func(int) float64 { return 1e25 * r.NormFloat64() },
		"tiny":         func(int) float64 { return 1e-22 * r.NormFloat64() },
	}
	shapes := []struct{ points, queries, cols, k int }{
		{1, 1, 1, 1}, {40, 9, 3, 40}, {300, 12, 257, 10}, {pointBlock + 77, 5, 7, 30}, {9, queryBlock + 3, 2, 4},
	}
	for name, value := range values {
		t.Run(name, func(t *testing.T) {
			r = rand.New(rand.NewPCG(1, 2))
			for i, s := range slices.Concat(shapes, shapes) {
				precision := dense.Precision(i % 2)
				kernel.SetThreads(1 + i%3)
				points, queries := filled(precision, s.points, s.cols, value), filled(precision, s.queries, s.cols, value)
				found, err := Search(t.Context(), points, queries, s.k)
				if err != nil {
					t.Fatal(err)
				}
				for q, got := range found {
					if want := bySorting(points, queries, q, s.k); !slices.Equal(got, want) {
						t.Fatalf("%+v, precision %d, query %d:\n got %v\nwant %v", s, precision, q, got, want)
					}
				}
			}
		})
	}
}

func TestSearchRefusals(t *testing.T) {
	good := dense.Of(2, 1, []float32{1, 2})
	for name, c := range map[string]struct {
		points *dense.Matrix
		k      int
	}{
		"k above the rows": {good, 3},
		"k of zero":        {good, 0},
		"other columns":    {dense.Of(1, 2, []float32{1, 2}), 1},
		"NaN":              {dense.Of(2, 1, []float64{1, math.NaN()}), 1},
	} {
		if _, err := Search(t.Context(), c.points, good, c.k); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Search(ctx, good, good, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func BenchmarkSearch(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	uniform := func(int) float64 { return r.Float64() }
	points, queries := filled(dense.Float32, 50_000, 1000, uniform), filled(dense.Float32, 2000, 1000, uniform)
	for b.Loop() {
		if _, err := Search(b.Context(), points, queries, 100); err != nil {
			b.Fatal(err)
		}
	}
}

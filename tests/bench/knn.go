package main

import (
	"io"
	"slices"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/neighbors"
)

// nearestNeighbours times the knn evaluator, under made-up labels. A run saves no neighbours, so recall comes
// from calling the evaluator's search directly.
func nearestNeighbours(t *trial) []measurement {
	points, queries, k := t.input("points"), t.input("queries"), int(t.setting("k"))
	for name, rows := range map[string]int{"train.npy": points.Rows, "test.npy": queries.Rows} {
		labels := make([]int64, rows)
		for i := range labels {
			labels[i] = int64(i % 2)
		}
		t.create(name, func(w io.Writer) error { return npy.Write(w, labels) })
	}
	seconds, _ := t.run("evaluate", `
precision: float32
data:
  views: [{name: x, train: %q, test: %q}]
  labels: {train: train.npy, test: test.npy}
model: {type: raw}
evaluate: [{type: knn, k: [%d]}]`, t.path("points"), t.path("queries"), k)

	found, err := neighbors.Search(t.ctx, points, queries, k)
	check(err)
	exact := exactNeighbours(points, queries.Slice(0, min(queries.Rows, 100)), k)
	hits := 0
	for i, nearest := range exact {
		for _, point := range nearest {
			if slices.Contains(found[i], point) {
				hits++
			}
		}
	}
	return []measurement{measured("", seconds, quality{"queries": queries.Rows, "recall": float64(hits) / float64(len(exact)*k)})}
}

// exactNeighbours ranks the points by ‖p‖²/2 − q·p in float64.
func exactNeighbours(points, queries *dense.Matrix, k int) (nearest [][]int) {
	points = points.As(dense.Float64)
	halfNorms := make([]float64, points.Rows)
	for i := range halfNorms {
		p := points.Slice(i, i+1).F64
		halfNorms[i] = floats.Dot(p, p) / 2
	}
	for scores := range slices.Chunk(multiply("NT", queries, points).F64, points.Rows) {
		order := make([]int, len(scores))
		floats.Argsort(floats.SubTo(scores, halfNorms, scores), order)
		nearest = append(nearest, order[:k])
	}
	return nearest
}

// Package neighbors finds exact Euclidean nearest neighbours by brute force.
//
// Matrix products screen the points: ½‖p − q‖² is ½‖p‖² − p·q up to a constant of the query. That
// difference cancels badly far from the origin, so the rows are centred first, and each score is
// treated as an interval that allows for its rounding. Only points whose intervals overlap have their
// distances computed directly, in float64.
package neighbors

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

const (
	queryBlock = 2048 // queries that share one pass over the points
	pointBlock = 2048 // points in one product
	scanBlock  = 256  // scores that are screened against one value of a query's limit
	centreRows = 256  // points that the centre is estimated from; any centre gives the same answer
)

var errRange = errors.New("nearest neighbours: the rows hold a value that is NaN, infinite or too large to square")

// Search returns, for each query, the rows of its k nearest points, nearest first.
// Of points at one distance the earlier comes first, at any number of threads.
func Search(ctx context.Context, points, queries *dense.Matrix, k int) (_ [][]int, err error) {
	defer memory.Recover(&err)
	if points.Cols != queries.Cols {
		return nil, fmt.Errorf("nearest neighbours: the points have %d columns and the queries %d", points.Cols, queries.Cols)
	}
	if k < 1 || k > points.Rows {
		return nil, fmt.Errorf("nearest neighbours: k is %d, and there are %d points", k, points.Rows)
	}
	// Beside the answer, each query of a block has a shortlist, with about this many words for each neighbour.
	const wordBytes, shortlistWords = 8, 9
	lists := queries.Rows + shortlistWords*min(queryBlock, queries.Rows)
	if err := memory.Need(memory.Bytes(wordBytes, lists, k), fmt.Sprintf("finding %d neighbours for each of %d rows", k, queries.Rows)); err != nil {
		return nil, err
	}
	if points.Precision() == dense.Float32 && queries.Precision() == dense.Float32 {
		found, err := search[float32](ctx, points, queries, k, 0x1p-24, 0x1p-126)
		if !errors.Is(err, errRange) {
			return found, err
		}
	}
	return search[float64](ctx, points, queries, k, 0x1p-53, 0x1p-1022)
}

// search is Search in the arithmetic of T, which has this unit roundoff and this smallest normal number.
func search[T dense.Float](ctx context.Context, points, queries *dense.Matrix, k int, roundoff, tiny float64) ([][]int, error) {
	d := points.Cols
	p, q := dense.Values[T](points), dense.Values[T](queries)
	centre := estimateCentre(p, points.Rows, d)
	// The roundings of a sum of d terms add up like a random walk; the constant covers short sums.
	slack := (2*math.Sqrt(float64(d)) + 8) * roundoff

	qs := newBlock[T](min(queryBlock, queries.Rows), d)
	ps := newBlock[T](min(pointBlock, points.Rows), d)
	scores := memory.Make[T](len(qs.norms) * len(ps.norms))
	lists := newShortlists(len(qs.norms), k)
	below := make([]int32, kernel.Threads()*scanBlock)
	found := make([][]int, queries.Rows)

	for q0 := 0; q0 < queries.Rows; q0 += queryBlock {
		m := min(queryBlock, queries.Rows-q0)
		if err := qs.load(q[q0*d:], m, centre, 0, 1); err != nil {
			return nil, err
		}
		for i := range m {
			query := q[(q0+i)*d:][:d]
			lists[i].reset(2*slack*qs.norms[i]+float64(d+1)*tiny, func(j int) float64 { return distance(query, p[j*d:]) })
		}
		for p0 := 0; p0 < points.Rows; p0 += pointBlock {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			n := min(pointBlock, points.Rows-p0)
			if err := ps.load(p[p0*d:], n, centre, slack-0.5, 0); err != nil {
				return nil, err
			}
			// The extra columns make each score the lower end of its interval, (½ − slack)‖p‖² − p·q.
			kernel.Gemm(false, true, m, n, d+1, -1, qs.rows, d+1, ps.rows, d+1, 0, scores, n)
			kernel.For(m, func(worker, i int) {
				scan(&lists[i], scores[i*n:][:n], ps.norms, 2*slack, p0, below[worker*scanBlock:][:0:scanBlock])
			})
		}
		kernel.For(m, func(_, i int) { found[q0+i] = lists[i].nearest() })
	}
	return found, nil
}

// scan offers the list each point whose score is low enough. Few are, once the list is full.
func scan[T dense.Float](list *shortlist, scores []T, norms []float64, slack float64, first int, found []int32) {
	for from := 0; from < len(scores); from += scanBlock {
		above := T(list.limit + math.Abs(list.limit)*0x1p-20 + list.slack) // still above the limit once rounded
		for _, j := range kernel.FindBelow(found, scores[from:min(from+scanBlock, len(scores))], above) {
			point := from + int(j)
			list.offer(first+point, float64(scores[point]), slack*norms[point])
		}
	}
}

// block holds centred rows, each with one extra column.
type block[T dense.Float] struct {
	rows  []T
	norms []float64 // squared, without the extra column
}

func newBlock[T dense.Float](rows, cols int) block[T] {
	return block[T]{memory.Make[T](rows * (cols + 1)), make([]float64, rows)}
}

// load centres the first n rows of src, and sets the extra column to weight × ‖row‖² + constant.
func (b block[T]) load(src []T, n int, centre []T, weight, constant float64) error {
	d := len(centre)
	kernel.For(n, func(_, i int) {
		row := b.rows[i*(d+1):][:d]
		kernel.Zip(kernel.Sub, row, src[i*d:], centre)
		norm := kernel.Dot(row, row)
		b.norms[i] = float64(norm)
		b.rows[i*(d+1)+d] = T(weight*float64(norm) + constant)
	})
	for _, norm := range b.norms[:n] {
		if room := float64(T(4 * norm)); math.IsNaN(room) || math.IsInf(room, 0) {
			return errRange
		}
	}
	return nil
}

func estimateCentre[T dense.Float](x []T, rows, cols int) []T {
	centre, n := make([]T, cols), min(rows, centreRows)
	for i := range n {
		kernel.Axpy(1/T(n), x[i*rows/n*cols:][:cols], centre)
	}
	return centre
}

// distance returns the squared distance from a to the start of b.
func distance[T dense.Float](a, b []T) float64 {
	b = b[:len(a)]
	sum := 0.0
	for i, x := range a {
		gap := float64(x) - float64(b[i])
		sum += gap * gap
	}
	return sum
}

package descriptor

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

// centres is a float32 matrix of points, ready for finding the nearest.
type centres struct {
	*dense.Matrix
	squares []float32
}

func newCentres(m *dense.Matrix) centres {
	c := centres{m, make([]float32, m.Rows)}
	for i := range c.squares {
		c.squares[i] = kernel.Dot(row(m, i), row(m, i))
	}
	return c
}

func row(m *dense.Matrix, i int) []float32 { return m.F32[i*m.Cols : (i+1)*m.Cols] }

// score sets a row of scores for each of n points x: ‖x‖² − ‖x − c‖² for each centre c, so the nearest scores most.
func (c centres) score(scores, points []float32, n int) {
	for i := range n {
		copy(scores[i*c.Rows:], c.squares)
	}
	kernel.Gemm(false, true, n, c.Rows, c.Cols, 2, points, c.Cols, c.F32, c.Cols, -1, scores, c.Rows)
}

func best(scores []float32) int { return max(slices.Index(scores, kernel.Max(scores)), 0) }

// kMeans is Lloyd's algorithm from a k-means++ start. A centre that loses all its points stays where it was.
func kMeans(ctx context.Context, points *dense.Matrix, k int, r *rand.Rand) (*dense.Matrix, error) {
	const rounds, batch = 25, 4096
	means := spreadOut(points, k, r)
	owners, scores := slices.Repeat([]int{-1}, points.Rows), make([]float32, batch*k)
	for round, moved := 0, true; round < rounds && moved; round++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		moved = false
		c, sums, counts := newCentres(means), dense.New(dense.Float32, k, points.Cols), make([]int, k)
		for from := 0; from < points.Rows; from += batch {
			n := min(batch, points.Rows-from)
			c.score(scores, points.F32[from*points.Cols:], n)
			for i := range n {
				owner := best(scores[i*k:][:k])
				moved, owners[from+i] = moved || owner != owners[from+i], owner
				kernel.Axpy(1, row(points, from+i), row(sums, owner))
				counts[owner]++
			}
		}
		for i, n := range counts {
			if n > 0 {
				kernel.Affine(row(means, i), row(sums, i), 1/float32(n), 0)
			}
		}
	}
	return means, nil
}

// spreadOut picks k of the points, each with a chance in proportion to its squared distance from those picked before.
func spreadOut(points *dense.Matrix, k int, r *rand.Rand) *dense.Matrix {
	all := newCentres(points.Slice(0, min(points.Rows, 50*k))) // the points come in random order, and these suffice
	picked, distances := []int{r.IntN(all.Rows)}, make([]float32, all.Rows)
	for len(picked) < k {
		last, total := picked[len(picked)-1], 0.0
		for i := range distances {
			d := max(all.squares[i]+all.squares[last]-2*kernel.Dot(row(points, i), row(points, last)), 0)
			if len(picked) == 1 || d < distances[i] {
				distances[i] = d
			}
			total += float64(distances[i])
		}
		next := 0
		for left := r.Float64() * total; next < all.Rows-1 && left >= float64(distances[next]); next++ {
			left -= float64(distances[next])
		}
		picked = append(picked, next)
	}
	return points.Take(picked)
}

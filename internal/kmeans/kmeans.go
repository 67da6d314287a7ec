// Package kmeans clusters the rows of a float32 matrix.
package kmeans

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

// Centres is a float32 matrix of points, ready for finding the nearest.
type Centres struct {
	*dense.Matrix
	squares []float32
}

// NewCentres takes the rows of m as centres.
func NewCentres(m *dense.Matrix) Centres {
	c := Centres{m, make([]float32, m.Rows)}
	for i := range c.squares {
		c.squares[i] = kernel.Dot(row(m, i), row(m, i))
	}
	return c
}

func row(m *dense.Matrix, i int) []float32 { return m.F32[i*m.Cols : (i+1)*m.Cols] }

// Score sets a row of scores for each of n points x: ‖x‖² − ‖x − c‖² for each centre c, so the nearest scores most.
func (c Centres) Score(scores, points []float32, n int) {
	for i := range n {
		copy(scores[i*c.Rows:], c.squares)
	}
	kernel.Gemm(false, true, n, c.Rows, c.Cols, 2, points, c.Cols, c.F32, c.Cols, -1, scores, c.Rows)
}

// Best returns the centre that scores most in one row of scores.
func Best(scores []float32) int { return max(slices.Index(scores, kernel.Max(scores)), 0) }

// Nearest returns the centre of each point, and the sum of the squared distances to those.
func (c Centres) Nearest(points *dense.Matrix) (owners []int, squares float64) {
	const batch = 4096
	owners = make([]int, points.Rows)
	scores := make([]float32, min(batch, points.Rows)*c.Rows)
	for from := 0; from < points.Rows; from += batch {
		n := min(batch, points.Rows-from)
		c.Score(scores, points.F32[from*points.Cols:], n)
		for i := range n {
			own, point := scores[i*c.Rows:][:c.Rows], row(points, from+i)
			owners[from+i] = Best(own)
			squares += float64(kernel.Dot(point, point) - own[owners[from+i]])
		}
	}
	return owners, squares
}

// Fit returns k means, by at most so many rounds of Lloyd's algorithm from a k-means++ start. The points must come in
// random order. A centre that loses all its points stays where it was.
func Fit(ctx context.Context, points *dense.Matrix, k, rounds int, r *rand.Rand) (*dense.Matrix, error) {
	means := spreadOut(points, k, r)
	var previous []int
	for range rounds {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		owners, _ := NewCentres(means).Nearest(points)
		if slices.Equal(owners, previous) {
			break
		}
		previous = owners
		sums, counts := dense.New(dense.Float32, k, points.Cols), make([]int, k)
		for i, owner := range owners {
			kernel.Axpy(1, row(points, i), row(sums, owner))
			counts[owner]++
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
	all := NewCentres(points.Slice(0, min(points.Rows, 50*k))) // the points come in random order, and these suffice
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

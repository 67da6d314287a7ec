package svm

import (
	"context"
	"math"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/eval/resample"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

// relativeCosts are the default values of C, in units of 1 / (the points' variance in the kernel's space).
// So the same grid suits features of any scale.
var relativeCosts = []float64{0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000}

// Choose returns the kernel and cost that classify most held-out rows rightly. Among equals it prefers
// the middle of each list, so without folds it returns that. With no costs, it tries a wide range.
func Choose(ctx context.Context, points Points, labels []int, kernels []Kernel, costs []float64, folds []resample.Fold) (Setting, error) {
	products := points.products(points)
	costs = slices.Sorted(slices.Values(costs))
	var best Setting
	bestScore := math.Inf(-1)
	for k, candidate := range kernels {
		g := gram{candidate, points, apply(candidate, products.Clone(), points, points), cacheValues}
		if err := g.check(); err != nil {
			return Setting{}, err
		}
		tried := costs
		if len(tried) == 0 {
			tried = defaultCosts(g.whole)
		}
		for c, right := range heldOutRight(ctx, g, labels, tried, folds) {
			if score := float64(right) - offCentre(k, len(kernels)) - offCentre(c, len(tried)); score > bestScore {
				best, bestScore = Setting{candidate, tried[c]}, score
			}
		}
	}
	return best, ctx.Err()
}

// offCentre is below ½, so that two of them only break ties between counts.
func offCentre(i, n int) float64 { return math.Abs(float64(i)-float64(n-1)/2) / float64(n) }

// heldOutRight counts, for each cost, the held-out rows that are classified rightly.
func heldOutRight(ctx context.Context, g gram, labels []int, costs []float64, folds []resample.Fold) []int {
	right, classes := make([]int, len(costs)), slices.Max(labels)+1
	scores := make([]float64, kernel.Threads()*classes)
	for _, fold := range folds {
		if ctx.Err() != nil {
			break
		}
		want, got := resample.Take(labels, fold.Held), make([]int, len(fold.Held))
		for c, machines := range train(ctx, g, fold.Fit, labels, costs, tuningSteps) {
			kernel.For(len(got), func(worker, i int) {
				got[i] = vote(machines, g.whole.F64[fold.Held[i]*g.whole.Cols:], scores[worker*classes:][:classes])
			})
			right[c] += resample.Agreed(got, want)
		}
	}
	return right
}

func defaultCosts(K *dense.Matrix) []float64 {
	n, trace := float64(K.Rows), 0.0
	for i := range K.Rows {
		trace += K.At(i, i)
	}
	variance := trace/n - kernel.Sum(K.F64)/(n*n)
	if variance <= 1e-12*trace/n { // the points are all alike
		return relativeCosts
	}
	costs := slices.Clone(relativeCosts)
	for i := range costs {
		costs[i] /= variance
	}
	return costs
}

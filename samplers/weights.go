package samplers

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/random"
)

// This file has the arithmetic of importance weights, which are given by their logarithms.

func logMeanExp(logWeights []float64) float64 {
	return floats.LogSumExp(logWeights) - math.Log(float64(len(logWeights)))
}

// normalized returns weights whose mean is 1.
func normalized(logWeights []float64) []float64 {
	weights, logMean := make([]float64, len(logWeights)), logMeanExp(logWeights)
	for i, logWeight := range logWeights {
		weights[i] = math.Exp(logWeight - logMean)
	}
	return weights
}

// effectiveShare returns the effective sample size, (Σw)² / Σw², as a share of the real one.
func effectiveShare(logWeights []float64) float64 {
	weights := normalized(logWeights)
	return float64(len(weights)) / floats.Dot(weights, weights)
}

// resample draws as many indices as there are weights, each in proportion to its own. It is systematic: one uniform
// number places an even comb, so an index of the mean weight is drawn just once, and few samples are lost by chance.
func resample(logWeights []float64, stream *random.Stream) []int {
	ends := normalized(logWeights)
	floats.CumSum(ends, ends)
	drawn, offset, at := make([]int, len(ends)), stream.Rand().Float64(), 0
	for i := range drawn {
		for at < len(ends)-1 && ends[at] < float64(i)+offset {
			at++
		}
		drawn[i] = at
	}
	return drawn
}

// bennett estimates log(Z₁/Z₀) by Bennett's acceptance ratio (1976), from the gain F₀ − F₁ in as many samples of model 0,
// first, as of model 1, second. It is the r at which Σ σ(first − r) = Σ σ(r − second).
func bennett(first, second []float64) float64 {
	const most, tolerance = 100, 1e-7
	r := logMeanExp(first)
	for range most {
		var forward, backward float64
		for i := range first {
			forward += 1 / (1 + math.Exp(r-first[i]))
			backward += 1 / (1 + math.Exp(second[i]-r))
		}
		step := math.Log(forward / backward)
		if math.IsNaN(step) || math.IsInf(step, 0) { // The two models have no samples in common.
			break
		}
		if r += step; math.Abs(step) < tolerance {
			break
		}
	}
	return r
}

// tailShape is Hill's estimator: the mean excess of the largest log weights over the next. It takes as many as
// Vehtari et al. (2024) do for Pareto smoothing: a fifth of them, and at most 3√n.
func tailShape(logWeights []float64) float64 {
	n := len(logWeights)
	count := min(n/5, int(3*math.Sqrt(float64(n))))
	if count == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(logWeights))
	return stat.Mean(sorted[n-count:], nil) - sorted[n-count-1]
}

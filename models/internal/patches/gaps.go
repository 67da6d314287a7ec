package patches

import (
	"math"
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

// diagonalWeight is how much a diagonal neighbour counts in a guess, beside one that shares a side.
const diagonalWeight = 0.25

// guess returns a value of a patch or, if that is missing, the mean of its observed neighbours. It is NaN if there are none.
func (e *Extractor) guess(patch []float64, at int) float64 {
	if !math.IsNaN(patch[at]) {
		return patch[at]
	}
	size, pixel := e.options.Size, at/e.channels
	y, x := pixel/size, pixel%size
	var sum, weights float64
	for row := max(y-1, 0); row <= min(y+1, size-1); row++ {
		for column := max(x-1, 0); column <= min(x+1, size-1); column++ {
			value, weight := patch[at+((row-y)*size+column-x)*e.channels], 1.0
			if row != y && column != x {
				weight = diagonalWeight
			}
			if !math.IsNaN(value) {
				sum, weights = sum+weight*value, weights+weight
			}
		}
	}
	return sum / weights
}

// center subtracts a patch's mean, and returns it. The observed pixels may lie mostly on the bright side of an edge, and
// no code could undo the error in their mean, so the missing ones count too, as they are guessed.
func (e *Extractor) center(patch []float64) float64 {
	sum, count := kernel.Sum(patch), len(patch)
	if math.IsNaN(sum) {
		sum, count = 0, 0
		for at := range patch {
			if value := e.guess(patch, at); !math.IsNaN(value) {
				sum, count = sum+value, count+1
			}
		}
	}
	mean := sum / float64(count)
	kernel.ZipRight(kernel.Sub, patch, patch, mean)
	return mean
}

// Interpolate returns a copy of some patches in which each missing pixel that has an observed neighbour is guessed.
func (e *Extractor) Interpolate(patches *dense.Matrix) *dense.Matrix {
	out, patch := patches.Clone(), make([]float64, patches.Cols)
	for i := range out.Rows {
		if slices.ContainsFunc(patches.ReadRow(patch, i), math.IsNaN) {
			for at := range patch {
				out.Set(i, at, e.guess(patch, at))
			}
		}
	}
	return out
}

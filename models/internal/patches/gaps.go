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

// colours is the number of channels in an RGB picture.
const colours = 3

// center subtracts a patch's mean, or each colour's, and returns it for each colour. The observed pixels may lie mostly on the
// bright side of an edge, and no code could undo the error in their mean, so the missing ones count too, as they are guessed.
func (e *Extractor) center(patch []float64) (means [colours]float64) {
	if sum := kernel.Sum(patch); e.channels != colours && !math.IsNaN(sum) {
		mean := sum / float64(len(patch))
		kernel.ZipRight(kernel.Sub, patch, patch, mean)
		return [colours]float64{mean, mean, mean}
	}
	var sums, counts [colours]float64
	for at := range patch {
		if value := e.guess(patch, at); !math.IsNaN(value) {
			sums[at%colours] += value
			counts[at%colours]++
		}
	}
	for c := range means {
		if means[c] = sums[c] / counts[c]; e.channels != colours || counts[c] == 0 {
			means[c] = kernel.Sum(sums[:]) / kernel.Sum(counts[:])
		}
	}
	for at := range patch {
		patch[at] -= means[at%colours]
	}
	return means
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

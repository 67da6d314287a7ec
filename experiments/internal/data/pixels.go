package data

import (
	"math"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/dense"
)

// A pixelRange is how a file's numbers run if they are pixels. The readers of pictures give 0 to 1,
// where an array of the same images holds 0 to 255.
type pixelRange string

const (
	unitPixels pixelRange = "0 to 1"
	bytePixels pixelRange = "0 to 255"
)

const brightest = 255

// unscaled lists the extensions of files whose pixels are read as they stand.
var unscaled = []string{".npy", ".npz", ".mat", ".csv", ".tsv", ".txt"}

// matchPixels returns what brings the rows that a part gave to the range of the training file's pixels, or nil if they
// have it. The training file itself sets that range.
func (in *input) matchPixels(p *part, rows []*dense.Matrix) (rescale func(*dense.Matrix)) {
	r := in.reading
	if in.sets(p) {
		// Small counts are whole numbers too, so bytes have to use the upper half of their range.
		if p.Scaled {
			r.Pixels = unitPixels
		} else if largestByte(rows) > brightest/2 {
			r.Pixels = bytePixels
		}
		return nil
	}
	switch {
	case in.ownSteps:
		return nil
	case r.Pixels == bytePixels && p.Scaled:
		rescale = eachCell(toByte)
	case r.Pixels == unitPixels && !p.Scaled && largestByte(rows) > 1:
		rescale = eachCell(func(x float64) float64 { return x / brightest })
	case r.Format == "" && p.Scaled && r.Source.Path != nil && slices.Contains(unscaled, extension(r.Source.Path[0])):
		p.warnf("its pixels are read as 0 to 1, and the model is too old to say whether its own ran to 255; if they did, give the rows in the training file's format")
		return nil
	default:
		return nil
	}
	p.warnf("its pixels were rescaled to run from %s, as those of %s do", r.Pixels, r.file)
	return rescale
}

// toByte undoes the division by 255, without the error that rounding left.
func toByte(x float64) float64 {
	const rounding = 1e-4
	x *= brightest
	if whole := math.Round(x); math.Abs(x-whole) < rounding {
		return whole
	}
	return x
}

// largestByte returns the largest observed cell, or 0 unless they are all whole numbers from 0 to 255.
func largestByte(rows []*dense.Matrix) (largest float64) {
	var cells []float64
	for _, m := range rows {
		cells = slices.Grow(cells[:0], m.Cols)
		for i := range m.Rows {
			for _, x := range m.ReadRow(cells, i) {
				if math.IsNaN(x) {
					continue
				}
				if x < 0 || x > brightest || x != math.Trunc(x) {
					return 0
				}
				largest = max(largest, x)
			}
		}
	}
	return largest
}

func eachCell(f func(float64) float64) func(*dense.Matrix) {
	return func(m *dense.Matrix) {
		for i := range m.Rows {
			for j := range m.Cols {
				m.Set(i, j, f(m.At(i, j)))
			}
		}
	}
}

// runsOf returns the rows of m that some places name, as slices of consecutive rows.
func runsOf(m *dense.Matrix, place []int) (runs []*dense.Matrix) {
	for i := 0; i < len(place); i++ {
		from := place[i]
		if from == sheet.Dropped {
			continue
		}
		for i+1 < len(place) && place[i+1] == place[i]+1 {
			i++
		}
		runs = append(runs, m.Slice(from, place[i]+1))
	}
	return runs
}

// isPlanar reports whether a shape puts the channels first, as [3, 32, 32] does.
func isPlanar(shape []int) bool {
	return len(shape) == 3 && (shape[0] == 3 || shape[0] == 1) && shape[2] != 3 && shape[2] != 1
}

// interleave takes columns that hold one channel after another, and returns them pixel by pixel.
func interleave(columns []int, channels int) []int {
	mixed, pixels := make([]int, len(columns)), len(columns)/channels
	for k := range mixed {
		mixed[k] = columns[k%channels*pixels+k/channels]
	}
	return mixed
}

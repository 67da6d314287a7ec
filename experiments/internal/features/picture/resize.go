package picture

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments/internal/splits"
)

// Resize resamples an image with a triangular filter. That is bilinear interpolation when it enlarges. When it
// shrinks, the filter widens in proportion, so that fine patterns average out and do not alias.
// No weight is negative, so the result stays within the range of the pixels.
func Resize(im splits.Image, height, width int) splits.Image {
	if im.Height == height && im.Width == width {
		return im
	}
	out := New(height, width, im.Channels)
	columns := triangles(im.Width, width)
	line := make([]float64, im.Width*im.Channels)
	at := 0
	for _, rows := range triangles(im.Height, height) {
		clear(line)
		for i, w := range rows.weights {
			for j, p := range im.Pixels[(rows.first+i)*len(line):][:len(line)] {
				line[j] += w * float64(p)
			}
		}
		for _, f := range columns {
			for c := range im.Channels {
				sum, from := 0.0, f.first*im.Channels+c
				for i, w := range f.weights {
					sum += w * line[from+i*im.Channels]
				}
				out.Pixels[at] = float32(sum)
				at++
			}
		}
	}
	return out
}

// filter holds the weights that one output pixel gives to the input pixels from first on.
type filter struct {
	first   int
	weights []float64
}

func triangles(in, out int) []filter {
	step := float64(in) / float64(out)
	radius := max(step, 1)
	filters := make([]filter, out)
	all := make([]float64, 0, out*(2*int(radius)+2))
	for i := range filters {
		centre := (float64(i)+0.5)*step - 0.5
		first, start := max(int(math.Floor(centre-radius))+1, 0), len(all)
		for j := first; j < in && float64(j) < centre+radius; j++ {
			all = append(all, 1-math.Abs(float64(j)-centre)/radius)
		}
		floats.Scale(1/floats.Sum(all[start:]), all[start:])
		filters[i] = filter{first, all[start:]}
	}
	return filters
}

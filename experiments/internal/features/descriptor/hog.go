package descriptor

import (
	"math"

	"github.com/harmonium/harmonium/experiments/internal/features/picture"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/kernel"
)

// HOG is Dalal and Triggs's histograms of oriented gradients. The image is resized to a square of cells, and every
// block of 2×2 cells is normalised by L2-Hys, which gives (cells − 1)² × 4 × orientations values.
// Without Soft, it is scikit-image's hog of the resized image.
type HOG struct {
	Cells        int  `option:"cells" json:"cells" help:"cells along each side" min:"2" max:"64"`
	Cell         int  `option:"cell" json:"cell" help:"pixels along each side of a cell, after resizing" min:"2" max:"64"`
	Orientations int  `option:"orientations" json:"orientations" help:"bins from 0° to 180°" min:"2" max:"64"`
	Soft         bool `option:"soft" json:"soft" help:"share each gradient among the nearest cells and orientations"`
}

// NewHOG returns the default options, which give 1,536 values.
func NewHOG() HOG { return HOG{Cells: 9, Cell: 8, Orientations: 6, Soft: true} }

// Width returns the descriptor's length.
func (o *HOG) Width() int { return (o.Cells - 1) * (o.Cells - 1) * 4 * o.Orientations }

// Func returns the descriptor.
func (o *HOG) Func() Func {
	var buffer []float32
	return func(out []float32, im splits.Image) error {
		cells := sized(&buffer, o.Cells*o.Cells*o.Orientations)
		o.count(cells, picture.Resize(im, o.Cells*o.Cell, o.Cells*o.Cell))
		pair := 2 * o.Orientations
		for y := range o.Cells - 1 {
			for x := range o.Cells - 1 {
				block := out[(y*(o.Cells-1)+x)*2*pair:][:2*pair]
				copy(block[:pair], cells[(y*o.Cells+x)*o.Orientations:])
				copy(block[pair:], cells[((y+1)*o.Cells+x)*o.Orientations:])
				normalizeClipped(block, 1e-5)
			}
		}
		return nil
	}
}

// count adds each pixel's gradient to the histograms of the cells.
func (o *HOG) count(cells []float32, im splits.Image) {
	places := make([][2]vote, im.Width)
	for i := range places {
		if places[i] = [2]vote{{i / o.Cell, 1}}; o.Soft {
			places[i] = alongLine((float64(i)+0.5)/float64(o.Cell), o.Cells)
		}
	}
	for y := range im.Height {
		for x := range im.Width {
			dy, dx := steepest(im, y, x)
			if dy < 0 || (dy == 0 && dx < 0) {
				dy, dx = -dy, -dx
			}
			size := math.Sqrt(dy*dy+dx*dx) / float64(o.Cell*o.Cell)
			angle := math.Atan2(dy, dx) / math.Pi * float64(o.Orientations)
			bins := [2]vote{{min(int(angle), o.Orientations-1), 1}}
			if o.Soft {
				bins = aroundCircle(angle, o.Orientations)
			}
			for _, row := range places[y] {
				for _, column := range places[x] {
					cell, weight := cells[(row.index*o.Cells+column.index)*o.Orientations:], size*row.weight*column.weight
					cell[bins[0].index] += float32(weight * bins[0].weight)
					cell[bins[1].index] += float32(weight * bins[1].weight)
				}
			}
		}
	}
}

// steepest returns the central differences of the channel that changes most. A difference across the border is 0.
func steepest(im splits.Image, y, x int) (dy, dx float64) {
	line := im.Width * im.Channels
	for at := y*line + x*im.Channels; at < y*line+(x+1)*im.Channels; at++ {
		var down, right float64
		if y > 0 && y < im.Height-1 {
			down = float64(im.Pixels[at+line]) - float64(im.Pixels[at-line])
		}
		if x > 0 && x < im.Width-1 {
			right = float64(im.Pixels[at+im.Channels]) - float64(im.Pixels[at-im.Channels])
		}
		if down*down+right*right > dy*dy+dx*dx {
			dy, dx = down, right
		}
	}
	return dy, dx
}

// normalizeClipped is Lowe's normalisation: to norm 1, then no value above 0.2, then to norm 1 again.
// A vector whose norm is well below floor stays near zero.
func normalizeClipped(x []float32, floor float64) {
	norm := math.Sqrt(float64(kernel.Dot(x, x)))
	kernel.ZipRight(kernel.Minimum, x, x, float32(0.2*math.Hypot(norm, floor)))
	clipped := math.Sqrt(float64(kernel.Dot(x, x)))
	kernel.Scale(float32(1/math.Hypot(clipped, floor*math.Hypot(norm, floor))), x)
}

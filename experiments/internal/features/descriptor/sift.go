package descriptor

import (
	"fmt"
	"math"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/kernel"
)

// A SIFT descriptor is 4×4 cells, each a histogram of 8 directions for each channel.
const (
	siftCells      = 4
	siftDirections = 8
)

// chromaGain makes up for the colour channels' gradients being far weaker than those of intensity.
const chromaGain = 2

// SIFT is dense SIFT, in the opponent colour space of van de Sande, Gevers and Snoek: upright descriptors of one
// size, on a regular grid. Each is the square root of Lowe's vector, scaled to norm 1 unless its patch is nearly flat.
type SIFT struct {
	Cell     int     `option:"cell" json:"cell" help:"pixels along each side of a cell; a patch is 4×4 cells" min:"1" max:"64"`
	Stride   int     `option:"stride" json:"stride" help:"distance between patches, in pixels" min:"1"`
	Color    bool    `option:"color" json:"color" help:"describe the two opponent colour channels as well as intensity"`
	Contrast float64 `option:"contrast" json:"contrast" help:"the gradient, for pixels from 0 to 1, below which a patch fades towards zero" above:"0"`
}

func (o *SIFT) channels() int {
	if o.Color {
		return 3
	}
	return 1
}

// Length returns the number of values in one descriptor.
func (o *SIFT) Length() int { return siftCells * siftCells * siftDirections * o.channels() }

// field is one image's histograms of direction about every pixel, from which any descriptor is 16 copies.
type field struct {
	*SIFT
	width        int
	down, across int // patches
	cells        []float32
	scratch      [3][]float32
}

// load makes the field that of im.
func (f *field) load(im splits.Image) error {
	side := siftCells * f.Cell
	if min(im.Height, im.Width) < side {
		return fmt.Errorf("at %d×%d it is smaller than a %d×%d patch; resize it first, or choose a smaller cell", im.Height, im.Width, side, side)
	}
	if err := checkUnitRange(im); err != nil {
		return err
	}
	f.width, f.down, f.across = im.Width, (im.Height-side)/f.Stride+1, (im.Width-side)/f.Stride+1
	depth := siftDirections * f.channels()
	votes, blurred := sized(&f.scratch[0], im.Height*im.Width*depth), sized(&f.scratch[1], im.Height*im.Width*depth)
	f.vote(votes, f.opponent(im), im.Height)

	// Each pixel is shared among the nearest cells, which is a triangular filter along each axis.
	// Entry (y, x) is then the cell whose top left pixel that is.
	line := im.Width * depth
	for d := -f.Cell; d < 2*f.Cell; d++ {
		if w := f.weight(d); w > 0 {
			addShifted(blurred, votes, d*line, w)
		}
	}
	clear(votes)
	for d := -f.Cell; d < 2*f.Cell; d++ {
		for y, w := 0, f.weight(d); w > 0 && y <= im.Height-f.Cell; y++ {
			addShifted(votes[y*line:][:line], blurred[y*line:][:line], d*depth, w)
		}
	}
	f.cells = votes
	return nil
}

// weight is the share that a cell has in the pixel that lies d beyond its first. The shares sum to 1.
func (f *field) weight(d int) float32 {
	cell := float64(f.Cell)
	return float32((1 - math.Abs(float64(d)+0.5-cell/2)/cell) / cell)
}

// addShifted adds w × src[i+shift] to dst[i] wherever both exist.
func addShifted(dst, src []float32, shift int, w float32) {
	if shift >= 0 {
		kernel.Axpy(w, src[shift:], dst[:len(dst)-shift])
	} else {
		kernel.Axpy(w, src[:len(src)+shift], dst[-shift:])
	}
}

// opponent returns the planes of intensity, red against green, and yellow against blue.
func (f *field) opponent(im splits.Image) []float32 {
	n := im.Height * im.Width
	planes := sized(&f.scratch[2], 3*n)
	if im.Channels == 1 {
		copy(planes, im.Pixels)
		return planes
	}
	for i := range n {
		r, g, b := im.Pixels[3*i], im.Pixels[3*i+1], im.Pixels[3*i+2]
		planes[i], planes[n+i], planes[2*n+i] = (r+g+b)/3, (r-g)*(chromaGain/2.449490), (r+g-2*b)*(chromaGain/4.242641)
	}
	return planes
}

// vote splits each gradient between the two nearest of eight directions, as the sides of a parallelogram, which needs no arc tangent.
func (f *field) vote(votes, planes []float32, height int) {
	width, channels := f.width, f.channels()
	for c := range channels {
		plane := planes[c*height*width:]
		for y := range height {
			above, here, below := plane[max(y-1, 0)*width:], plane[y*width:], plane[min(y+1, height-1)*width:]
			for x := range width {
				dy, dx := (below[x]-above[x])/2, (here[min(x+1, width-1)]-here[max(x-1, 0)])/2
				// Directions count in eighths of a turn, from the right through downwards.
				left, up := math.Float32bits(dx)>>31, math.Float32bits(dy)>>31
				ax, ay := abs(dx), abs(dy)
				both := min(ax, ay)
				bins := votes[((y*width+x)*channels+c)*siftDirections:][:siftDirections]
				bins[4*left], bins[2+4*up], bins[1+4*up+2*(left^up)] = ax-both, ay-both, math.Sqrt2*both
			}
		}
	}
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// describe writes the descriptor of patch number n, in reading order.
func (f *field) describe(out []float32, n int) {
	depth, y, x := siftDirections*f.channels(), n/f.across*f.Stride, n%f.across*f.Stride
	for i := range siftCells {
		for j := range siftCells {
			copy(out[(i*siftCells+j)*depth:][:depth], f.cells[((y+i*f.Cell)*f.width+x+j*f.Cell)*depth:])
		}
	}
	kernel.Scale(1/(kernel.Sum(out)+float32(siftCells*siftCells*f.Contrast)), out)
	kernel.Map(kernel.Sqrt, out, out)
}

package descriptor

import (
	"math"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/features/picture"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
)

// GIST is Oliva and Torralba's description of a scene: the mean response of Gabor filters in each cell of a grid, by
// scale (finest first), orientation, row and column. The grey image is resized to a square, and its local contrast
// is evened out first.
//
// Each filter passes only part of the spectrum, and a response need only be sampled as finely as it varies. So the
// Fourier transforms are small matrix products over just those frequencies and places, and not full FFTs.
type GIST struct {
	Size         int  `option:"size" json:"size" help:"height and width that the image is resized to; for small images, their own" min:"8" max:"512"`
	Scales       int  `option:"scales" json:"scales" help:"filter frequencies, from 0.3 cycles a pixel down by factors of 1.85" min:"1" max:"8"`
	Orientations int  `option:"orientations" json:"orientations" help:"filter directions at each scale" min:"2" max:"32"`
	Grid         int  `option:"grid" json:"grid" help:"cells along each side" min:"1" max:"32"`
	Root         bool `option:"root" json:"root" help:"take square roots, which evens out strong and weak responses"`
}

// NewGIST returns the default options, which give 512 values.
func NewGIST() GIST { return GIST{Size: 128, Scales: 4, Orientations: 8, Grid: 4, Root: true} }

// Validate checks that a cell holds a pixel.
func (o *GIST) Validate() error {
	if o.Grid > o.Size {
		return fault.Atf("grid", "%d cells do not fit in %d pixels; choose a coarser grid or a larger size", o.Grid, o.Size)
	}
	return nil
}

// Width returns the descriptor's length.
func (o *GIST) Width() int { return o.Scales * o.Orientations * o.Grid * o.Grid }

// period is the side of the image with its mirrored border, which keeps one edge from wrapping round to the other.
func (o *GIST) period() int { return o.Size + 2*(o.Size/8) }

// transfer is the gain of one filter at a frequency in cycles a pixel.
func (o *GIST) transfer(scale, orientation int, fy, fx float64) float64 {
	radial := math.Hypot(fy, fx)/(0.3/math.Pow(1.85, float64(scale))) - 1
	angular := math.Remainder(math.Atan2(fy, fx)+math.Pi*float64(orientation)/float64(o.Orientations), 2*math.Pi)
	return math.Exp(-3.5*radial*radial - math.Pi*float64(o.Orientations*o.Orientations)/32*angular*angular)
}

// GaborBank is a GIST's filters, which any number of Funcs can share.
type GaborBank struct {
	GIST
	blur     []float32 // Size × Size: the prefilter's Gaussian along one axis
	analysis []float32 // 2·period × Size: the cosines and then the sines of the transform, with the mirroring folded in
	filters  []gabor
}

// gabor is one filter, cut down to the box of frequencies where it is not negligible.
type gabor struct {
	top, left, height, width int // frequency index i stands for i − period/2 cycles
	gains                    []float32
	samples                  int       // of the response along each side
	down                     []float32 // 2·samples × 2·height: the inverse transform down the columns, in real form
	across                   []float32 // width × 2·samples: the cosines beside the sines of the one along the rows
}

// Bank builds the filters.
func (o *GIST) Bank() *GaborBank {
	n, size := o.period(), o.Size
	b := &GaborBank{GIST: *o, blur: make([]float32, size*size), analysis: make([]float32, 2*n*size)}
	mirror := func(i int) int {
		i = (i%(2*size) + 2*size) % (2 * size)
		return min(i, 2*size-1-i)
	}
	for f := range n {
		for i := -(n - size) / 2; i < (n+size)/2; i++ {
			sin, cos := math.Sincos(-2 * math.Pi * float64((f-n/2)*i) / float64(n))
			b.analysis[f*size+mirror(i)] += float32(cos / float64(n))
			b.analysis[(n+f)*size+mirror(i)] += float32(sin / float64(n))
		}
	}
	// The prefilter's gain is one half at 4 cycles an image.
	sigma := float64(size) * math.Sqrt(math.Ln2/2) / (4 * math.Pi)
	for i := range size {
		row := b.blur[i*size : (i+1)*size]
		for d := -int(4*sigma) - 1; d <= int(4*sigma)+1; d++ {
			row[mirror(i+d)] += float32(math.Exp(-float64(d*d) / (2 * sigma * sigma)))
		}
		kernel.Scale(1/kernel.Sum(row), row)
	}
	for scale := range o.Scales {
		for orientation := range o.Orientations {
			b.filters = append(b.filters, o.filter(scale, orientation))
		}
	}
	return b
}

func (o *GIST) filter(scale, orientation int) gabor {
	const negligible = 1e-3
	n := o.period()
	gains := make([]float32, n*n)
	top, left, bottom, right := n/2, n/2, n/2, n/2
	for y := range n {
		for x := range n {
			if gain := o.transfer(scale, orientation, float64(y-n/2)/float64(n), float64(x-n/2)/float64(n)); gain > negligible {
				gains[y*n+x] = float32(gain)
				top, left, bottom, right = min(top, y), min(left, x), max(bottom, y), max(right, x)
			}
		}
	}
	g := gabor{top: top, left: left, height: bottom - top + 1, width: right - left + 1}
	for y := top; y <= bottom; y++ {
		g.gains = append(g.gains, gains[y*n+left:y*n+right+1]...)
	}
	// Samples lie two pixels apart at the finest scale and farther at the others, with at least 8 along a cell.
	g.samples = o.Grid * max(int(math.Ceil(float64(o.Size/o.Grid)/2/math.Pow(1.85, float64(scale)))), 8)
	m := g.samples
	g.down, g.across = make([]float32, 4*m*g.height), make([]float32, 2*m*g.width)
	for i := range m {
		wave := func(f int) (sin, cos float32) {
			s, c := math.Sincos(2 * math.Pi * float64(f-n/2) * ((float64(i)+0.5)*float64(o.Size)/float64(m) - 0.5) / float64(n))
			return float32(s), float32(c)
		}
		re, im := g.down[i*2*g.height:], g.down[(m+i)*2*g.height:]
		for y := range g.height {
			sin, cos := wave(top + y)
			re[y], re[g.height+y], im[y], im[g.height+y] = cos, -sin, sin, cos
		}
		for x := range g.width {
			g.across[x*2*m+m+i], g.across[x*2*m+i] = wave(left + x)
		}
	}
	return g
}

// Func returns the descriptor, which does not depend on the pixels' range.
func (b *GaborBank) Func() Func {
	var scratch [4][]float32
	return func(out []float32, im splits.Image) error {
		n, size := b.period(), b.Size
		x := b.prefilter(picture.Resize(picture.Grey(im), size, size).Pixels, &scratch)
		half, spectrum := sized(&scratch[1], 2*n*size), sized(&scratch[2], 4*n*n)
		kernel.Gemm(false, false, 2*n, size, size, 1, b.analysis, size, x, size, 0, half, size)
		kernel.Gemm(false, true, 2*n, 2*n, size, 1, half, size, b.analysis, size, 0, spectrum, 2*n)
		combine(spectrum, n)
		clear(out)
		for i, g := range b.filters {
			passed := sized(&scratch[0], 2*len(g.gains))
			for y := range g.height {
				gains, from := g.gains[y*g.width:][:g.width], spectrum[(g.top+y)*2*n+g.left:]
				kernel.Zip(kernel.Mul, passed[y*g.width:][:g.width], gains, from)
				kernel.Zip(kernel.Mul, passed[(g.height+y)*g.width:][:g.width], gains, from[n:])
			}
			m := g.samples
			half, response := sized(&scratch[1], 2*m*g.width), sized(&scratch[3], 4*m*m)
			kernel.Gemm(false, false, 2*m, g.width, 2*g.height, 1, g.down, 2*g.height, passed, g.width, 0, half, g.width)
			kernel.Gemm(false, false, 2*m, 2*m, g.width, 1, half, g.width, g.across, 2*m, 0, response, 2*m)
			combine(response, m)
			b.average(out[i*b.Grid*b.Grid:], response, m)
		}
		if b.Root {
			kernel.Map(kernel.Sqrt, out, out)
		}
		return nil
	}
}

// combine takes the four real products of [Re A; Im A] [Re B, Im B], each n×n, and leaves [Re AB, Im AB] in the top half.
func combine(products []float32, n int) {
	for y := range n {
		upper, lower := products[y*2*n:][:2*n], products[(n+y)*2*n:][:2*n]
		kernel.Zip(kernel.Sub, upper[:n], upper[:n], lower[n:])
		kernel.Zip(kernel.Add, upper[n:], upper[n:], lower[:n])
	}
}

// average adds the mean modulus of an m×m complex response in each cell to cells.
func (b *GaborBank) average(cells, response []float32, m int) {
	each := m / b.Grid
	for y := range m {
		line := response[y*2*m:][:2*m]
		kernel.Map(kernel.Square, line, line)
		kernel.Zip(kernel.Add, line[:m], line[:m], line[m:])
		kernel.Map(kernel.Sqrt, line[:m], line[:m])
		for x := range b.Grid {
			cells[y/each*b.Grid+x] += kernel.Sum(line[x*each:][:each]) / float32(each*each)
		}
	}
}

// prefilter stretches the pixels to 0 to 255, takes their logarithm, and removes its local mean and local contrast.
func (b *GaborBank) prefilter(pixels []float32, scratch *[4][]float32) []float32 {
	size := b.Size
	x, half, smooth := sized(&scratch[0], size*size), sized(&scratch[1], size*size), sized(&scratch[2], size*size)
	low, high := slices.Min(pixels), slices.Max(pixels)
	if high-low <= 1e-6*max(high, -low) { // flat but for rounding
		return x
	}
	blur := func(in []float32) {
		kernel.Gemm(false, false, size, size, size, 1, b.blur, size, in, size, 0, half, size)
		kernel.Gemm(false, true, size, size, size, 1, half, size, b.blur, size, 0, smooth, size)
	}
	kernel.ZipRight(kernel.Sub, x, pixels, low)
	kernel.Scale(255/(high-low), x)
	kernel.Map(kernel.Log1p, x, x)
	blur(x)
	kernel.Zip(kernel.Sub, x, x, smooth)
	kernel.Map(kernel.Square, smooth, x)
	blur(smooth)
	kernel.Map(kernel.Sqrt, smooth, smooth)
	kernel.ZipRight(kernel.Add, smooth, smooth, 0.2)
	kernel.Zip(kernel.Div, x, x, smooth)
	return x
}

package descriptor

import (
	"fmt"

	"github.com/harmonium/harmonium/experiments/internal/features/picture"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
)

// HSV is the share of an image's pixels in each cell of hue × saturation × value, the last varying fastest.
type HSV struct {
	Bins []int `option:"bins" json:"bins" help:"bins of hue, saturation and value" min:"1" max:"64"`
	Soft bool  `option:"soft" json:"soft" help:"share each pixel among the nearest bins, so that a small change of colour is a small change of histogram"`
	Root bool  `option:"root" json:"root" help:"take square roots, so that Euclidean distance is Hellinger's"`
}

// NewHSV returns the default options.
func NewHSV() HSV { return HSV{Bins: []int{8, 4, 2}, Soft: true, Root: true} }

// Validate checks the number of axes.
func (o *HSV) Validate() error {
	if len(o.Bins) != 3 {
		return fault.Atf("bins", "bins is [hue, saturation, value], such as [8, 4, 2], and this is %v", o.Bins)
	}
	return nil
}

// Width returns the descriptor's length.
func (o *HSV) Width() int { return o.Bins[0] * o.Bins[1] * o.Bins[2] }

// Func returns the descriptor, which takes pixels from 0 to 1.
func (o *HSV) Func() Func {
	counts := make([]float64, o.Width())
	return func(out []float32, im splits.Image) error {
		if err := checkUnitRange(im); err != nil {
			return err
		}
		clear(counts)
		for p := picture.Spread(im, 3).Pixels; len(p) > 0; p = p[3:] {
			h, s, v := toHSV(float64(p[0]), float64(p[1]), float64(p[2]))
			saturations, values := o.bins(s, 1), o.bins(v, 2)
			for _, hue := range o.bins(h, 0) {
				for _, saturation := range saturations {
					at, weight := (hue.index*o.Bins[1]+saturation.index)*o.Bins[2], hue.weight*saturation.weight
					counts[at+values[0].index] += weight * values[0].weight
					counts[at+values[1].index] += weight * values[1].weight
				}
			}
		}
		for i, n := range counts {
			out[i] = float32(n / float64(im.Height*im.Width))
		}
		if o.Root {
			kernel.Map(kernel.Sqrt, out, out)
		}
		return nil
	}
}

// bins places x, from 0 to 1, on an axis. Hue, axis 0, is a circle.
func (o *HSV) bins(x float64, axis int) [2]vote {
	n := o.Bins[axis]
	switch {
	case !o.Soft:
		return [2]vote{{min(int(x*float64(n)), n-1), 1}}
	case axis == 0:
		return aroundCircle(x*float64(n), n)
	}
	return alongLine(x*float64(n), n)
}

func checkUnitRange(im splits.Image) error {
	for _, p := range im.Pixels {
		if p < 0 || p > 1 {
			return fmt.Errorf("this step takes pixels from 0 to 1, and one is %g; put {type: scale, divisor: 255} before it, or remove the step that moved them", p)
		}
	}
	return nil
}

// toHSV gives a grey pixel the hue 0.
func toHSV(r, g, b float64) (h, s, v float64) {
	v = max(r, g, b)
	chroma := v - min(r, g, b)
	switch {
	case chroma == 0:
		return 0, 0, v
	case v == b:
		h = 4 + (r-g)/chroma
	case v == g:
		h = 2 + (b-r)/chroma
	case g < b:
		h = 6 + (g-b)/chroma
	default:
		h = (g - b) / chroma
	}
	return h / 6, chroma / v, v
}

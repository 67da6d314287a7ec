package features

import (
	"fmt"
	"math"

	"github.com/harmonium/harmonium/experiments/internal/features/picture"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/fault"
)

func init() {
	Steps.Register("grey", "turn colour images into their luma", func() Step { return &grey{} })
	Steps.Register("resize", "resample images to a size, or by a factor, without aliasing", func() Step { return &resize{} })
	Steps.Register("pad", "set each image in the middle of a larger one", func() Step { return &pad{} })
}

type grey struct{}

func (*grey) apply(j *job, in splits.Block, _ state) (splits.Block, error) {
	if err := needImages(in); err != nil || picture.Channels(in) == 1 {
		return in, err
	}
	height, width := 0, 0
	if in.Matrix != nil {
		height, width = in.Shape[0], in.Shape[1]
	}
	return j.mapImages(in, height, width, 1, func(im splits.Image) (splits.Image, error) { return picture.Grey(im), nil })
}

type resize struct {
	Size   []int    `option:"size" json:"size" help:"the new height and width" min:"1" max:"16384"`
	Factor *float64 `option:"factor" json:"factor" help:"in place of size: multiplies each image's own height and width" above:"0" max:"16"`
}

// Validate asks for exactly one of the options.
func (o *resize) Validate() error {
	if (len(o.Size) == 0) == (o.Factor == nil) {
		return fault.Inputf("resize takes either size: [height, width] or a factor")
	}
	if o.Factor != nil {
		return nil
	}
	return checkSize(o.Size)
}

func checkSize(size []int) error {
	if len(size) != 2 || min(size[0], size[1]) < 1 {
		return fault.Atf("size", "a size is [height, width], and this is %v", size)
	}
	return nil
}

func (o *resize) sizeFor(height, width int) (int, int) {
	if o.Factor == nil {
		return o.Size[0], o.Size[1]
	}
	times := func(n int) int { return max(int(math.Round(float64(n)**o.Factor)), min(n, 1)) }
	return times(height), times(width)
}

func (o *resize) apply(j *job, in splits.Block, _ state) (splits.Block, error) {
	if err := needImages(in); err != nil {
		return in, err
	}
	height, width := o.sizeFor(0, 0)
	if in.Matrix != nil {
		height, width = o.sizeFor(in.Shape[0], in.Shape[1])
	}
	return j.mapImages(in, height, width, max(picture.Channels(in), j.channels), func(im splits.Image) (splits.Image, error) {
		height, width := o.sizeFor(im.Height, im.Width)
		return picture.Resize(im, height, width), nil
	})
}

type pad struct {
	Size  []int   `option:"size,required" json:"size" help:"the new height and width" min:"1" max:"16384"`
	Value float64 `option:"value" json:"value" help:"fills the border"`
}

// Validate checks the size.
func (o *pad) Validate() error { return checkSize(o.Size) }

func (o *pad) apply(j *job, in splits.Block, _ state) (splits.Block, error) {
	if err := needImages(in); err != nil {
		return in, err
	}
	height, width := o.Size[0], o.Size[1]
	return j.mapImages(in, height, width, max(picture.Channels(in), j.channels), func(im splits.Image) (splits.Image, error) {
		if im.Height > height || im.Width > width {
			return im, fmt.Errorf("at %d×%d it does not fit in %d×%d; resize it first", im.Height, im.Width, height, width)
		}
		return picture.Pad(im, height, width, float32(o.Value)), nil
	})
}

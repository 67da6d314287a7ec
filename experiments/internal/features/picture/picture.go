// Package picture changes single images: their size, colour, border and contrast.
// No function changes the pixels of an image that it is given, though it may return them.
package picture

import (
	"math"

	"github.com/harmonium/harmonium/experiments/internal/splits"
)

// New returns a black image.
func New(height, width, channels int) splits.Image {
	return splits.Image{Height: height, Width: width, Channels: channels, Pixels: make([]float32, height*width*channels)}
}

// Shape returns the Shape of a block of such images.
func Shape(height, width, channels int) []int {
	if channels == 1 {
		return []int{height, width}
	}
	return []int{height, width, channels}
}

// Missing returns whether some, and whether all, of an image's pixels are NaN. An empty image is wholly missing.
func Missing(im splits.Image) (some, all bool) {
	n := 0
	for _, p := range im.Pixels {
		if math.IsNaN(float64(p)) {
			n++
		}
	}
	all = n == len(im.Pixels)
	return n > 0 || all, all
}

// Grey returns the luma of an RGB image, 0.299 R + 0.587 G + 0.114 B, and the mean of the channels of any other.
func Grey(im splits.Image) splits.Image {
	if im.Channels <= 1 {
		return im
	}
	out := New(im.Height, im.Width, 1)
	for i := range out.Pixels {
		p, sum := im.Pixels[i*im.Channels:(i+1)*im.Channels], 0.0
		if len(p) == 3 {
			sum = 0.299*float64(p[0]) + 0.587*float64(p[1]) + 0.114*float64(p[2])
		} else {
			for _, c := range p {
				sum += float64(c) / float64(len(p))
			}
		}
		out.Pixels[i] = float32(sum)
	}
	return out
}

// Spread repeats a grey image in the given number of channels. Any other image is returned as it is.
func Spread(im splits.Image, channels int) splits.Image {
	if im.Channels != 1 || channels == 1 {
		return im
	}
	out := New(im.Height, im.Width, channels)
	for i := range out.Pixels {
		out.Pixels[i] = im.Pixels[i/channels]
	}
	return out
}

// Channels returns the most channels that an image of the block has.
func Channels(b splits.Block) int {
	channels := 1
	if len(b.Shape) > 2 {
		channels = b.Shape[2]
	}
	for _, im := range b.Images {
		channels = max(channels, im.Channels)
	}
	return channels
}

// Pad sets an image in the middle of a border of the given value. The image must fit.
func Pad(im splits.Image, height, width int, value float32) splits.Image {
	out := New(height, width, im.Channels)
	for i := range out.Pixels {
		out.Pixels[i] = value
	}
	top, left, line := (height-im.Height)/2, (width-im.Width)/2, im.Width*im.Channels
	for y := range im.Height {
		copy(out.Pixels[((top+y)*width+left)*im.Channels:], im.Pixels[y*line:(y+1)*line])
	}
	return out
}

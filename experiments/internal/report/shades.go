package report

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"

	"github.com/harmonium/harmonium/models"
)

// A sheet's palette holds 2 × steps + 1 shades for weights from −1 to 1, and then greys from black to white for its text.
const (
	steps     = 119
	textGreys = 256 - (2*steps + 1)
)

func paletteOf(negative, zero, positive [3]float64) (palette color.Palette) {
	mix := func(from, to [3]float64, t float64) color.Color {
		at := func(i int) uint8 { return uint8(math.Round(from[i] + t*(to[i]-from[i]))) }
		return color.RGBA{at(0), at(1), at(2), 255}
	}
	for i := range steps {
		palette = append(palette, mix(negative, zero, float64(i)/steps))
	}
	for i := range steps + 1 {
		palette = append(palette, mix(zero, positive, float64(i)/steps))
	}
	for i := range textGreys {
		palette = append(palette, mix([3]float64{}, [3]float64{255, 255, 255}, float64(i)/(textGreys-1)))
	}
	return palette
}

// shades returns the palette for these filters and what it means. Colour filters have none.
// With several views zero is pale, so that those which a unit reaches stand out.
func (p pictures) shades() (color.Palette, string) {
	switch {
	case slices.ContainsFunc(p, func(f models.Filters) bool { return channels(f) == 3 }):
		return nil, "Grey is zero."
	case len(p) > 1:
		return paletteOf([3]float64{0x00, 0x4a, 0x96}, [3]float64{0xf1, 0xf1, 0xf1}, [3]float64{0xc4, 0x3c, 0x00}), "Orange is positive and blue negative."
	}
	return paletteOf([3]float64{}, [3]float64{128, 128, 128}, [3]float64{255, 255, 255}), "Grey is zero, white positive and black negative."
}

// blank returns a white image.
func (p pictures) blank(bounds image.Rectangle) draw.Image {
	if palette, _ := p.shades(); palette != nil {
		return &image.Paletted{Pix: slices.Repeat([]uint8{255}, bounds.Dx()*bounds.Dy()), Stride: bounds.Dx(), Rect: bounds, Palette: palette}
	}
	out := image.NewRGBA(bounds)
	draw.Draw(out, bounds, image.White, image.Point{}, draw.Src)
	return out
}

// paintFilter draws one filter on an image from blank. Of a filter that is neither grey nor RGB, it draws the first channel.
func paintFilter(out draw.Image, corner image.Point, f models.Filters, weights []float64, largest float64, zoom int) {
	level := func(w, half float64) uint8 {
		if w /= largest; !finite(w) {
			w = 0
		}
		return uint8(math.Round(half * (1 + w)))
	}
	depth, width := channels(f), f.Shape[1]
	for i := range len(weights) / depth {
		pixel, at := weights[i*depth:], corner.Add(image.Pt(i%width, i/width).Mul(zoom))
		switch out := out.(type) {
		case *image.Paletted:
			index := level(pixel[0], steps)
			for n := range zoom * zoom {
				out.SetColorIndex(at.X+n%zoom, at.Y+n/zoom, index)
			}
		case *image.RGBA:
			r, g, b := pixel[0], pixel[0], pixel[0]
			if depth == 3 {
				g, b = pixel[1], pixel[2]
			}
			c := color.RGBA{level(r, 127.5), level(g, 127.5), level(b, 127.5), 255}
			for n := range zoom * zoom {
				out.SetRGBA(at.X+n%zoom, at.Y+n/zoom, c)
			}
		}
	}
}

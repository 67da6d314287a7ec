package report

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
	"github.com/harmonium/harmonium/internal/dense"
)

// Gallery is some rows of a view of images, such as samples or reconstructions.
type Gallery struct {
	Name, Title, Note string
	Shape             []int           // of an image: height, width and perhaps channels
	Layers            []*dense.Matrix // the same row of each is drawn one above another
	Data              *dense.Matrix   // real rows of the view, whose least and greatest values are black and white
}

const (
	galleryWidth  = 720 // in pixels, unless the images need more
	galleryAcross = 8
	galleryDown   = 4
	// Images that stand one above another are closer than their neighbours are.
	layerGap, tileGap = 2, 12
)

var missingColour = color.RGBA{0x56, 0xb4, 0xe9, 0xff}

// GalleryRows returns how many images of so many values a gallery has room for.
func GalleryRows(values int) int { return min(max(mostValues/values, 2), galleryAcross*galleryDown) }

func drawGalleries(out *folder, galleries []Gallery) (figures []figure) {
	for _, g := range galleries {
		values := slices.DeleteFunc(slices.Clone(dense.Values[float64](g.Data)), func(x float64) bool { return !finite(x) })
		if len(values) == 0 {
			continue
		}
		black, white := slices.Min(values), slices.Max(values)
		note := fmt.Sprintf("%s Black is %s or less, and white %s or more.", g.Note, chart.Number(black, 3), chart.Number(white, 3))
		if slices.ContainsFunc(g.Layers, (*dense.Matrix).HasMissing) {
			note += " Blue is missing."
		}
		png := out.encodePNG(g.sheet(black, white))
		figures = append(figures, figure{Title: g.Title, Note: note, Image: dataURL("image/png", png), Files: []link{out.bytes(out.fileName(g.Name)+".png", png)}})
	}
	return figures
}

func (g Gallery) sheet(black, white float64) *image.RGBA {
	height, width, count := g.Shape[0], g.Shape[1], g.Layers[0].Rows
	across := min(galleryAcross, int(math.Ceil(math.Sqrt(float64(2*count))))) // Fewer images are shown larger.
	zoom := max(galleryWidth/across/max(height, width), 1)
	layer := zoom*height + layerGap
	step := image.Pt(zoom*width+tileGap/2, len(g.Layers)*layer-layerGap+tileGap)
	out := image.NewRGBA(image.Rect(0, 0, across*step.X-tileGap/2, (count+across-1)/across*step.Y-tileGap))
	draw.Draw(out, out.Rect, image.White, image.Point{}, draw.Src)
	row := make([]float64, g.Layers[0].Cols)
	depth := len(row) / (height * width)
	for n := range count {
		for k, rows := range g.Layers {
			corner := image.Pt(n%across*step.X, n/across*step.Y+k*layer)
			rows.ReadRow(row, n)
			for i := range height * width {
				at, colour := corner.Add(image.Pt(i%width, i/width).Mul(zoom)), colourOf(row[i*depth:][:depth], black, white)
				for j := range zoom * zoom {
					out.SetRGBA(at.X+j%zoom, at.Y+j/zoom, colour)
				}
			}
		}
	}
	return out
}

// colourOf shades one pixel. Of one that is neither grey nor RGB, it takes the first channel.
func colourOf(pixel []float64, black, white float64) color.RGBA {
	if slices.ContainsFunc(pixel, math.IsNaN) {
		return missingColour
	}
	level := func(x float64) uint8 {
		switch {
		case x <= black:
			return 0
		case x >= white:
			return math.MaxUint8
		}
		return uint8(math.Round(math.MaxUint8 * (x - black) / (white - black)))
	}
	if len(pixel) == 3 {
		return color.RGBA{level(pixel[0]), level(pixel[1]), level(pixel[2]), math.MaxUint8}
	}
	grey := level(pixel[0])
	return color.RGBA{grey, grey, grey, math.MaxUint8}
}

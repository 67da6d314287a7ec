package report

import (
	"bytes"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/dense"
)

func TestGalleriesDrawEachPixelInItsPlace(t *testing.T) {
	grey := func(level uint8) color.RGBA { return color.RGBA{level, level, level, math.MaxUint8} }
	row := func(values ...float64) *dense.Matrix { return dense.Of(1, len(values), values) }
	for name, c := range map[string]struct {
		gallery Gallery
		want    [][]color.RGBA
		note    string
	}{
		"grey, in two layers": {
			Gallery{Shape: []int{2, 3}, Data: row(10, 20, nan), Layers: []*dense.Matrix{row(10, 12, 14, 16, 18, 20), row(-5, 99, nan, math.Inf(1), 10, 10)}},
			[][]color.RGBA{{grey(0), grey(51), grey(102)}, {grey(153), grey(204), grey(255)}, {grey(0), grey(255), missingColour}, {grey(255), grey(0), grey(0)}},
			"Black is 10 or less, and white 20 or more. Blue is missing.",
		},
		"colour": {
			Gallery{Shape: []int{1, 2, 3}, Data: row(0, 255), Layers: []*dense.Matrix{row(1, 2, 3, 40, 50, 60)}},
			[][]color.RGBA{{{1, 2, 3, 255}, {40, 50, 60, 255}}},
			"white 255 or more.",
		},
	} {
		c.gallery.Name = "samples-x"
		dir, page := written(t, &Run{Galleries: []Gallery{c.gallery}})
		sheet, err := png.Decode(bytes.NewReader(read(t, dir, "figures", "samples-x.png")))
		if err != nil || !strings.Contains(page, c.note) {
			t.Fatalf("%s: %v, or the page lacks %q", name, err, c.note)
		}
		zoom := sheet.Bounds().Dy() / len(c.want)
		for y, want := range c.want {
			var got []color.RGBA
			for x := range want {
				got = append(got, color.RGBAModel.Convert(sheet.At(x*zoom+zoom/2, y*zoom+zoom/2)).(color.RGBA))
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: line %d is %v, want %v", name, y, got, want)
			}
		}
	}
}

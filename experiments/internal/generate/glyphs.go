package generate

import (
	"fmt"
	"image"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// side is the height and width of every generated image.
const side = 28

// oversample is how much finer than an image the grid is on which its strokes are thickened.
const oversample = 4

// style is a typeface and the changes made to it.
type style struct {
	face   *sfnt.Font
	slant  float64 // the shift to the right for each unit of height
	width  float64 // a factor
	weight int     // what each side of a stroke gains, in 1/oversample of a pixel
}

type point struct{ x, y float64 }

// outline is some text as closed polygons, with y running down.
type outline [][]point

// trace returns the outline of text, set in face.
func trace(face *sfnt.Font, text string) (outline, error) {
	var (
		out    outline
		buffer sfnt.Buffer
		pen    float64
		size   = fixed.I(256)
	)
	for _, letter := range text {
		glyph, err := face.GlyphIndex(&buffer, letter)
		if err != nil || glyph == 0 {
			return nil, fmt.Errorf("it has no %q", letter)
		}
		advance, err := face.GlyphAdvance(&buffer, glyph, size, font.HintingNone)
		if err != nil {
			return nil, err
		}
		segments, err := face.LoadGlyph(&buffer, glyph, size, nil)
		if err != nil {
			return nil, err
		}
		if len(segments) < 3 {
			return nil, fmt.Errorf("its %q is blank", letter)
		}
		for _, s := range segments {
			out = out.add(s, pen)
		}
		pen += float64(advance)
	}
	return out, nil
}

// add appends a segment that is moved right by pen, cutting a curve into straight pieces.
func (o outline) add(s sfnt.Segment, pen float64) outline {
	var args [3]point
	for i, p := range s.Args {
		args[i] = point{pen + float64(p.X), float64(p.Y)}
	}
	if s.Op == sfnt.SegmentOpMoveTo || len(o) == 0 {
		return append(o, []point{args[0]})
	}
	polygon := &o[len(o)-1]
	degree := int(s.Op-sfnt.SegmentOpLineTo) + 1
	controls := append([]point{(*polygon)[len(*polygon)-1]}, args[:degree]...)
	pieces := 1 + 4*(degree-1)
	for i := 1; i <= pieces; i++ {
		*polygon = append(*polygon, bezier(controls, float64(i)/float64(pieces)))
	}
	return o
}

// bezier evaluates a curve of degree at most 3 by de Casteljau's rule.
func bezier(controls []point, t float64) point {
	var p [4]point
	for n := copy(p[:], controls) - 1; n > 0; n-- {
		for i := range n {
			p[i] = point{p[i].x + t*(p[i+1].x-p[i].x), p[i].y + t*(p[i+1].y-p[i].y)}
		}
	}
	return p[0]
}

// move replaces each point p with f(p), and returns the corners of the box around the result.
func (o outline) move(f func(point) point) (low, high point) {
	low, high = point{math.Inf(1), math.Inf(1)}, point{math.Inf(-1), math.Inf(-1)}
	for _, polygon := range o {
		for i, p := range polygon {
			p = f(p)
			polygon[i] = p
			low, high = point{min(low.x, p.x), min(low.y, p.y)}, point{max(high.x, p.x), max(high.y, p.y)}
		}
	}
	return low, high
}

// pose says where text lies in its image.
type pose struct {
	height float64 // in pixels
	turn   float64 // in radians
	shift  point   // from the centre, in pixels
}

// render returns text as white on black. Text that is too wide for the image is squeezed to fit.
func (s style) render(text string, at pose) ([]float32, error) {
	const fine, widest = side * oversample, side - 3
	o, err := trace(s.face, text)
	if err != nil {
		return nil, err
	}
	low, high := o.move(func(p point) point { return point{s.width*p.x - s.slant*p.y, p.y} })
	if high.x <= low.x || high.y <= low.y {
		return nil, fmt.Errorf("its %q is blank", text)
	}
	scaleY := at.height / (high.y - low.y)
	scaleX := min(scaleY, widest/(high.x-low.x))
	sin, cos := math.Sincos(at.turn)
	o.move(func(p point) point {
		x, y := scaleX*(p.x-(low.x+high.x)/2), scaleY*(p.y-(low.y+high.y)/2)
		return point{oversample * (side/2 + at.shift.x + cos*x - sin*y), oversample * (side/2 + at.shift.y + sin*x + cos*y)}
	})

	r := vector.NewRasterizer(fine, fine)
	for _, polygon := range o {
		r.MoveTo(float32(polygon[0].x), float32(polygon[0].y))
		for _, p := range polygon[1:] {
			r.LineTo(float32(p.x), float32(p.y))
		}
		r.ClosePath()
	}
	ink := image.NewAlpha(r.Bounds())
	r.Draw(ink, ink.Rect, image.Opaque, image.Point{})
	cover := ink.Pix
	for range s.weight {
		cover = thicken(cover, fine)
	}
	pixels := make([]float32, side*side)
	for i, c := range cover {
		pixels[i/fine/oversample*side+i%fine/oversample] += float32(c)
	}
	for i := range pixels {
		pixels[i] /= 255 * oversample * oversample
	}
	return pixels, nil
}

// thicken gives each cell of an n×n grid the most ink among itself and its four neighbours.
func thicken(cover []uint8, n int) []uint8 {
	out := make([]uint8, len(cover))
	for y := 1; y < n-1; y++ {
		for i := y*n + 1; i < (y+1)*n-1; i++ {
			out[i] = max(cover[i], cover[i-1], cover[i+1], cover[i-n], cover[i+n])
		}
	}
	return out
}

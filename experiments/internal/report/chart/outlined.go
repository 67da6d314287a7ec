package chart

import (
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// outlined is a PDF canvas that draws text as shapes. vgpdf's own text garbles whatever is not ASCII,
// and embeds a whole font in every file.
type outlined struct {
	*vgpdf.Canvas
	buffer sfnt.Buffer
}

// FillString implements vg.Canvas.
func (c *outlined) FillString(face font.Face, pen vg.Point, label string) {
	em := fixed.I(int(face.Face.UnitsPerEm()))
	scale := face.Font.Size / vg.Length(em)
	var path vg.Path
	var last vg.Point
	for _, r := range label {
		glyph, _ := face.Face.GlyphIndex(&c.buffer, r) // glyph 0, an empty box, stands for any that is lacking
		segments, _ := face.Face.LoadGlyph(&c.buffer, glyph, em, nil)
		for _, s := range segments {
			var p [3]vg.Point
			for i, arg := range s.Args {
				p[i] = vg.Point{X: pen.X + scale*vg.Length(arg.X), Y: pen.Y - scale*vg.Length(arg.Y)}
			}
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(p[0])
			case sfnt.SegmentOpLineTo:
				path.Line(p[0])
			case sfnt.SegmentOpQuadTo: // PDF has only cubic curves
				path.CubeTo(last.Add(p[0].Scale(2)).Scale(1.0/3), p[1].Add(p[0].Scale(2)).Scale(1.0/3), p[1])
			case sfnt.SegmentOpCubeTo:
				path.CubeTo(p[0], p[1], p[2])
			}
			last = path[len(path)-1].Pos
		}
		pen.X += face.Width(string(r))
	}
	if len(path) > 0 {
		c.Fill(path)
	}
}

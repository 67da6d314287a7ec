package report

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"slices"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// The widths of the pictures, in pixels.
const (
	sheetWidth = 1080
	briefWidth = 730
)

// drawFilters writes figures/filters.png, and returns a figure for each group of units in it.
// brief is a few of each group, for the first screen.
func drawFilters(out *folder, r *Run) (brief, figures []figure) {
	p := picturesOf(r)
	if len(p) == 0 {
		return nil, nil
	}
	noun := r.noun()
	groups := p.groups(r.Findings.Structure, noun)
	if len(groups) == 0 { // Every unit is dead, and their noise is still worth seeing.
		groups = p.groups(nil, noun)
	}
	_, note := p.shades()
	if len(p) > 1 {
		var views []string
		for _, f := range p {
			views = append(views, f.View)
		}
		note = "Each tile is one " + noun + ": " + strings.Join(views, " beside ") + ", on one scale. " + note
	}
	var sheets, excerpts []image.Image
	var rows [][]any
	wide, narrow := p.tiling(sheetWidth), p.tiling(briefWidth)
	longest := len(slices.MaxFunc(groups, func(a, b group) int { return len(a.units) - len(b.units) }).units)
	for _, t := range []*tiling{&wide, &narrow} { // a few units are shown larger
		t.across = max(min(t.across, longest), (t.across+1)/2)
	}
	for _, g := range groups {
		sheet := p.sheet(g.units, wide)
		sheets = append(sheets, sheet)
		excerpts = append(excerpts, p.sheet(g.units[:min(len(g.units), max(6/len(groups), 1)*narrow.across)], narrow))
		f := figure{Title: g.title, Image: dataURL("image/png", out.encodePNG(sheet)), Wide: true}
		if len(g.units) < g.total {
			f.Title += fmt.Sprintf(", of which %d are shown", len(g.units))
		}
		figures = append(figures, f)
		for n, unit := range g.units {
			rows = append(rows, []any{g.name, n / wide.across, n % wide.across, unit})
		}
	}
	last := &figures[len(figures)-1]
	last.Note = note
	last.Files = []link{
		out.bytes("filters.png", out.encodePoster(p, groups, sheets)),
		out.table("filters.csv", []string{"group", "row", "column", "unit"}, rows),
	}
	excerpt := out.encodePoster(p, groups, excerpts[:min(len(excerpts), 6)])
	return []figure{{
		Title: "A look at the " + noun + "s", Note: note, Image: dataURL("image/png", excerpt),
		Files: []link{out.bytes("filters-brief.png", excerpt)},
	}}, figures
}

func (f *folder) encodePoster(p pictures, groups []group, sheets []image.Image) []byte {
	poster, err := p.poster(groups, sheets)
	f.fail(err)
	return f.encodePNG(poster)
}

// poster sets the groups' sheets one under another, each below its title.
func (p pictures) poster(groups []group, sheets []image.Image) (image.Image, error) {
	const margin, heading = 12, 32
	var size image.Point
	for _, sheet := range sheets {
		size = image.Pt(max(size.X, sheet.Bounds().Dx()), size.Y+heading+sheet.Bounds().Dy()+margin)
	}
	out := p.blank(image.Rect(0, 0, size.X+2*margin, size.Y))
	typeface, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return out, err
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: 20, DPI: 72})
	if err != nil {
		return out, err
	}
	y := 0
	for i, sheet := range sheets {
		y += heading
		(&font.Drawer{Dst: out, Src: image.Black, Face: face, Dot: fixed.P(margin, y-9)}).DrawString(groups[i].title)
		paste(out, image.Pt(margin, y), sheet)
		y += sheet.Bounds().Dy() + margin
	}
	return out, nil
}

// paste is draw.Draw, which has no quick way between images of one palette.
func paste(out draw.Image, at image.Point, sheet image.Image) {
	to, ok := out.(*image.Paletted)
	from, _ := sheet.(*image.Paletted)
	if !ok || from == nil {
		draw.Draw(out, sheet.Bounds().Add(at), sheet, image.Point{}, draw.Src)
		return
	}
	for y := range from.Rect.Dy() {
		copy(to.Pix[to.PixOffset(at.X, at.Y+y):], from.Pix[y*from.Stride:(y+1)*from.Stride])
	}
}

func (f *folder) encodePNG(im image.Image) []byte {
	var buffer bytes.Buffer
	f.fail((&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&buffer, im))
	return buffer.Bytes()
}

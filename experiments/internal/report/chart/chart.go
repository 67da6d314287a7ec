// Package chart draws a few kinds of figure with gonum/plot, in one style, as SVG and PDF.
//
// It takes any numbers and any text: what is not finite is left out, and labels are cleaned, wrapped and, if very long, shortened.
// Series differ in shape or dash as well as in colour, and the colours are Okabe and Ito's, for colour-blind readers.
package chart

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	labels "github.com/harmonium/harmonium/internal/text"
)

// A chart is this wide, so that its text is still legible on a telephone.
const (
	width    vg.Length = 340
	margin   vg.Length = 6
	fontSize vg.Length = 10
	line     vg.Length = 14 // the height of a row of text
	leading  vg.Length = 11 // from one line of a label to the next
)

// mostLines bounds the name of a row or a column.
const mostLines = 4

var (
	ink   = color.RGBA{0x22, 0x28, 0x30, 0xff}
	faint = color.RGBA{0xe3, 0xe6, 0xea, 0xff}
	grey  = color.RGBA{0x9a, 0xa1, 0xa9, 0xff}

	palette = []color.RGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xd5, 0x5e, 0x00, 0xff},
		{0x56, 0xb4, 0xe9, 0xff}, {0xcc, 0x79, 0xa7, 0xff}, {0x00, 0x00, 0x00, 0xff},
	}
)

// Chart is one or more panels above a legend.
type Chart struct {
	panels []*plot.Plot
	across int
	height vg.Length // of a row of panels
	legend []key
}

// key is one entry of a legend.
type key struct {
	label string
	paint func(c draw.Canvas, centre vg.Point)
}

// Grid sets charts of one panel each in rows, above the first one's legend.
func Grid(charts []*Chart, across int, height float64) *Chart {
	out := &Chart{across: across, height: vg.Length(height), legend: charts[0].legend}
	for _, c := range charts {
		title := &c.panels[0].Title.Text
		*title = wrap(*title, (width-3*margin)/vg.Length(across)-8, 3)
		out.height = max(out.height, vg.Length(height)+extraHeight(*title))
		out.panels = append(out.panels, c.panels...)
	}
	return out
}

// Titled puts a title above the chart's panel, for a Grid.
func (c *Chart) Titled(title string) *Chart {
	c.panels[0].Title.Text = title
	return c
}

func textStyle() text.Style {
	return text.Style{Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: fontSize}, Handler: plot.DefaultTextHandler}
}

func newChart(height vg.Length, xLabel, yLabel string) (*Chart, *plot.Plot) {
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.TextStyle.Font, p.Title.TextStyle.Color, p.Title.Padding = textStyle().Font, ink, 3
	p.X.Label.Text, p.Y.Label.Text = wrap(xLabel, 170, 3), wrap(yLabel, 160, 3)
	height += extraHeight(p.X.Label.Text)
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Label.TextStyle.Font, a.Tick.Label.Font = textStyle().Font, textStyle().Font
		a.Label.TextStyle.Color, a.Tick.Label.Color, a.Color, a.Tick.Color = ink, ink, grey, grey
		a.Label.Padding, a.Tick.Length, a.Padding, a.Tick.Marker = 4, 3, 4, roundTicks{}
	}
	return &Chart{panels: []*plot.Plot{p}, across: 1, height: height}, p
}

// painter is a plot.Plotter that is given the maps from the data to the canvas.
type painter func(c draw.Canvas, x, y func(float64) vg.Length)

func (f painter) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	f(c, x, y)
}

// Render returns the chart in both formats.
func (c *Chart) Render() (svg, pdf []byte, err error) {
	defer func() { // gonum/plot reports what it cannot draw by panicking
		if r := recover(); r != nil {
			err = fmt.Errorf("cannot draw a figure: %v", r)
		}
	}()
	places, legendHeight := c.layOutLegend()
	rows := (len(c.panels) + c.across - 1) / c.across
	height := vg.Length(rows)*c.height + legendHeight + 2*margin
	var files [2]bytes.Buffer
	for i, canvas := range []vg.CanvasWriterTo{&fitted{Canvas: vgsvg.New(width, height)}, &outlined{Canvas: vgpdf.New(width, height)}} {
		page := draw.New(canvas)
		fill(page, color.White, page.Path())
		tiles := draw.Tiles{Rows: rows, Cols: c.across, PadX: 8, PadY: 6, PadLeft: margin, PadRight: 2 * margin, PadTop: margin, PadBottom: margin + legendHeight}
		for n, p := range c.panels {
			p.Draw(tiles.At(page, n%c.across, n/c.across))
		}
		style := textStyle()
		style.YAlign = text.YCenter
		for n, k := range c.legend {
			at := vg.Point{X: places[n].X, Y: margin + legendHeight - places[n].Y}
			k.paint(page, at.Add(vg.Point{X: swatch / 2}))
			page.FillText(style, at.Add(vg.Point{X: swatch + 3}), k.label)
		}
		if _, err := canvas.WriteTo(&files[i]); err != nil {
			return nil, nil, err
		}
	}
	return files[0].Bytes(), files[1].Bytes(), nil
}

const swatch vg.Length = 16

// layOutLegend wraps the keys like words. Each place is a key's left end, measured down from the legend's top.
func (c *Chart) layOutLegend() (places []vg.Point, height vg.Length) {
	at := vg.Point{X: width, Y: -2}
	for _, k := range c.legend {
		length := swatch + 3 + textStyle().Width(k.label)
		if at.X+length > width-margin {
			at = vg.Point{X: 2 * margin, Y: at.Y + line}
		}
		places, height = append(places, at), at.Y+line/2
		at.X += length + 6
	}
	return places, height
}

func fill(c draw.Canvas, colour color.Color, path vg.Path) {
	if len(path) > 0 {
		c.SetColor(colour)
		c.Fill(path)
	}
}

func box(x0, y0, x1, y1 vg.Length) vg.Path {
	return vg.Rectangle{Min: vg.Point{X: x0, Y: y0}, Max: vg.Point{X: x1, Y: y1}}.Path()
}

// drawable leaves room for the differences that scaling an axis takes.
func drawable(x float64) bool { return math.Abs(x) < 1e300 }

// wrap breaks a label into lines of at most the given length. If it needs more than most, its middle is left out.
func wrap(label string, length vg.Length, most int) string {
	measure := func(line string) float64 { return textStyle().Width(line).Points() }
	for room := vg.Length(most) * length; ; room *= 0.9 {
		if lines := labels.Wrap(clean(label, room), length.Points(), measure); len(lines) <= most || room < length {
			return strings.Join(lines, "\n")
		}
	}
}

// extraHeight returns what the lines after the first add to the tallest of some wrapped labels.
func extraHeight(wrapped ...string) (extra vg.Length) {
	for _, label := range wrapped {
		extra = max(extra, leading*vg.Length(strings.Count(label, "\n")))
	}
	return extra
}

// clean makes text fit on one line of at most the given length, in characters that XML allows. Both of its ends are kept.
func clean(label string, length vg.Length) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, label))
	label = string(runes)
	for keep := min(len(runes)-1, 200); keep > 1 && textStyle().Width(label) > length; keep -= 1 + keep/16 {
		label = string(runes[:(keep+1)/2]) + "…" + string(runes[len(runes)-keep/2:])
	}
	return label
}

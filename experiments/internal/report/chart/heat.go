package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	shades    = 16
	mostNames = 26  // along a side
	mostBins  = 256 // along a side; beyond that, a cell stands for several
)

// Heat is a table of values from 0 up, drawn in shades of one colour.
type Heat struct {
	XLabel, YLabel string
	Rows           []string
	Columns        []string    // nil for a numeric axis
	Values         [][]float64 // by row
	Top            float64     // gets the darkest shade; 0 means the largest value
	Percent        bool        // for the legend
	Labels         [][]string  // optional text in each cell
	Dividers       []int       // columns that have a line before them
}

func shade(level int) color.Color {
	light, dark, t := [3]float64{0xf4, 0xf8, 0xfc}, [3]float64{0x00, 0x45, 0x80}, float64(level)/shades
	mix := func(i int) uint8 { return uint8(light[i] + t*(dark[i]-light[i])) }
	return color.RGBA{mix(0), mix(1), mix(2), 0xff}
}

// Chart draws the table, which has at least one cell.
func (h Heat) Chart() *Chart {
	rows, cols := len(h.Rows), len(h.Values[0])
	c, p := newChart(40, h.XLabel, h.YLabel)
	rowNames := nameAxis(&p.Y, h.Rows, true, mostNames, 110, mostLines)
	c.height += max(min(vg.Length(rows)*min(max(240/vg.Length(rows), line), 36), 280), roomFor(rowNames))
	if h.Columns == nil {
		Axis{Whole: true, Zero: true}.fit(&p.X, []float64{float64(cols)}, 6)
	} else {
		const axisLabelAndMargins = 42
		c.height += nameColumns(&p.X, h.Columns, width-axisLabelAndMargins-longest(rowNames))
	}
	if h.Top == 0 {
		for _, row := range h.Values {
			for _, v := range row {
				if drawable(v) {
					h.Top = max(h.Top, v)
				}
			}
		}
	}
	p.X.Padding, p.Y.Padding = 2, 2
	p.Add(painter(h.paintCells), painter(h.paintOver))
	for level := 0; level <= shades && h.Top > 0; level += shades / 4 {
		value := h.Top * float64(level) / shades
		label := Number(value, 2)
		if h.Percent {
			label = Number(100*value, 2) + "%"
		}
		c.legend = append(c.legend, key{label, func(c draw.Canvas, at vg.Point) {
			fill(c, shade(level), box(at.X-swatch/2, at.Y-4, at.X+swatch/2, at.Y+4))
		}})
	}
	return c
}

// nameColumns writes names along an axis of the given length, upright if they are too wide for their columns.
// It returns the height that they need beyond one line.
func nameColumns(a *plot.Axis, names []string, length vg.Length) vg.Length {
	const tallest = 360
	pitch := length / vg.Length(min(len(names), mostNames))
	if longest(nameAxis(a, names, false, mostNames, tallest, 1))+2 <= pitch {
		return 0
	}
	a.Tick.Label.Rotation, a.Tick.Label.XAlign, a.Tick.Label.YAlign = math.Pi/2, text.XRight, text.YCenter
	lines := min(max(int((pitch-3)/leading), 1), mostLines)
	scale := min(pitch/fontSize, 1) // Narrow columns get smaller letters.
	a.Tick.Label.Font.Size *= scale
	return scale * longest(nameAxis(a, names, false, mostNames, tallest/vg.Length(min(lines, 3)), lines))
}

func longest(names []string) (length vg.Length) {
	for _, name := range names {
		length = max(length, textStyle().Width(name))
	}
	return length
}

func (h Heat) level(v float64) int {
	if v /= h.Top; v > 0 {
		return int(math.Round(shades * min(v, 1)))
	}
	return 0
}

// paintCells makes one path of each shade, and one box of each run of equal cells, which keeps a large table's file small.
func (h Heat) paintCells(c draw.Canvas, x, y func(float64) vg.Length) {
	rows, cols := len(h.Rows), len(h.Values[0])
	down, across := (rows+mostBins-1)/mostBins, (cols+mostBins-1)/mostBins
	var paths [shades + 1]vg.Path
	paths[0] = box(x(0), y(0), x(float64(cols)), y(float64(rows)))
	for top := 0; top < rows; top += down {
		bottom, levels := min(top+down, rows), make([]int, (cols+across-1)/across)
		for _, row := range h.Values[top:bottom] {
			for j, v := range row {
				// Among named columns a lone high cell matters. Along a numeric axis, the largest would darken the whole picture.
				if h.Columns != nil || j%across == 0 {
					levels[j/across] = max(levels[j/across], h.level(v))
				}
			}
		}
		for from, to := 0, 0; from < len(levels); from = to {
			level := levels[from]
			for to < len(levels) && levels[to] == level {
				to++
			}
			if level > 0 {
				paths[level] = append(paths[level], box(x(float64(from*across)), y(float64(top)), x(float64(min(to*across, cols))), y(float64(bottom)))...)
			}
		}
	}
	for level, path := range paths {
		fill(c, shade(level), path)
	}
}

func (h Heat) paintOver(c draw.Canvas, x, y func(float64) vg.Length) {
	for _, column := range h.Dividers {
		c.StrokeLine2(draw.LineStyle{Color: palette[1], Width: 1}, x(float64(column)), c.Min.Y, x(float64(column)), c.Max.Y)
	}
	for i := 1; h.Columns == nil && i < len(h.Rows) && len(h.Rows) <= mostNames; i++ {
		c.StrokeLine2(draw.LineStyle{Color: color.White, Width: 1.5}, c.Min.X, y(float64(i)), c.Max.X, y(float64(i)))
	}
	style := textStyle()
	style.XAlign, style.YAlign, style.Font.Size = text.XCenter, text.YCenter, fontSize-2
	if slices.ContainsFunc(slices.Concat(h.Labels...), func(label string) bool { return style.Width(label) > x(1)-x(0) }) {
		return
	}
	for i, labels := range h.Labels {
		for j, label := range labels {
			if style.Color = ink; h.level(h.Values[i][j]) > shades*9/16 {
				style.Color = color.White
			}
			c.FillText(style, vg.Point{X: x(float64(j) + 0.5), Y: y(float64(i) + 0.5)}, label)
		}
	}
}

package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// MostSeries is how many series can be told apart.
const MostSeries = 28

// Series is some points that share a look. A series with a name is in the legend.
type Series struct {
	Name      string
	X, Y      []float64
	Low, High []float64 // optional intervals about Y
	Muted     bool      // grey, as a background to the others
}

// look is how series number n is drawn.
type look struct {
	colour color.Color
	n      int
}

func lookOf(n int, s Series) look {
	if s.Muted {
		return look{colour: faint}
	}
	return look{palette[n%len(palette)], n}
}

func (l look) stroke() draw.LineStyle {
	dashes := [][]vg.Length{nil, {6, 2}, {2, 2}, {6, 2, 2, 2}}
	return draw.LineStyle{Color: l.colour, Width: 1.5, Dashes: dashes[l.n%len(dashes)]}
}

// mark returns a dot, a triangle, a square or a diamond.
func (l look) mark(centre vg.Point, radius vg.Length) (path vg.Path) {
	shape := []struct{ corners, turn, size float64 }{{10, 0, 1}, {3, 0, 1.35}, {4, 0.5, 1.2}, {4, 0, 1.3}}[l.n%4]
	for i := 0.0; i < shape.corners; i++ {
		sin, cos := math.Sincos(2 * math.Pi * (i + shape.turn) / shape.corners)
		path.Line(centre.Add(vg.Point{X: vg.Length(sin), Y: vg.Length(cos)}.Scale(radius * vg.Length(shape.size))))
	}
	path[0].Type = vg.MoveComp
	path.Close()
	return path
}

func newXY(x, y Axis, series []Series) (*Chart, *plot.Plot) {
	c, p := newChart(200, x.Label, y.Label)
	var xs, ys []float64
	for _, s := range series {
		xs, ys = append(xs, s.X...), slices.Concat(ys, s.Y, s.Low, s.High)
	}
	x.fit(&p.X, xs, 6)
	y.fit(&p.Y, ys, 6)
	return c, p
}

// Lines joins the points of each series, with a gap at any that is not finite. Short series have their points marked.
func Lines(x, y Axis, series []Series) *Chart {
	c, p := newXY(x, y, series)
	p.Add(rules(&p.Y, false))
	for n, s := range series {
		l, marked := lookOf(n, s), len(s.X) <= 20
		p.Add(painter(func(c draw.Canvas, x, y func(float64) vg.Length) {
			runs, marks := [][]vg.Point{nil}, vg.Path{}
			for i := range s.X {
				if !drawable(s.X[i]) || !drawable(s.Y[i]) {
					runs = append(runs, nil)
					continue
				}
				at, run := vg.Point{X: x(s.X[i]), Y: y(s.Y[i])}, &runs[len(runs)-1]
				if alone := len(*run) == 0 && (i+1 == len(s.Y) || !drawable(s.Y[i+1])); marked || alone {
					marks = append(marks, l.mark(at, 2.6)...)
				}
				*run = append(*run, at)
				if s.Low != nil && drawable(s.Low[i]) && drawable(s.High[i]) {
					whisker(c, l.colour, vg.Point{X: at.X, Y: y(s.Low[i])}, vg.Point{X: at.X, Y: y(s.High[i])}, vg.Point{X: 2.5})
				}
			}
			c.StrokeLines(l.stroke(), runs...)
			fill(c, l.colour, marks)
		}))
		if s.Name != "" {
			c.legend = append(c.legend, key{clean(s.Name, 290), func(c draw.Canvas, at vg.Point) {
				if c.StrokeLine2(l.stroke(), at.X-swatch/2, at.Y, at.X+swatch/2, at.Y); marked {
					fill(c, l.colour, l.mark(at, 2.6))
				}
			}})
		}
	}
	return c
}

// MarkX draws a vertical line across a chart of one panel, and names it in the legend.
func (c *Chart) MarkX(at float64, label string) {
	p, style := c.panels[0], draw.LineStyle{Color: ink, Width: 0.75, Dashes: []vg.Length{2, 2}}
	p.X.Min, p.X.Max = min(p.X.Min, at), max(p.X.Max, at)
	p.Add(painter(func(c draw.Canvas, x, _ func(float64) vg.Length) {
		c.StrokeLine2(style, x(at), c.Min.Y, x(at), c.Max.Y)
	}))
	c.legend = append(c.legend, key{label, func(c draw.Canvas, centre vg.Point) {
		c.StrokeLine2(style, centre.X, centre.Y-fontSize/2, centre.X, centre.Y+fontSize/2)
	}})
}

// ExplainWhiskers ends the legend with what the chart's whiskers stand for.
func (c *Chart) ExplainWhiskers(meaning string) {
	c.legend = append(c.legend, key{meaning, func(c draw.Canvas, centre vg.Point) {
		half := vg.Point{X: swatch/2 - 2}
		whisker(c, ink, centre.Sub(half), centre.Add(half), vg.Point{Y: 2.5})
	}})
}

// whisker draws an interval with a bar of twice the given offset across each end.
func whisker(c draw.Canvas, colour color.Color, from, to, offset vg.Point) {
	c.StrokeLines(draw.LineStyle{Color: colour, Width: 1},
		[]vg.Point{from, to}, []vg.Point{from.Sub(offset), from.Add(offset)}, []vg.Point{to.Sub(offset), to.Add(offset)})
}

// Scatter marks the points of each series.
func Scatter(x, y Axis, series []Series, radius float64) *Chart {
	c, p := newXY(x, y, series)
	c.height = 240
	for n, s := range slices.Backward(series) { // so that the first lies on top
		l := lookOf(n, s)
		p.Add(painter(func(c draw.Canvas, x, y func(float64) vg.Length) {
			var marks vg.Path
			for i := range s.X {
				if drawable(s.X[i]) && drawable(s.Y[i]) {
					marks = append(marks, l.mark(vg.Point{X: x(s.X[i]), Y: y(s.Y[i])}, vg.Length(radius))...)
				}
			}
			fill(c, l.colour, marks)
		}))
		if s.Name != "" {
			c.legend = slices.Insert(c.legend, 0, key{clean(s.Name, 290), func(c draw.Canvas, at vg.Point) {
				fill(c, l.colour, l.mark(at.Add(vg.Point{X: 3}), 3.2))
			}})
		}
	}
	return c
}

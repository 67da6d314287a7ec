package chart

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Row is a named value.
type Row struct {
	Name      string
	Value     float64
	Low, High float64 // for Intervals
	Group     int     // rows of one group share a look; a negative one is grey
}

func (r Row) look() look {
	if r.Group < 0 {
		return look{colour: grey}
	}
	return lookOf(r.Group, Series{})
}

func newRows(x Axis, rows []Row, values []float64) (*Chart, *plot.Plot) {
	c, p := newChart(36, x.Label, "")
	names := make([]string, len(rows))
	for i, r := range rows {
		names[i] = r.Name
	}
	names = nameAxis(&p.Y, names, true, len(rows), 150, mostLines)
	c.height += max(vg.Length(len(rows))*min(max(160/vg.Length(len(rows)), line), 24), roomFor(names))
	x.fit(&p.X, values, 4)
	return c, p
}

// Bars draws a bar from zero for each row, and writes its value, which is not negative, at the end.
func Bars(x Axis, rows []Row) *Chart {
	values := []float64{0}
	for _, r := range rows {
		values = append(values, 1.12*r.Value) // room for the number
	}
	c, p := newRows(x, rows, values)
	p.Add(painter(func(c draw.Canvas, x, y func(float64) vg.Length) {
		style := textStyle()
		style.YAlign = text.YCenter
		for i, r := range rows {
			top := float64(i)
			fill(c, r.look().colour, box(x(0), y(top+0.15), x(r.Value), y(top+0.85)))
			c.FillText(style, vg.Point{X: x(r.Value) + 3, Y: y(top + 0.5)}, Number(r.Value, 6))
		}
	}))
	return c
}

// Intervals marks each row's value on its interval.
func Intervals(x Axis, rows []Row) *Chart {
	var values []float64
	for _, r := range rows {
		values = append(values, r.Value, r.Low, r.High)
	}
	c, p := newRows(x, rows, values)
	p.Y.Padding = 8
	p.Add(rules(&p.X, true), painter(func(c draw.Canvas, x, y func(float64) vg.Length) {
		for i, r := range rows {
			level, l := y(float64(i)+0.5), r.look()
			if drawable(r.Low) && drawable(r.High) {
				whisker(c, l.colour, vg.Point{X: x(r.Low), Y: level}, vg.Point{X: x(r.High), Y: level}, vg.Point{Y: 3})
			}
			if drawable(r.Value) {
				fill(c, l.colour, l.mark(vg.Point{X: x(r.Value), Y: level}, 3.2))
			}
		}
	}))
	return c
}

package chart

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Strips gives each series a named row, with a point for each of its X and a bar at their mean.
func Strips(x Axis, series []Series, radius float64) *Chart {
	const spread = 0.6 // of a row's height, so that points hide each other less
	var rows []Row
	var values []float64
	for _, s := range series {
		rows, values = append(rows, Row{Name: s.Name, Value: stat.Mean(s.X, nil)}), append(values, s.X...)
	}
	c, p := newRows(x, rows, values)
	c.height += min(16*vg.Length(len(rows)), 100)
	p.Y.Padding = 8
	p.Add(rules(&p.X, true), painter(func(c draw.Canvas, x, y func(float64) vg.Length) {
		for n, s := range series {
			l, top := look{colour: palette[n%len(palette)]}, float64(n)
			var marks vg.Path
			for i, value := range s.X {
				if offset := spread * (math.Mod(0.5+float64(i)*math.Phi, 1) - 0.5); drawable(value) {
					marks = append(marks, l.mark(vg.Point{X: x(value), Y: y(top + 0.5 + offset)}, vg.Length(radius))...)
				}
			}
			fill(c, l.colour, marks)
			if mean := rows[n].Value; drawable(mean) {
				c.StrokeLine2(draw.LineStyle{Color: ink, Width: 1.5}, x(mean), y(top+0.1), x(mean), y(top+0.9))
			}
		}
	}))
	return c
}

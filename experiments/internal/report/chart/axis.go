package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Axis describes a numeric axis.
type Axis struct {
	Label   string
	Whole   bool      // only whole numbers are marked
	Percent bool      // 1 is marked as 100%
	Zero    bool      // the range includes 0
	Log     bool      // the scale is logarithmic, if every value is positive
	Few     bool      // has room for only a few marks
	Marks   []float64 // the values to mark, in order, in place of round ones
}

// fit sets a's range and ticks for the values.
func (x Axis) fit(a *plot.Axis, values []float64, most int) {
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !drawable(v) })
	if x.Zero || len(values) == 0 {
		values = append(values, 0)
	}
	a.Min, a.Max = slices.Min(values), slices.Max(values)
	if size := max(-a.Min, a.Max); a.Max-a.Min <= 1e-9*size || size < 1e-290 {
		gap := 0.1 * size
		if x.Whole || size < 1e-290 {
			gap = max(gap, 1)
		}
		a.Min, a.Max = a.Min-gap, a.Max+gap
	}
	ticks := roundTicks{Axis: x, most: most}
	if x.Few {
		ticks.most = 3
	}
	if ticks.Log = x.Log && a.Min > 0; ticks.Log {
		a.Min = max(a.Min, 1e-290)
		a.Scale = plot.LogScale{}
	}
	a.Tick.Marker = ticks
}

// roundTicks marks multiples of 1, 2 or 5 times a power of ten, briefly at any magnitude.
type roundTicks struct {
	Axis
	most int
}

// Ticks implements plot.Ticker.
func (t roundTicks) Ticks(low, high float64) (ticks []plot.Tick) {
	values := t.Marks
	if values == nil && t.Log && high > 100*low {
		for _, power := range t.round(math.Log10(low), math.Log10(high), true) {
			values = append(values, math.Pow(10, power))
		}
	} else if values == nil {
		values = t.round(low, high, t.Whole)
		if len(values) < 2 { // one mark gives no scale
			t.most *= 2
			values = t.round(low, high, t.Whole)
		}
	}
	var scale plot.Normalizer = plot.LinearScale{}
	if t.Log {
		scale = plot.LogScale{}
	}
	last := -1.0
	for _, v := range values {
		tick := plot.Tick{Value: v, Label: Number(v, 10)}
		if t.Percent {
			tick.Label = Number(100*v, 10) + "%"
		}
		if at := scale.Normalize(low, high, v); t.Marks == nil || at-last > 0.1 { // or labels would collide
			ticks, last = append(ticks, tick), at
		}
	}
	return ticks
}

func (t roundTicks) round(low, high float64, whole bool) (values []float64) {
	least := (high - low) / float64(max(t.most, 2))
	step := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if factor*step >= least {
			step *= factor
			break
		}
	}
	if whole {
		step = max(step, 1)
	}
	for i := math.Ceil(low / step); i*step <= high+1e-9*step && len(values) <= t.most; i++ {
		values = append(values, min(max(i*step, low), high))
	}
	return values
}

// Number spells x with at most the given significant digits, and with an exponent only if it is very large or small.
func Number(x float64, digits int) string {
	short := strconv.FormatFloat(x, 'g', digits, 64)
	rounded, _ := strconv.ParseFloat(short, 64) // it was just formatted
	switch size := math.Abs(x); {
	case size == 0:
		return "0"
	case size >= 1e-4 && size < 1e6:
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return short
}

// nameAxis gives each name a unit of the axis, the first at the top if downwards. Of more names than most, only some
// are written. It returns those, each wrapped to a length and a number of lines.
func nameAxis(a *plot.Axis, names []string, downwards bool, most int, length vg.Length, lines int) (written []string) {
	var ticks plot.ConstantTicks
	for i := 0; i < len(names); i += (len(names) + most - 1) / most {
		label := wrap(names[i], length, lines)
		written = append(written, label)
		ticks = append(ticks, plot.Tick{Value: float64(i) + 0.5, Label: strings.ReplaceAll(label, "\n", " \n") + " "})
	}
	a.Min, a.Max, a.Tick.Marker, a.Width, a.Tick.Length, a.Padding = 0, float64(max(len(names), 1)), ticks, 0, 0, 2
	if downwards {
		a.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	}
	return written
}

// roomFor returns the height in which wrapped names, one under another, do not touch. It is 0 if each is one line.
func roomFor(names []string) vg.Length {
	if extra := extraHeight(names...); extra > 0 {
		return vg.Length(len(names)) * (line + extra + 2)
	}
	return 0
}

// rules draws a faint line across the panel at each tick of an axis.
func rules(a *plot.Axis, vertical bool) painter {
	return func(c draw.Canvas, x, y func(float64) vg.Length) {
		style := draw.LineStyle{Color: faint, Width: 0.5}
		for _, tick := range a.Tick.Marker.Ticks(a.Min, a.Max) {
			if vertical {
				c.StrokeLine2(style, x(tick.Value), c.Min.Y, x(tick.Value), c.Max.Y)
			} else {
				c.StrokeLine2(style, c.Min.X, y(tick.Value), c.Max.X, y(tick.Value))
			}
		}
	}
}

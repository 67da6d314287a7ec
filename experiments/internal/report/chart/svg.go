package chart

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// fitted is an SVG canvas that states the length of each piece of text. A reader who lacks the font
// may be shown a wider one, in which labels would otherwise run under the bars or off the edge.
type fitted struct {
	*vgsvg.Canvas
	lengths []vg.Length
}

// FillString implements vg.Canvas.
func (c *fitted) FillString(face font.Face, pen vg.Point, label string) {
	label = strings.Join(strings.Fields(label), " ") // as SVG would show it
	c.lengths = append(c.lengths, face.Width(label))
	c.Canvas.FillString(face, pen, label)
}

// WriteTo implements io.WriterTo.
func (c *fitted) WriteTo(w io.Writer) (int64, error) {
	var plain, out bytes.Buffer
	if _, err := c.Canvas.WriteTo(&plain); err != nil {
		return 0, err
	}
	// Arial and Helvetica have the same widths as Liberation Sans.
	svg := strings.ReplaceAll(plain.String(), `"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`)
	for i, piece := range strings.Split(svg, "<text ") {
		if i > 0 {
			fmt.Fprintf(&out, `<text textLength="%.2f" lengthAdjust="spacingAndGlyphs" `, c.lengths[i-1].Points())
		}
		out.WriteString(piece)
	}
	return out.WriteTo(w)
}

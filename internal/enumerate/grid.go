package enumerate

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/layers"
)

// Grid stands for all the values of a variable, so that a weighted sum over it is a sum or an integral over them.
type Grid struct {
	Values     [][]float64
	LogWeights []float64

	cutBelow, cutAbove bool // whether the support goes on beyond it
}

// AtEdge reports whether a point is the last before a part of the support that the grid leaves out.
func (g Grid) AtEdge(point int) bool {
	return g.cutBelow && point == 0 || g.cutAbove && point == len(g.Values)-1
}

// NewGrid lists the values of v, a unit or a one-hot group, if they are finitely many.
// Otherwise it has the given number of points around a value: a run of counts, or points that lie closest there and
// reach to about 70 times scale.
func NewGrid(v layers.Block, points int, around, scale float64) Grid {
	s := v.Family.Support()
	var g Grid
	add := func(weight float64, value ...float64) {
		g.Values, g.LogWeights = append(g.Values, value), append(g.LogWeights, math.Log(weight))
	}
	switch {
	case !math.IsInf(v.States(), 0):
		for i := range int(v.States()) {
			add(1, make([]float64, v.Size)...)
			v.State(g.Values[i], i)
		}
	case s.Discrete:
		first := max(math.Ceil(s.Min), math.Round(around)-float64(points/2))
		for x := first; x < first+float64(points) && x <= s.Max; x++ {
			add(1, x)
		}
		g.cutBelow, g.cutAbove = first-1 >= s.Min, first+float64(points) <= s.Max
	default:
		// The midpoint rule in u, where x = around + scale × sinh u.
		const reach = 5
		low, high := max(-reach, math.Asinh((s.Min-around)/scale)), min(reach, math.Asinh((s.Max-around)/scale))
		g.cutBelow, g.cutAbove = low == -reach, high == reach
		width := (high - low) / float64(points)
		for _, u := range floats.Span(make([]float64, points), low+width/2, high-width/2) {
			add(scale*math.Cosh(u)*width, around+scale*math.Sinh(u))
		}
	}
	return g
}

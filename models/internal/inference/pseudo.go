package inference

import (
	"context"
	"math"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/enumerate"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/random"
)

// Pseudo says how a pseudo-likelihood is estimated.
type Pseudo struct {
	Cells  int       // the terms to compute, drawn at random if there are more; 0 computes all
	Points int       // the values first tried for a variable that has infinitely many
	Scales []float64 // how far apart each column's values lie
}

// PseudoSum is Σ log p(cell | the row's other cells) over some rows.
type PseudoSum struct {
	Sum        float64
	Left       int // the rows that are left out for their missing cells
	Unresolved int // the terms whose grids never came to hold their distributions
}

const (
	// A grid holds a distribution if its ends have less than mostAtEdge of the mass and, for a continuous variable,
	// no one point has more than mostAtPoint. If it does not, it grows by gridGrowth, up to mostPoints.
	mostAtEdge, mostAtPoint = 1e-6, 0.25
	gridGrowth, mostPoints  = 4, 1 << 16
)

// term is log p(one variable | the rest of its row), which is the row's mass over the sum of the masses of its copies
// in which that variable has each value of a grid.
type term struct {
	row int
	variable
	points int
	scale  float64

	own, total, peak, edge float64 // log masses: of the row, the grid, its heaviest point and its ends
}

// PseudoLikelihood estimates Besag's pseudo-likelihood of the rows.
func (j Joint) PseudoLikelihood(ctx context.Context, data []*dense.Matrix, how Pseudo, stream *random.Stream) (result PseudoSum, err error) {
	c, err := j.newCompleter(nil)
	if err != nil {
		return result, err
	}
	terms, observed, left := c.drawTerms(data, how, stream)
	result.Left = left
	for pending := terms; len(pending) > 0; {
		if err := c.evaluate(ctx, data, pending); err != nil {
			return result, err
		}
		var again []*term
		for _, t := range pending {
			cut, coarse := t.edge-t.total > math.Log(mostAtEdge), !t.Family.Support().Discrete && t.peak-t.total > math.Log(mostAtPoint)
			switch {
			case !cut && !coarse:
			case t.points >= mostPoints:
				result.Unresolved++
			default:
				if t.points *= gridGrowth; cut {
					t.scale *= gridGrowth
				}
				again = append(again, t)
			}
		}
		pending = again
	}
	for _, t := range terms {
		result.Sum += (t.own - t.total) * float64(observed) / float64(len(terms))
	}
	return result, nil
}

// drawTerms picks the terms to compute. It also counts those that there are, and the rows that have none.
func (c *completer) drawTerms(data []*dense.Matrix, how Pseudo, stream *random.Stream) (terms []*term, observed, left int) {
	chance, pick := 1.0, stream.Rand()
	if how.Cells > 0 {
		chance = min(1, float64(how.Cells)/float64(data[0].Rows*len(c.variables)))
	}
	var row []float64
	for i := range data[0].Rows {
		if row = joinRow(row, data, i); c.states(row) == 0 {
			left++
			continue
		}
		for _, v := range c.variables {
			if v.missingIn(row) || v.Role == layers.Given {
				continue
			}
			observed++
			if pick.Float64() < chance || terms == nil { // The first is always taken, so that there is one.
				terms = append(terms, &term{row: i, variable: v, points: how.Points, scale: how.Scales[v.first]})
			}
		}
	}
	return terms, observed, left
}

// evaluate finds the terms' masses on their present grids.
func (c *completer) evaluate(ctx context.Context, data []*dense.Matrix, terms []*term) error {
	// A point is a copy of a row that waits in the completer. Its tag is its index.
	type point struct {
		*term
		logWeight     float64
		isOwn, isEdge bool
	}
	var points []point
	c.use = func(tag, _ int, logMass float64) {
		p := points[tag]
		if logMass += p.logWeight; p.isOwn {
			p.own = logAdd(p.own, logMass)
			return
		}
		p.total, p.peak = logAdd(p.total, logMass), max(p.peak, logMass)
		if p.isEdge {
			p.edge = logAdd(p.edge, logMass)
		}
	}
	var row []float64
	queue := func(p point) {
		points = append(points, p)
		c.add(ctx, len(points)-1, row)
	}
	for _, t := range terms {
		t.own, t.total, t.peak, t.edge = math.Inf(-1), math.Inf(-1), math.Inf(-1), math.Inf(-1)
		row = joinRow(row, data, t.row)
		queue(point{term: t, isOwn: true})
		grid := enumerate.NewGrid(t.Block, t.points, t.in(row)[0], t.scale)
		for at, value := range grid.Values {
			copy(t.in(row), value)
			queue(point{term: t, logWeight: grid.LogWeights[at], isEdge: grid.AtEdge(at)})
		}
		if len(points) > mostPoints {
			c.flush(ctx)
			points = points[:0]
		}
	}
	c.flush(ctx)
	return c.err
}

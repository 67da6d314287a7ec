package inference

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/enumerate"
	"github.com/harmonium/harmonium/random"
)

// Pseudo says how a pseudo-likelihood is estimated.
type Pseudo struct {
	Cells  int       // the terms to compute, drawn at random if there are more; 0 computes all
	Points int       // the values tried for a variable that has infinitely many
	Scales []float64 // how far apart each column's values lie
}

// PseudoLikelihood estimates Σ log p(cell | the row's other cells) over the rows, and counts those that are left out
// for their missing cells. Each term compares the free energy of a row with that of its copies in which one variable
// has each other value.
func (j Joint) PseudoLikelihood(ctx context.Context, data []*dense.Matrix, how Pseudo, stream *random.Stream) (sum float64, left int, err error) {
	c, err := j.newCompleter(nil)
	if err != nil {
		return 0, 0, err
	}
	// A queued row adds its mass, times a weight, to one of the totals.
	type addend struct {
		total     int
		logWeight float64
	}
	var addends []addend
	var totals, signs, row []float64
	c.use = func(tag, _ int, logMass float64) {
		a := addends[tag]
		totals[a.total] = logAdd(totals[a.total], logMass+a.logWeight)
	}
	begin := func(sign float64) { totals, signs = append(totals, math.Inf(-1)), append(signs, sign) }
	queue := func(logWeight float64) {
		addends = append(addends, addend{len(totals) - 1, logWeight})
		c.add(ctx, len(addends)-1, row)
	}
	pick := stream.Rand()
	chance := 1.0
	if how.Cells > 0 {
		chance = min(1, float64(how.Cells)/float64(data[0].Rows*len(c.variables)))
	}
	var observed, taken float64
	for i := 0; i < data[0].Rows && c.err == nil; i++ {
		if row = joinRow(row, data, i); c.states(row) == 0 {
			left++
			continue
		}
		for _, v := range c.variables {
			if v.missingIn(row) {
				continue
			}
			observed++
			if pick.Float64() >= chance && taken > 0 { // The first cell is always taken, so that there is one.
				continue
			}
			taken++
			begin(1)
			queue(0)
			begin(-1)
			kept := slices.Clone(v.in(row))
			g := enumerate.NewGrid(v.Block, how.Points, kept[0], how.Scales[v.first])
			for at, value := range g.Values {
				copy(v.in(row), value)
				queue(g.LogWeights[at])
			}
			copy(v.in(row), kept)
		}
	}
	c.flush(ctx)
	return floats.Dot(totals, signs) * observed / max(taken, 1), left, c.err
}

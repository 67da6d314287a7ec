package inference

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// infer runs a clamped chain for each row, and gives use what it finds for the quantity. The first quarter of the
// sweeps cool it from independent units. The evidence then acts before the missing cells can hold each other in
// whatever mode lies nearest their start.
func (j Joint) infer(ctx context.Context, data []*dense.Matrix, q Quantity, use func(row int, mean []float64)) error {
	draws := j.Draws
	for k := range j.Energy.Views() {
		draws = draws || j.Energy.Conjugate(k) != nil
	}
	p, err := j.compilePass(PassRows, func(c *samplers.Chain, inputs []*gorgonia.Node) []*gorgonia.Node {
		clamped, s := j.clamp(c, inputs)
		sweep := clamped.MeanField
		if draws {
			sweep = clamped.Sweep
		}
		cold, around := c.Field, c.Field.Observe(j.meanNodes(c)...)
		if h := j.Energy.Hidden(); h >= 0 {
			around[h] = cold.Mean(around, h)
		}
		c.Field = c.Heated(c.Recall(betaCell, 1, 1, 1), around)
		s = continued(c, s, sweep)
		c.Field = cold
		return []*gorgonia.Node{q(c, s)}
	})
	if err != nil {
		return err
	}
	cooling, first := j.Sweeps/4, j.Sweeps-1 // first is the sweep from which on results count
	if draws {
		first = j.Sweeps / 3
	}
	stream, output := random.New(0), p.Outputs[0]
	restart, beta := p.cell(restartCell), p.cell(betaCell)
	total, row := dense.New(dense.Float64, PassRows, output.Cols), make([]float64, output.Cols)
	return dense.Windows(ctx, p.inputs, data, func(top, count int) error {
		visits := make([]float64, PassRows)
		restart.Set(0, 0, 1)
		clear(total.F64)
		for sweep := range j.Sweeps {
			beta.Set(0, 0, min(1, float64(sweep+1)/float64(cooling+1)))
			if err := cmp.Or(ctx.Err(), p.machine.Run(stream)); err != nil {
				return err
			}
			// A short batch repeats its rows, and so has several chains for each.
			for i := 0; sweep >= first && i < PassRows && (draws || i < count); i++ {
				floats.Add(total.F64[i%count*len(row):][:len(row)], output.ReadRow(row, i))
				visits[i%count]++
			}
		}
		for i := range count {
			use(top+i, floats.ScaleTo(row, 1/visits[i], total.ReadRow(row, i)))
		}
		return nil
	})
}

const (
	restartCell = "restart" // is set to 1 to send the chains of continued back to their start
	betaCell    = "beta"
)

// continued returns the state after one sweep, which goes on from the views as the last run left them.
func continued(c *samplers.Chain, start objectives.State, sweep func(objectives.State) objectives.State) objectives.State {
	restart, s := c.Recall(restartCell, 1, 1, 1), slices.Clone(start)
	c.Remember(restartCell, c.Scalar(0))
	views := len(c.Field.Model().Views())
	for k := range views {
		s[k] = slices.Clone(s[k])
		for i, t := range s[k] {
			rows, cols := graph.Shape(t)
			s[k][i] = c.Where(restart, t, c.Recall(fmt.Sprint("view.", k, ".", i), rows, cols, 0))
		}
	}
	s = sweep(s)
	for k := range views {
		for i, t := range s[k] {
			c.Remember(fmt.Sprint("view.", k, ".", i), t)
		}
	}
	return s
}

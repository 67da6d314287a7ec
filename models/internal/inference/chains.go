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
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

const (
	// The first quarter of the sweeps cool a chain from independent units. The evidence then acts before the missing
	// cells can hold each other in whatever mode lies nearest their start. Draws count after the first third.
	coolingDivisor, burnInDivisor = 4, 3

	// SmallNoise is the Noise at which Precise stops adding rounds of chains, unless it has run mostRounds.
	SmallNoise = 0.005
	mostRounds = 64
)

// clampedChains runs a chain for each row of a batch, with the row's observed cells held still.
type clampedChains struct {
	*Pass
	sweeps int
	draws  bool
	stream *random.Stream
}

func (j Joint) newChains(q Quantity) (*clampedChains, error) {
	draws := j.Draws
	for k, view := range j.Energy.Holding(j.complete...).Views() {
		draws = draws || view.Role != layers.Given && j.Energy.Conjugate(k) != nil
	}
	p, err := j.compilePass(PassRows, func(c *samplers.Chain, inputs []*gorgonia.Node) []*gorgonia.Node {
		joint := c
		c = c.Holding(j.complete...)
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
		return []*gorgonia.Node{q(joint, s)}
	})
	return &clampedChains{p, j.Sweeps, draws, random.New(0)}, err
}

// infer estimates a quantity by rounds of chains.
func (j Joint) infer(ctx context.Context, data []*dense.Matrix, q Quantity) (result Expectation, err error) {
	chains, err := j.newChains(q)
	if err != nil {
		return result, err
	}
	width := chains.Outputs[0].Cols
	if result.Matrix, err = dense.Allocate(dense.Float64, data[0].Rows, width, "the matrix of what is inferred"); err != nil {
		return result, err
	}
	return result, dense.Windows(ctx, chains.inputs, data, func(top, count int) error {
		mean, noise := result.Slice(top, top+count).F64, 0.0
		scatter := 0.0 // of the rounds about their mean, by Welford's method
		for rounds := 1; rounds <= mostRounds; rounds++ {
			estimate, variance, err := chains.round(ctx, count)
			if err != nil {
				return err
			}
			for i, x := range estimate {
				change := x - mean[i]
				mean[i] += change / float64(rounds)
				scatter += change * (x - mean[i])
			}
			if !j.Precise || !chains.draws || variance == 0 {
				break
			}
			noise = scatter / float64(max(rounds-1, 1)*rounds*count) / variance
			if rounds > 1 && noise <= SmallNoise {
				break
			}
		}
		result.Noise += noise * float64(count) / float64(data[0].Rows)
		return nil
	})
}

// round runs the chains from their start, and returns the mean of the quantity for the first count rows of the batch.
// It also returns the quantity's variance over all their rows and sweeps, summed over its columns.
func (c *clampedChains) round(ctx context.Context, count int) (means []float64, variance float64, err error) {
	output, beta := c.Outputs[0], c.cell(betaCell)
	// A short batch repeats its rows, and so has several chains for each. Mean field has use for only one, at its end.
	chains, firstCounted := count, c.sweeps-1
	if c.draws {
		chains, firstCounted = PassRows, c.sweeps/burnInDivisor
	}
	sums, visits, row := dense.New(dense.Float64, count, output.Cols), make([]float64, count), make([]float64, output.Cols)
	columnSums, squares := make([]float64, output.Cols), 0.0
	c.cell(restartCell).Set(0, 0, 1)
	for sweep := range c.sweeps {
		beta.Set(0, 0, min(1, float64(sweep+1)/float64(c.sweeps/coolingDivisor+1)))
		if err := cmp.Or(ctx.Err(), c.machine.Run(c.stream)); err != nil {
			return nil, 0, err
		}
		for i := 0; sweep >= firstCounted && i < chains; i++ {
			floats.Add(sums.F64[i%count*len(row):][:len(row)], output.ReadRow(row, i))
			squares += floats.Dot(row, row)
			visits[i%count]++
		}
	}
	for i := range count {
		floats.Add(columnSums, sums.Slice(i, i+1).F64)
		floats.Scale(1/visits[i], sums.Slice(i, i+1).F64)
	}
	n := floats.Sum(visits)
	return sums.F64, max(0, squares/n-floats.Dot(columnSums, columnSums)/(n*n)), nil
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

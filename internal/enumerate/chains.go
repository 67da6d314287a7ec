// Package enumerate sums a tiny model's density over all its states, or over a grid. That needs no sampler, so it is what
// samplers are tested against, by parttest and by the check of a config.
package enumerate

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

const (
	mostStates = 1 << 18
	// A moment may miss by this many standard errors, beside what the grid's own error allows.
	mostErrors, gridError = 5, 0.002
)

// Trial runs the samplers of one view and of the hidden block, with any other views held still.
type Trial struct {
	Energy   *objectives.Energy // in float64
	Samplers []samplers.Sampler // as for samplers.NewChain
	View     int
	Chains   int
	Sweeps   int // with step sizes tuned, and as many again with them fixed
}

// Outcome is the first or second moment in which the chains are furthest from the sum.
type Outcome struct {
	States        int // that were summed
	Average, Want float64
	Errors        float64 // the distance between those two, in standard errors
}

// Agrees reports whether chance explains the distance.
func (o Outcome) Agrees() bool { return o.Errors <= mostErrors }

// Run compares the chains' moments with the sum's. An error says why they could not be compared.
func (t Trial) Run(ctx context.Context) (Outcome, error) {
	points, probabilities, err := t.enumerate()
	if err != nil {
		return Outcome{}, err
	}
	draws, err := t.draw(ctx)
	if err != nil {
		return Outcome{}, err
	}
	// Moments of tanh exist however heavy the tails.
	for _, x := range []*dense.Matrix{points, draws} {
		for at, value := range x.F64 {
			x.F64[at] = math.Tanh(value / 2)
		}
	}
	worst := Outcome{States: points.Rows}
	for i := range points.Cols {
		for j := -1; j <= i; j++ { // −1 stands for the first moment.
			moment := func(x *dense.Matrix, row int) float64 {
				if j < 0 {
					return x.At(row, i)
				}
				return x.At(row, i) * x.At(row, j)
			}
			var mean, square, average float64
			for row, p := range probabilities {
				y := moment(points, row)
				mean, square = mean+p*y, square+p*y*y
			}
			for row := range draws.Rows {
				average += moment(draws, row) / float64(t.Chains)
			}
			standardError := math.Sqrt(max(square-mean*mean, 0)/float64(t.Chains)) + gridError/mostErrors
			if off := math.Abs(average-mean) / standardError; off > worst.Errors || math.IsNaN(off) {
				worst.Average, worst.Want, worst.Errors = average, mean, off
			}
		}
	}
	return worst, nil
}

// moving returns the blocks that the chains move.
func (t Trial) moving() []int {
	if h := t.Energy.Hidden(); h >= 0 {
		return []int{t.View, h}
	}
	return []int{t.View}
}

// held returns the state in which every view that does not move has one value, the same in each row.
func (t Trial) held(b *graph.Builder, s objectives.State, rows int) objectives.State {
	for k, view := range t.Energy.Views() {
		if k == t.View {
			continue
		}
		support := view.Family.Support()
		value := slices.Repeat([]float64{min(max(1, support.Min), support.Max)}, view.Size)
		if !math.IsInf(view.States(), 0) {
			view.State(value, int(min(view.States(), mostStates))-1)
		}
		s = s.With(k, view.Statistics(b, b.Constant(view.Name, dense.Of(rows, view.Size, slices.Repeat(value, rows)).Tensor())))
	}
	return s
}

// enumerate returns every state of the moving blocks, side by side, and its probability.
func (t Trial) enumerate() (points *dense.Matrix, probabilities []float64, err error) {
	grids, states, err := t.grids()
	if err != nil {
		return nil, nil, err
	}
	var values []float64
	probabilities, atEdge := make([]float64, states), make([]bool, states)
	for state := range states {
		digits := state
		for _, g := range grids {
			at := digits % len(g.Values)
			digits /= len(g.Values)
			values = append(values, g.Values[at]...)
			probabilities[state] += g.LogWeights[at]
			atEdge[state] = atEdge[state] || g.AtEdge(at)
		}
	}
	points = dense.Of(states, len(values)/states, values)

	e, b := t.Energy, graph.NewBuilder(tensor.Float64)
	all, s, first := b.Constant("states", points.Tensor()), make(objectives.State, len(e.Blocks())), 0
	for _, k := range t.moving() {
		block := e.Blocks()[k]
		s[k] = block.Statistics(b, b.SliceCols(all, first, first+block.Size))
		first += block.Size
	}
	logDensity, err := layers.Evaluate(b, e.On(b).LogDensity(t.held(b, s, states)))
	if err != nil {
		return nil, nil, err
	}
	floats.Add(probabilities, logDensity[0].Float64s())
	logZ, edge := floats.LogSumExp(probabilities), 0.0
	for state, logMass := range probabilities {
		probabilities[state] = math.Exp(logMass - logZ)
		if atEdge[state] {
			edge += probabilities[state]
		}
	}
	switch {
	case math.IsInf(logZ, 0) || floats.HasNaN(probabilities):
		return nil, nil, errors.New("its energy is not finite at every state")
	case edge > gridError/10:
		return nil, nil, errors.New("its tails are too heavy for a grid, or it is not normalisable")
	}
	return points, probabilities, nil
}

// grids shares the states that may be summed among the moving units and one-hot groups.
func (t Trial) grids() (grids []Grid, states int, err error) {
	const leastPoints, mostPoints = 40, 120
	var variables []layers.Block
	listed, open := 1.0, 0.0
	for _, k := range t.moving() {
		one := t.Energy.Blocks()[k]
		count := one.Size / one.Group()
		one.Size = one.Group()
		variables = append(variables, slices.Repeat([]layers.Block{one}, count)...)
		if math.IsInf(one.States(), 0) {
			open += float64(count)
		} else {
			listed *= math.Pow(one.States(), float64(count))
		}
	}
	points := int(min(math.Pow(mostStates/listed, 1/max(open, 1)), mostPoints))
	if listed > mostStates || open > 0 && points < leastPoints {
		return nil, 0, errors.New("even then it has too many states")
	}
	states = 1
	for _, v := range variables {
		s := v.Family.Support()
		g := NewGrid(v, points, min(max(0, s.Min), s.Max), 1)
		grids, states = append(grids, g), states*len(g.Values)
	}
	return grids, states, nil
}

// draw returns the last state of each chain, with the moving blocks side by side.
func (t Trial) draw(ctx context.Context) (*dense.Matrix, error) {
	var memory layers.Memory
	var draws *dense.Matrix
	stream := random.New(1)
	for _, tune := range []bool{true, false} {
		c := samplers.NewChain(layers.NewCircuit(tensor.Float64, &memory), t.Energy, t.Samplers)
		c.Tune = tune
		s := c.Move(c.MoveHidden(t.held(c.Builder, c.RecallState("chains", t.Chains, nil), t.Chains)), t.View)
		c.RememberState("chains", s)
		var values []*gorgonia.Node
		for _, k := range t.moving() {
			values = append(values, s[k][0])
		}
		joined := c.Concat(1, values...)
		machine, err := c.Compile(graph.Fast, joined)
		for sweep := 0; sweep < t.Sweeps && err == nil; sweep++ {
			err = cmp.Or(ctx.Err(), machine.Run(stream))
		}
		if err != nil {
			return nil, err
		}
		draws = dense.FromTensor(machine.Value(joined)).Clone()
	}
	return draws, nil
}

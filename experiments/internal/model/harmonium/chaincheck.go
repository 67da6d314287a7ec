package harmonium

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	checkedChains = 2000
	checkedSweeps = 60 // with step sizes tuned, and as many again with them fixed
	checkedStates = 1 << 18
	// A moment may miss by this many standard errors, beside what the grid's own error allows.
	mostErrors, gridError = 5, 0.002
)

// errTails means that enumeration has nothing sound to compare with.
var errTails = errors.New("its tails are too heavy for a grid, or it is not normalisable")

// checkChains runs the samplers of each view and of the hidden block on a shrunken copy, with the other views held
// still, and compares their moments with a plain sum of the density over all states, or over a grid.
func (m *Model) checkChains(ctx context.Context, c *checkup) error {
	small, unfit := m.shrunken()
	if unfit != nil {
		c.note("enumeration", "not compared, as there is no sound shrunken copy: %s", firstLine(unfit))
		return ctx.Err()
	}
	for k, view := range small.energy.Views() {
		t := &chainTrial{model: small, moving: []int{k}}
		what := fmt.Sprintf("%s shrunk to %d units", view.Name, view.Size)
		if h := small.energy.Hidden(); h >= 0 {
			t.moving = append(t.moving, h)
			what += fmt.Sprintf(" and h to %d", small.energy.Blocks()[h].Size)
		}
		if !small.movable(t.moving...) {
			continue
		}
		worst, err := t.run(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			c.note("enumeration", "%s: not compared, as %s", what, firstLine(err))
		case worst <= mostErrors:
			c.note("enumeration", "%s: the moments of %d chains are within %.1f standard errors of a sum over %d states", what, checkedChains, worst, t.states)
		default:
			c.fail("enumeration", "%s: a moment of %d chains is %.1f standard errors from a sum over %d states; the sampler is wrong, or mixes very slowly",
				what, checkedChains, worst, t.states)
		}
	}
	return nil
}

// chainTrial compares chains with enumeration for some blocks of a small model.
type chainTrial struct {
	model  *Model
	moving []int
	states int
}

// run returns the largest discrepancy, in standard errors.
func (t *chainTrial) run(ctx context.Context) (worst float64, err error) {
	points, probabilities, err := t.enumerate()
	if err != nil {
		return 0, err
	}
	draws, err := t.draw(ctx)
	if err != nil {
		return 0, err
	}
	// Moments of tanh exist however heavy the tails.
	for _, x := range []*dense.Matrix{points, draws} {
		for at, value := range x.F64 {
			x.F64[at] = math.Tanh(value / 2)
		}
	}
	for i := range points.Cols {
		for j := -1; j <= i; j++ {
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
				average += moment(draws, row) / checkedChains
			}
			worst = max(worst, math.Abs(average-mean)/(math.Sqrt(max(square-mean*mean, 0)/checkedChains)+gridError/mostErrors))
		}
	}
	return worst, nil
}

// held returns the state in which every view that does not move has one value, the same in each row.
func (t *chainTrial) held(b *graph.Builder, s objectives.State, rows int) objectives.State {
	for k, view := range t.model.energy.Views() {
		if slices.Contains(t.moving, k) {
			continue
		}
		value := slices.Repeat([]float64{min(max(1, view.Family.Support().Min), view.Family.Support().Max)}, view.Size)
		if !unbounded(view) {
			view.State(value, int(min(view.States(), checkedStates))-1)
		}
		s = s.With(k, view.Statistics(b, b.Constant(view.Name, dense.Of(rows, view.Size, slices.Repeat(value, rows)).Tensor())))
	}
	return s
}

// enumerate returns every state of the moving blocks, side by side, and its probability.
func (t *chainTrial) enumerate() (points *dense.Matrix, probabilities []float64, err error) {
	e := t.model.energy
	var blocks []layers.Block
	for _, k := range t.moving {
		blocks = append(blocks, e.Blocks()[k])
	}
	grids, err := t.grids(variablesOf(blocks))
	if err != nil {
		return nil, nil, err
	}
	var values []float64
	probabilities, atEdge := make([]float64, t.states), make([]bool, t.states)
	for state := range t.states {
		digits := state
		for _, g := range grids {
			at := digits % len(g.values)
			digits /= len(g.values)
			values = append(values, g.values[at]...)
			probabilities[state] += g.logWeights[at]
			atEdge[state] = atEdge[state] || g.cut && (at == len(g.values)-1 || at == 0 && g.values[0][0] < 0)
		}
	}
	points = dense.Of(t.states, len(values)/t.states, values)

	b := graph.NewBuilder(tensor.Float64)
	all, s, first := b.Constant("states", points.Tensor()), make(objectives.State, len(e.Blocks())), 0
	for i, block := range blocks {
		s[t.moving[i]] = block.Statistics(b, b.SliceCols(all, first, first+block.Size))
		first += block.Size
	}
	logDensity, err := layers.Evaluate(b, e.On(b).LogDensity(t.held(b, s, t.states)))
	if err != nil {
		return nil, nil, err
	}
	floats.Add(probabilities, logDensity[0].Float64s())
	logZ, edge := floats.LogSumExp(probabilities), 0.0
	for state, logMass := range probabilities {
		if probabilities[state] = math.Exp(logMass - logZ); atEdge[state] {
			edge += probabilities[state]
		}
	}
	if notFinite(logZ) || floats.HasNaN(probabilities) {
		return nil, nil, errors.New("its energy is not finite at every state")
	}
	if edge > gridError/10 {
		return nil, nil, errTails
	}
	return points, probabilities, nil
}

// grids shares the states that may be summed among the variables.
func (t *chainTrial) grids(variables []variable) (grids []grid, err error) {
	const leastPoints, mostPoints = 40, 120
	listed, open := 1.0, 0.0
	for _, v := range variables {
		if math.IsInf(v.states, 0) {
			open++
		} else {
			listed *= v.states
		}
	}
	points := int(min(math.Pow(checkedStates/listed, 1/max(open, 1)), mostPoints))
	if listed > checkedStates || open > 0 && points < leastPoints {
		return nil, errors.New("even then it has too many states")
	}
	t.states = 1
	for _, v := range variables {
		s := v.Family.Support()
		g := newGrid(v, points, min(max(0, s.Min), s.Max), 1)
		grids, t.states = append(grids, g), t.states*len(g.values)
	}
	return grids, nil
}

// draw returns the last state of each chain, with the moving blocks side by side.
func (t *chainTrial) draw(ctx context.Context) (*dense.Matrix, error) {
	var memory layers.Memory
	var draws *dense.Matrix
	stream := random.New(1)
	for _, tune := range []bool{true, false} {
		c := samplers.NewChain(layers.NewCircuit(tensor.Float64, &memory), t.model.energy, t.model.samplers)
		c.Tune = tune
		s := c.Move(c.MoveHidden(t.held(c.Builder, c.RecallState("chains", checkedChains, nil), checkedChains)), t.moving[0])
		c.RememberState("chains", s)
		var values []*gorgonia.Node
		for _, k := range t.moving {
			values = append(values, s[k][0])
		}
		joined := c.Concat(1, values...)
		machine, err := c.Compile(graph.Fast, joined)
		for sweep := 0; sweep < checkedSweeps && err == nil; sweep++ {
			err = cmp.Or(ctx.Err(), machine.Run(stream))
		}
		if err != nil {
			return nil, err
		}
		draws = dense.FromTensor(machine.Value(joined)).Clone()
	}
	return draws, nil
}

package objectives

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/random"
)

// negligibleMean is the size up to which a column's mean counts as 0, as that of a standardised one does.
const negligibleMean = 1e-3

// Center makes each block's name in the formulas stand for its value less a fixed centre: the given column
// means for the views, and for hidden units their mean at rest. For a pairwise energy with biases this changes
// the coordinates and not the model, and conditions the gradient much better.
// The second statistic of GaussianVariance units becomes the square of that difference. Left as x², it would move the
// units' means whenever their variances changed, and by more the further the data lay from 0.
// Call it before building a Field.
func (e *Energy) Center(means [][]float64) error {
	if h := e.Hidden(); h >= 0 && len(means) == h {
		rest, err := e.blocks[h].Rest()
		if err != nil {
			return err
		}
		means = append(slices.Clip(means), rest)
	}
	var centers, ofSquares []*graph.Parameter
	for k, block := range e.blocks {
		if k >= len(means) || len(means[k]) != block.Size {
			return fault.Inputf("objectives: centring needs a mean for each of the %d columns of %s", block.Size, block.Name)
		}
		center := layers.Filled("center."+block.Name, e.dtype, 1, block.Size, 0)
		matrix(center).SetRow(0, means[k])
		centers = append(centers, center)
		if _, squared := block.Family.(*layers.GaussianVariance); squared {
			ofSquare := layers.Filled(squareCenterName(block), e.dtype, 1, block.Size, 0)
			if floats.Norm(means[k], math.Inf(1)) > negligibleMean {
				matrix(ofSquare).SetRow(0, means[k])
			}
			ofSquares = append(ofSquares, ofSquare)
		}
	}
	e.centers = slices.Concat(centers, ofSquares)
	return nil
}

// Centers returns each block's centre, named center.NAME, or nil if e is not centred. After those come the centres of
// any squares, named center.NAME.square. A model that was stored without one has it at 0.
func (e *Energy) Centers() []*graph.Parameter { return e.centers }

func squareCenterName(block layers.Block) string { return "center." + block.Name + ".square" }

// centered returns what the formulas see of block k's statistics.
func (e *Energy) centered(b *graph.Builder, k int, t layers.Stats) layers.Stats {
	if e.centers == nil {
		return t
	}
	x, t := t[0], slices.Clone(t)
	t[0] = b.Sub(x, b.Param(e.centers[k]))
	for _, center := range e.centers[len(e.blocks):] {
		if center.Name() == squareCenterName(e.blocks[k]) && floats.Norm(dense.Values[float64](matrix(center)), 1) > 0 {
			// This is t₂ − 2mx + m², which would lose its digits far from 0. The first term is the variance if t holds means,
			// and exactly 0 if it holds a value.
			t[1] = b.Add(b.Sub(t[1], b.Mul(x, x)), b.Square(b.Sub(x, b.Param(center))))
		}
	}
	return t
}

// Plain returns a copy of e that is the same distribution without centring, which moves into the biases.
// If the biases cannot hold it, as with terms in three blocks, the copy stays centred.
func (e *Energy) Plain() (_ *Energy, err error) {
	defer memory.Recover(&err)
	shifts, err := e.shifts()
	plain := e.Copy(e.dtype)
	if shifts != nil {
		plain.centers = nil
		plain.shift(shifts, 1)
	}
	return plain, err
}

// SetPlain sets the named parameters to values in the form that Plain returns.
func (e *Energy) SetPlain(values map[string]*tensor.Dense) (err error) {
	defer memory.Recover(&err)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		p := e.Parameter(name)
		if p == nil || !slices.Equal(p.Tensor().Shape(), values[name].Shape()) {
			return fault.Inputf("objectives: the energy has no parameter %s of shape %v", name, values[name].Shape())
		}
		matrix(p).CopyFrom(dense.FromTensor(values[name]))
	}
	shifts, err := e.shifts()
	maps.DeleteFunc(shifts, func(name string, _ []float64) bool { return values[name] == nil })
	e.shift(shifts, -1)
	return err
}

func (e *Energy) shift(shifts map[string][]float64, sign float64) {
	for name, shift := range shifts {
		bias := matrix(e.Parameter(name))
		for j, x := range shift {
			bias.Set(0, j, bias.At(0, j)+sign*x)
		}
	}
}

// shifts returns what to add to each bias so that the formula needs no centring, or nil if nothing would do.
// Both the biases and the result are found by trial on a few arbitrary rows, so this holds for any formula.
func (e *Energy) shifts() (map[string][]float64, error) {
	if e.centers == nil {
		return nil, nil
	}
	centered := e.Copy(tensor.Float64)
	plain := *centered // It shares the parameters.
	plain.centers = nil

	const rows = 8
	c := layers.NewCircuit(tensor.Float64, nil)
	before, after := centered.On(c.Builder), plain.On(c.Builder)
	s := make(State, len(e.blocks))
	for k, block := range e.blocks {
		s[k] = block.Statistics(c.Builder, c.Uniform(before.zero(k, rows)[0]))
	}
	outputs := []*gorgonia.Node{before.Energy(s), after.Energy(s)}
	if e.IsConditional() { // A term in the given blocks alone changes no distribution.
		alone := make(State, len(s))
		for _, k := range e.Having(layers.Given) {
			alone[k] = s[k]
		}
		outputs = []*gorgonia.Node{c.Sub(outputs[0], before.Energy(alone)), c.Sub(outputs[1], after.Energy(alone))}
	}
	for k := range e.blocks {
		origin := make(State, len(s))
		outputs = append(outputs, c.Sub(before.Natural(origin, k)[0], after.Natural(origin, k)[0]))
	}
	// p is a block's bias if the energy's slope in it is −x, but for a constant. Weights that add up to 0 cancel that.
	weights := c.Uniform(outputs[1])
	weights = c.Sub(weights, c.Mean(weights, graph.All))
	candidates := slices.DeleteFunc(slices.Clone(plain.Trainable()), func(p *graph.Parameter) bool { return p.Tensor().Shape()[0] > 1 || e.nextNames(p.Name()) })
	var nodes, wantedSlopes []*gorgonia.Node
	for _, p := range candidates {
		nodes = append(nodes, c.Param(p))
	}
	slopes := c.Grad(c.Sum(c.Mul(weights, outputs[1]), graph.All), nodes...)
	for _, t := range s {
		wantedSlopes = append(wantedSlopes, c.Neg(c.Sum(c.Mul(weights, t[0]), 0)))
	}
	m, err := c.Compile(graph.Fast, slices.Concat(outputs, slopes, wantedSlopes)...)
	if err != nil {
		return nil, err
	}
	run := func() error { return m.Run(random.New(0)) } // Every run sees the same rows.
	valueOf := func(n *gorgonia.Node) []float64 { return slices.Clone(m.Value(n).Float64s()) }
	if err := run(); err != nil {
		return nil, err
	}
	wanted, shifts := valueOf(outputs[0]), map[string][]float64{}
	for k, block := range e.blocks {
		isBias := func(slope *gorgonia.Node) bool {
			_, cols := graph.Shape(slope)
			return cols == block.Size && floats.EqualApprox(valueOf(slope), valueOf(wantedSlopes[k]), sameWithin)
		}
		if at := slices.IndexFunc(slopes, isBias); at >= 0 && !e.isGiven(k) {
			shifts[candidates[at].Name()] = valueOf(outputs[2+k])
		}
	}
	plain.shift(shifts, 1)
	if err := run(); err != nil || !differByConstant(valueOf(outputs[1]), wanted) {
		return nil, err
	}
	return shifts, nil
}

// sameWithin is the rounding that two ways to one number may differ by.
const sameWithin = 1e-9

func differByConstant(a, b []float64) bool {
	tolerance := sameWithin * (1 + floats.Norm(a, math.Inf(1)))
	for i := range a {
		if !(math.Abs(a[i]-b[i]-a[0]+b[0]) <= tolerance) {
			return false
		}
	}
	return true
}

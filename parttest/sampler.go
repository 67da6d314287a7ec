package parttest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// trial is a tiny model: a view x of two units, and two Bernoulli hidden units.
type trial struct {
	family layers.Family
	extra  string // a term beside the pairwise ones
}

var trials = []trial{
	{&layers.Bernoulli{}, ""},
	{&layers.Categorical{}, ""},
	{&layers.Binomial{Trials: 3}, ""},
	{&layers.Poisson{}, ""},
	{&layers.Gaussian{}, ""},
	{&layers.GaussianVariance{}, " + sum(0.4 * stat(x, 2) * h, 1)"},
	{&layers.Bernoulli{}, " + 1.5 * (sum(x, 1) - 1)^2"},
	{&layers.Spin{}, " + sin(2 * sum(x * b, 1) + sum(x, 1))"},
	{&layers.Finite{Values: []float64{-1, 0, 2}, Base: "-abs(x)"}, " + 0.3 * sum(x, 1)^2"},
	{&layers.Real{}, " + sum(0.25 * x^4, 1) + 0.5 * sum(x, 1)^2"},
	{&layers.TruncatedGaussian{}, " + log(1 + sum(x, 1)^2)"},
}

// Sampler runs a sampler on those of several tiny models that it accepts, which must be at least one, and compares
// the chains' first and second moments with sums over every state, or over a grid.
func Sampler(s samplers.Sampler) error {
	accepted := false
	for _, t := range trials {
		e, err := t.energy()
		if err != nil {
			return err
		}
		if s.Accepts(e, 0) != nil {
			continue
		}
		accepted = true
		if err := checkChain(e, s); err != nil {
			return fmt.Errorf("on %T units with E = %s: %w", t.family, e.Spec().Formula, err)
		}
	}
	if !accepted {
		return errors.New("it accepts none of the trial models")
	}
	return nil
}

func (t trial) energy() (*objectives.Energy, error) {
	e, err := objectives.NewEnergy(objectives.Spec{
		Views:  []layers.Block{{Name: "x", Family: t.family, Size: 2}},
		Hidden: &layers.Block{Family: &layers.Bernoulli{}, Size: 2},
		Parameters: []layers.Declaration{
			{Name: "W", Shape: []string{"x", "hidden"}, Values: []float64{0.8, -0.6, -0.7, 0.5}},
			{Name: "b", Shape: []string{"1", "x"}, Values: []float64{-0.4, 0.3}},
		},
		Formula: "-sum((x @ W - 0.2) * h, 1) - sum(b * x, 1)" + t.extra,
	}, tensor.Float64)
	if err != nil {
		return nil, err
	}
	return e, e.Initialize(random.New(0), nil)
}

func checkChain(e *objectives.Energy, s samplers.Sampler) error {
	const rows, sweeps = 4000, 20
	var memory layers.Memory
	var draws *dense.Matrix
	stream := random.New(1)
	for _, tune := range []bool{true, false} {
		c := samplers.NewChain(layers.NewCircuit(tensor.Float64, &memory), e, []samplers.Sampler{s})
		c.Tune = tune
		state := c.Sweep(c.RecallState("chains", rows, nil))
		c.RememberState("chains", state)
		joined := c.Concat(1, state[0][0], state[1][0])
		m, err := c.Compile(graph.Fast, joined)
		for i := 0; i < sweeps && err == nil; i++ {
			err = m.Run(stream)
		}
		if err != nil {
			return err
		}
		draws = dense.FromTensor(m.Value(joined))
	}

	points := jointGrid(e)
	b := graph.NewBuilder(tensor.Float64)
	f, all := e.On(b), b.Constant("points", points.Tensor())
	density, err := layers.Evaluate(b, f.LogDensity(f.Observe(b.SliceCols(all, 0, 2), b.SliceCols(all, 2, 4))))
	if err != nil {
		return err
	}
	probabilities, names := density[0].Float64s(), []string{"x₁", "x₂", "h₁", "h₂"}
	normalize(probabilities)
	for i, name := range names {
		err = cmp.Or(err, agrees(name, func(x []float64) float64 { return x[i] }, draws, points, probabilities))
		for j, other := range names[:i+1] {
			err = cmp.Or(err, agrees(name+other, func(x []float64) float64 { return x[i] * x[j] }, draws, points, probabilities))
		}
	}
	return err
}

// jointGrid returns every combination of the grids of all the units, a row each.
func jointGrid(e *objectives.Energy) *dense.Matrix {
	rows := [][]float64{nil}
	for _, block := range e.Blocks() {
		reach := 6.0
		if block.Family.Support().Discrete {
			reach = 30
		}
		points, _ := grid(block, reach, 80)
		for range block.Size / block.Group() {
			var longer [][]float64
			for _, row := range rows {
				for point := range slices.Chunk(points.F64, points.Cols) {
					longer = append(longer, slices.Concat(row, point))
				}
			}
			rows = longer
		}
	}
	return dense.Of(len(rows), len(rows[0]), slices.Concat(rows...))
}

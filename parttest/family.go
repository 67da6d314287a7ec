package parttest

import (
	"cmp"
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
	"github.com/harmonium/harmonium/random"
)

// Family checks a family against sums over its support, at several natural parameters: the log-partition; the mean,
// which must also be the log-partition's derivative; the mean's own derivative; and the distribution of draws.
// For a family that is not layers.Exponential, only the base measure is checked.
func Family(f layers.Family) error {
	block := layers.Block{Name: "x", Family: f, Size: 1}
	if counts, ok := f.(*layers.Multinomial); ok {
		f = oneCount{counts}
		block.Family = f
	}
	if support := f.Support(); support.OneHot {
		block.Size = cmp.Or(support.Group, 3)
	}
	if err := block.Validate(); err != nil {
		return err
	}
	reach := 16.0
	if f.Support().Discrete {
		reach = 400
	}
	points, logVolume := grid(block, reach, 8000)
	b := graph.NewBuilder(tensor.Float64)
	x := b.Constant("x", points.Tensor())
	values, err := layers.Evaluate(b, append([]*gorgonia.Node{f.LogBase(b, x)}, block.Statistics(b, x)...)...)
	if err != nil {
		return err
	}
	for _, value := range values {
		if !slices.Equal(value.Shape(), x.Shape()) || floats.HasNaN(value.Float64s()) {
			return errors.New("the log base measure and the statistics must have x's shape, and be numbers all over the support")
		}
	}
	if block.Conditional() == nil {
		return nil
	}
	for _, natural := range [][]float64{{-2.5, -0.3, 0.2, -0.4}, {-0.4, 0.1, -0.7, 0.1}, {0.7, -1, -0.2, 0}, {2, 0, -0.5, -2}} {
		eta := make([][]float64, block.NumStatistics())
		logMasses := slices.Repeat([]float64{logVolume}, points.Rows)
		for n := range eta {
			for j := range block.Size {
				eta[n] = append(eta[n], natural[n%len(natural)]/float64(1+j))
			}
			for at, t := range values[1+n].Float64s() {
				logMasses[at/block.Size] += eta[n][at%block.Size] * t
			}
		}
		for at, logBase := range values[0].Float64s() {
			logMasses[at/block.Size] += logBase
		}
		err := checkMoments(block, eta, normalize(logMasses), logMasses, values[1:])
		if err = cmp.Or(err, checkDraws(block, eta, points, logMasses)); err != nil {
			return fmt.Errorf("at η = %v: %w", eta, err)
		}
	}
	return nil
}

// oneCount is multinomial units whose total is 1.
type oneCount struct{ *layers.Multinomial }

func (oneCount) Support() layers.Support { return new(layers.Categorical).Support() }

// sumTolerance covers the error of the grid.
const sumTolerance = 1e-4

func checkMoments(block layers.Block, at [][]float64, logSum float64, probabilities []float64, statistics []*tensor.Dense) error {
	b, family := graph.NewBuilder(tensor.Float64), block.Conditional()
	var eta layers.Stats
	for _, values := range at {
		eta = append(eta, b.Shared("eta", dense.Of(1, block.Size, slices.Clone(values)).Tensor()))
	}
	partition, means := b.Sum(family.LogPartition(b, eta), graph.All), family.Mean(b, eta)
	if len(means) != len(eta) {
		return fmt.Errorf("there are %d means for %d statistics", len(means), len(eta))
	}
	results, err := layers.Evaluate(b, slices.Concat(means, b.Grad(partition, eta...), layers.Stats{partition})...)
	if err != nil {
		return err
	}
	near := func(got, want float64) bool { return math.Abs(got-want) <= sumTolerance*(1+math.Abs(want)) }
	if got := results[2*len(eta)].Float64s()[0]; !near(got, logSum) {
		return fmt.Errorf("the log-partition is %.6g, but summing over the support gives %.6g", got, logSum)
	}
	for n, statistic := range statistics {
		want := make([]float64, block.Size)
		for i, t := range statistic.Float64s() {
			want[i%block.Size] += probabilities[i/block.Size] * t
		}
		mean, slope := results[n].Float64s(), results[len(eta)+n].Float64s()
		if !slices.EqualFunc(mean, want, near) || !slices.EqualFunc(slope, want, near) {
			return fmt.Errorf("statistic %d has the mean %.6g and the log-partition the derivative %.6g, but summing over the support gives %.6g", n+1, mean, slope, want)
		}
		if _, err := graph.CheckGradient(b, b.SliceCols(means[n], 0, 1), eta...); err != nil {
			return fmt.Errorf("the derivative of mean %d: %w", n+1, err)
		}
	}
	return nil
}

func checkDraws(block layers.Block, at [][]float64, points *dense.Matrix, probabilities []float64) error {
	const rows = 20000
	c := layers.NewCircuit(tensor.Float64, nil)
	var eta layers.Stats
	for _, values := range at {
		eta = append(eta, c.Constant("eta", dense.Of(rows, block.Size, slices.Repeat(values, rows)).Tensor()))
	}
	x := block.Conditional().Sample(c, eta)
	m, err := c.Compile(graph.Fast, x)
	if err != nil {
		return err
	}
	if err := m.Run(random.New(1)); err != nil {
		return err
	}
	draws, support := dense.FromTensor(m.Value(x)), block.Family.Support()
	for _, v := range draws.F64 {
		if !(v >= support.Min && v <= support.Max) || support.Values != nil && !slices.Contains(support.Values, v) ||
			support.Discrete && support.Values == nil && v != math.Floor(v) {
			return fmt.Errorf("the draw %v is not in the support", v)
		}
	}
	for j := range block.Size {
		err = cmp.Or(err, agrees(fmt.Sprint("unit ", j), func(x []float64) float64 { return x[j] }, draws, points, probabilities))
	}
	// Compare the distribution functions at each tenth.
	below, tenth := 0.0, 0.05
	for i := 0; i+1 < points.Rows && !support.OneHot; i++ {
		if below += probabilities[i]; below < tenth {
			continue
		}
		tenth = below + 0.1
		edge := (points.F64[i] + points.F64[i+1]) / 2
		err = cmp.Or(err, agrees(fmt.Sprintf("the share below %.3g", edge), func(x []float64) float64 {
			if x[0] < edge {
				return 1
			}
			return 0
		}, draws, points, probabilities))
	}
	return err
}

package layers

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
)

// Conditional returns the block's family if its conditional distribution has a closed form, and otherwise nil.
func (k Block) Conditional() Exponential {
	f, _ := k.Family.(Exponential)
	return f
}

// leastShare keeps a starting bias finite: a mean is held this share of the range inside the support.
const leastShare = 1e-3

// Natural returns the first natural parameters at which the units have the given means, any second ones being 0.
// Means at the edge of the support are first moved a little inside it.
func (k Block) Natural(means []float64) ([]float64, error) {
	family, support := k.Conditional(), k.Family.Support()
	if family == nil {
		return nil, fault.Inputf("the units of %s have no mean of their own to start a bias from; start it at zeros", k.Name)
	}
	if _, ok := family.(*Multinomial); ok {
		return logShares(means), nil
	}
	margin := leastShare
	if width := support.Max - support.Min; !math.IsInf(width, 0) {
		margin *= width
	}
	targets := make([]float64, k.Size)
	for j, mean := range means {
		targets[j] = min(max(mean, support.Min+margin), support.Max-margin)
		if support.OneHot {
			targets[j] = math.Log(targets[j])
		}
	}
	if support.OneHot {
		return targets, nil
	}
	meanAt, err := k.meanFunction()
	if err != nil {
		return nil, err
	}
	// A mean rises with its natural parameter. Bisecting asinh η covers every scale in few steps.
	position, eta := make([]float64, k.Size), make([]float64, k.Size)
	for step := 32.0; step > 1e-15; step /= 2 {
		now, err := meanAt(eta)
		if err != nil {
			return nil, err
		}
		for j, mean := range now {
			position[j] += step * float64(cmp.Compare(targets[j], mean))
			eta[j] = math.Sinh(position[j])
		}
	}
	return eta, nil
}

// logShares returns the log of each count's share of their sum, which is held above leastShare of an even one.
func logShares(counts []float64) []float64 {
	shares, total := make([]float64, len(counts)), cmp.Or(floats.Sum(counts), 1)
	for j, count := range counts {
		shares[j] = math.Log(max(count/total, leastShare/float64(len(counts))))
	}
	return shares
}

// Rest returns the units' means when all their natural parameters are 0: one half for Bernoulli units.
func (k Block) Rest() ([]float64, error) {
	zeros := make([]float64, k.Size)
	if k.Conditional() == nil {
		return zeros, nil
	}
	meanAt, err := k.meanFunction()
	if err != nil {
		return nil, err
	}
	return meanAt(zeros)
}

func (k Block) meanFunction() (func(eta []float64) ([]float64, error), error) {
	c := NewCircuit(tensor.Float64, nil)
	eta := make(Stats, k.NumStatistics())
	for i := range eta {
		eta[i] = c.Input(fmt.Sprint("eta.", i), 1, k.Size)
	}
	mean := k.Conditional().Mean(c.Builder, eta)[0]
	m, err := c.Compile(graph.Fast, mean)
	if err != nil {
		return nil, err
	}
	return func(at []float64) ([]float64, error) {
		copy(m.Value(eta[0]).Float64s(), at)
		err := m.Run(nil)
		return m.Value(mean).Float64s(), err
	}, nil
}

// Evaluate runs a graph once, and returns the values of outputs.
func Evaluate(b *graph.Builder, outputs ...*gorgonia.Node) ([]*tensor.Dense, error) {
	program, err := b.Compile(graph.Fast, outputs)
	if err != nil {
		return nil, err
	}
	if err := program.RunAll(); err != nil {
		return nil, err
	}
	values := make([]*tensor.Dense, len(outputs))
	for i, node := range outputs {
		values[i] = program.Value(node)
	}
	return values, nil
}

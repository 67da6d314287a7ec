package samplers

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
)

// AIS is annealed importance sampling (Neal, 2001). Chains start as exact draws from independent units with the
// data's means, and pass through the energies βE + (1 − β)E₀ as β rises to 1, with one sweep at each. Their weights
// are taken with the hidden units summed out.
//
// The estimate of Z is unbiased, so that of log Z tends to be low, and a likelihood made from it high. No interval
// can show a mode that every chain has missed: raise Steps and see that the estimate holds.
type AIS struct {
	Chains int
	Steps  int // temperatures
	Settle int // further sweeps at β = 1, which move the chains and leave the weights
}

// Annealed is the outcome of AIS.
type Annealed struct {
	LogZ      float64
	Low, High float64 // a 95% bootstrap interval over the chains
	Effective float64 // the number of equally weighted chains that the weights are worth

	Views []*tensor.Dense // where the chains ended, a row each
}

// Run anneals e, in its own precision: use float64 for LogZ. chosen is as for NewChain. like holds some complete rows of
// each view, or just their means.
func (a AIS) Run(ctx context.Context, e *objectives.Energy, chosen []Sampler, like []*tensor.Dense, stream *random.Stream) (*Annealed, error) {
	if a.Chains < 1 || a.Steps < 1 {
		return nil, errors.New("samplers: AIS needs at least one chain and one step")
	}
	c := NewChain(layers.NewCircuit(e.Dtype(), nil), e, chosen)
	c.Tune = true // Each chain's share in the tuning, and so the bias, falls as 1/Chains.
	hot, err := referenceLike(c.Circuit, e, like)
	if err != nil {
		return nil, err
	}
	start, startLogZ, err := drawStart(e, like, a.Chains, stream)
	if err != nil {
		return nil, err
	}
	before, after := c.Input("beta.before", 1, 1), c.Input("beta", 1, 1)
	var values []*gorgonia.Node
	for k := range e.Views() {
		values = append(values, c.Shared("chains", start[k]))
	}
	s, cold := c.Field.Observe(values...), c.Field
	c.Field = cold.Tempered(after, hot.energy)
	gain := c.Sub(logWeight(c.Field, s), logWeight(cold.Tempered(before, hot.energy), s))
	for k, t := range c.Sweep(s)[:len(values)] {
		c.Assign(values[k], t[0])
	}
	m, err := c.Compile(graph.Fast, gain, before, after)
	if err != nil {
		return nil, err
	}

	logWeights := slices.Repeat([]float64{startLogZ}, a.Chains)
	from, to, gains := dense.FromTensor(m.Value(before)), dense.FromTensor(m.Value(after)), dense.FromTensor(m.Value(gain))
	for step := range a.Steps + a.Settle {
		from.Set(0, 0, a.beta(step))
		to.Set(0, 0, a.beta(step+1))
		if err := cmp.Or(ctx.Err(), m.Run(stream)); err != nil {
			return nil, err
		}
		for i := range logWeights {
			logWeights[i] += gains.At(i, 0)
		}
		if total := floats.Sum(logWeights); math.IsNaN(total) || math.IsInf(total, 0) {
			return nil, errors.New("the chains ran away: the model is probably not normalisable, or its energy is not finite at every state")
		}
	}
	result := summarize(logWeights, stream)
	result.Views = start[:len(values)]
	return result, nil
}

// beta is the schedule.
func (a AIS) beta(step int) float64 { return min(1, float64(step)/float64(a.Steps)) }

// drawStart returns draws of each block from the reference, and its log Z.
func drawStart(e *objectives.Energy, like []*tensor.Dense, rows int, stream *random.Stream) (values []*tensor.Dense, logZ float64, err error) {
	c := layers.NewCircuit(e.Dtype(), nil)
	hot, err := referenceLike(c, e, like)
	if err != nil {
		return nil, 0, err
	}
	draws, partition := hot.draw(rows), hot.logPartition()
	m, err := c.Compile(graph.Fast, append(draws, partition)...)
	if err != nil {
		return nil, 0, err
	}
	err = m.Run(stream)
	for _, x := range draws {
		values = append(values, dense.FromTensor(m.Value(x)).Clone().Tensor())
	}
	return values, dense.FromTensor(m.Value(partition)).At(0, 0), err
}

func summarize(logWeights []float64, stream *random.Stream) *Annealed {
	const resamples = 1000
	n, largest := len(logWeights), slices.Max(logWeights)
	weights := make([]float64, n)
	for i, logWeight := range logWeights {
		weights[i] = max(math.Exp(logWeight-largest), math.SmallestNonzeroFloat64)
	}
	logMean := func(sum float64) float64 { return largest + math.Log(sum) - math.Log(float64(n)) }
	sums, pick := make([]float64, resamples), stream.Rand()
	for i := range sums {
		for range n {
			sums[i] += weights[pick.IntN(n)]
		}
	}
	slices.Sort(sums)
	sum := floats.Sum(weights)
	return &Annealed{
		LogZ: logMean(sum), Low: logMean(sums[resamples/40]), High: logMean(sums[resamples-1-resamples/40]),
		Effective: sum * sum / floats.Dot(weights, weights),
	}
}

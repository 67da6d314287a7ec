package samplers

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
)

// AIS is annealed importance sampling (Neal, 2001). Chains start as exact draws from independent units with the
// data's means, and pass through tempered energies as β rises to 1, with one sweep at each. Their weights
// are taken with the hidden units summed out. A short trial run first finds where the temperatures should crowd.
//
// The estimate of Z is unbiased, so that of log Z tends to be low, and a likelihood made from it high. No interval
// can show a mode that every chain has missed: raise Steps and see that the estimate holds.
type AIS struct {
	Chains int
	Steps  int // temperatures
	Settle int // further sweeps at β = 1, which move the chains and leave the weights

	// While the interval reaches further than Within from the estimate, another round of Chains joins it, up to
	// Rounds in all. An interval beyond a nat needs more Steps, and ends the rounds too.
	Within float64
	Rounds int
}

// Annealed is the outcome of AIS.
type Annealed struct {
	LogZ      float64
	Low, High float64 // a 95% bootstrap interval over the chains
	Chains    int     // of all rounds
	Effective float64 // the number of equally weighted chains that the weights are worth
	// Tail is Hill's estimate of the shape of the weights' upper tail. From 1 up, a distribution with such a tail has no
	// mean, so Z is infinite or the chains are far too short.
	Tail float64

	Views []*tensor.Dense // where the last round's chains ended, a row each
	last  []float64       // their log weights
}

const (
	// stretches is the number of equal parts of β's range, each of which has evenly spaced temperatures.
	stretches = 20
	// A trial run takes one step for every pilotShare of the real one's.
	pilotShare = 10
)

// Run anneals e, in its own precision: use float64 for LogZ. chosen is as for NewChain. like holds some complete rows of
// each view, or just their means.
func (a AIS) Run(ctx context.Context, e *objectives.Energy, chosen []Sampler, like []*tensor.Dense, stream *random.Stream) (_ *Annealed, err error) {
	defer memory.Recover(&err)
	n, betas, err := a.plan(ctx, e, chosen, like, stream)
	if err != nil {
		return nil, err
	}
	var logWeights []float64
	for round := 1; ; round++ {
		gains, err := n.anneal(ctx, betas, stream)
		if err != nil {
			return nil, err
		}
		fresh := slices.Repeat([]float64{n.startLogZ.At(0, 0)}, a.Chains)
		for _, gain := range gains {
			floats.Add(fresh, gain)
		}
		logWeights = append(logWeights, fresh...)
		result := summarize(logWeights, stream)
		if reach := max(result.High-result.LogZ, result.LogZ-result.Low); round >= a.Rounds || reach <= a.Within || reach > 1 {
			result.Views, result.last = n.chains, fresh
			return result, nil
		}
	}
}

// plan returns the programs and the temperatures.
func (a AIS) plan(ctx context.Context, e *objectives.Energy, chosen []Sampler, like []*tensor.Dense, stream *random.Stream) (*annealer, []float64, error) {
	if a.Chains < 1 || a.Steps < 1 || a.Settle < 0 || a.Rounds < 0 || !(a.Within >= 0) {
		return nil, nil, fault.Inputf("samplers: AIS needs at least one chain and one step, and no negative option; it has %+v", a)
	}
	n, err := newAnnealer(e, chosen, like, a.Chains)
	if err != nil {
		return nil, nil, err
	}
	// The weights' variance is least if each stretch gets steps in proportion to the spread that it adds.
	effort := slices.Repeat([]float64{1}, stretches)
	if steps := a.Steps / pilotShare; steps >= 2*stretches && a.Chains > 1 {
		gains, err := n.anneal(ctx, schedule(effort, steps, 0), stream)
		if err != nil {
			return nil, nil, err
		}
		for i, gain := range gains {
			effort[i] = stat.StdDev(gain, nil)
		}
		floats.AddConst(floats.Sum(effort)/(5*stretches)+1e-12, effort) // The trial is noisy, so no stretch goes without.
	}
	return n, schedule(effort, a.Steps, a.Settle), nil
}

// Reverse runs AIS backwards (Burda, Grosse and Salakhutdinov, 2015): a chain starts at each row of from, which has
// complete rows of every view, and is heated until its units are independent. It returns the log Z that each chain
// gives for its own row. A likelihood made from their mean errs on the low side of the chance that Run's chains end at
// the rows, which is the model's own only if those chains mix. Of a's options it reads only Steps.
func (a AIS) Reverse(ctx context.Context, e *objectives.Energy, chosen []Sampler, like, from []*tensor.Dense, stream *random.Stream) (logZ []float64, err error) {
	defer memory.Recover(&err)
	if len(from) != len(e.Views()) {
		return nil, fault.Inputf("samplers: the model has %d views, and rows of %d were given", len(e.Views()), len(from))
	}
	n, betas, err := AIS{Chains: from[0].Shape()[0], Steps: a.Steps}.plan(ctx, e, chosen, like, stream)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	if err := n.start.Run(stream); err != nil { // It finds the reference's log Z.
		return nil, err
	}
	for k, x := range from {
		if !x.Shape().Eq(n.chains[k].Shape()) {
			return nil, fault.Inputf("samplers: the rows of %s have the shape %v, and need %v", e.Views()[k].Name, x.Shape(), n.chains[k].Shape())
		}
		dense.FromTensor(n.chains[k]).CopyFrom(dense.FromTensor(x))
	}
	slices.Reverse(betas)
	gains, err := n.walk(ctx, 1, append(betas, 0), stream)
	logZ = slices.Repeat([]float64{n.startLogZ.At(0, 0)}, n.gain.Rows)
	for _, gain := range gains {
		floats.Sub(logZ, gain)
	}
	return logZ, err
}

// schedule returns the β of each step, ending with 1, and then as many more ones as settle says.
func schedule(effort []float64, steps, settle int) []float64 {
	ends := floats.CumSum(make([]float64, stretches), effort)
	betas, at := memory.Make[float64](steps+settle), 0
	for i := range steps - 1 {
		spent := ends[stretches-1] * float64(i+1) / float64(steps)
		for at < stretches-1 && ends[at] < spent {
			at++
		}
		betas[i] = (float64(at+1) - (ends[at]-spent)/effort[at]) / stretches
	}
	floats.AddConst(1, betas[steps-1:])
	return betas
}

// annealer holds two programs over the same chains: one draws them from the reference, and one takes a step.
type annealer struct {
	start, step                    *layers.Machine
	chains                         []*tensor.Dense
	startLogZ, before, after, gain *dense.Matrix
}

func newAnnealer(e *objectives.Energy, chosen []Sampler, like []*tensor.Dense, rows int) (*annealer, error) {
	n, first := &annealer{}, layers.NewCircuit(e.Dtype(), nil)
	hot, err := referenceLike(first, e, like)
	if err != nil {
		return nil, err
	}
	if err := n.compileStart(hot, len(like), rows); err != nil {
		return nil, err
	}
	c := NewChain(layers.NewCircuit(e.Dtype(), nil), e, chosen)
	if hot, err = referenceLike(c.Circuit, e, like); err != nil {
		return nil, err
	}
	return n, n.compileStep(c, hot.towards)
}

// compileStart makes the chains of the first blocks, and the program that draws them from hot.
func (n *annealer) compileStart(hot *reference, views, rows int) (err error) {
	draws := hot.draw(rows)
	if err := hot.Err(); err != nil {
		return err
	}
	for _, x := range draws[:views] {
		_, cols := graph.Shape(x)
		n.chains = append(n.chains, layers.Filled("chains", hot.Dtype(), rows, cols, 0).Tensor())
		hot.Assign(hot.Shared("chains", n.chains[len(n.chains)-1]), x)
	}
	logZ := hot.logPartition()
	if rows, _ := graph.Shape(logZ); rows == 1 {
		logZ = hot.Broadcast(logZ, hot.SliceCols(draws[0], 0, 1))
	}
	if n.start, err = hot.Compile(graph.Fast, logZ); err == nil {
		n.startLogZ = dense.FromTensor(n.start.Value(logZ))
	}
	return err
}

// compileStep makes the program of one temperature. towards gives the field there.
func (n *annealer) compileStep(c *Chain, towards func(cold *objectives.Field, beta *gorgonia.Node) *objectives.Field) (err error) {
	c.Tune = true // Each chain's share in the tuning, and so the bias, falls as 1/Chains.
	before, after := c.Input("beta.before", 1, 1), c.Input("beta", 1, 1)
	var values []*gorgonia.Node
	for _, x := range n.chains {
		values = append(values, c.Shared("chains", x))
	}
	s, cold := c.Field.Observe(values...), c.Field
	c.Field = towards(cold, after)
	gain := c.Sub(logWeight(c.Field, s), logWeight(towards(cold, before), s))
	for k, t := range c.Sweep(s)[:len(values)] {
		if t[0] != values[k] { // A given block stays.
			c.Assign(values[k], t[0])
		}
	}
	if n.step, err = c.Compile(graph.Fast, gain, before, after); err != nil {
		return err
	}
	n.before, n.after, n.gain = dense.FromTensor(n.step.Value(before)), dense.FromTensor(n.step.Value(after)), dense.FromTensor(n.step.Value(gain))
	return nil
}

// anneal takes fresh chains through betas, and returns what each stretch added to each chain's log weight.
func (n *annealer) anneal(ctx context.Context, betas []float64, stream *random.Stream) ([][]float64, error) {
	if err := n.start.Run(stream); err != nil {
		return nil, err
	}
	return n.walk(ctx, 0, betas, stream)
}

// walk is anneal for the chains as they are, which are at the inverse temperature from.
func (n *annealer) walk(ctx context.Context, from float64, betas []float64, stream *random.Stream) ([][]float64, error) {
	gains := slices.Collect(slices.Chunk(memory.Make[float64](stretches*n.gain.Rows), n.gain.Rows))
	n.after.Set(0, 0, from)
	for _, beta := range betas {
		n.before.CopyFrom(n.after)
		n.after.Set(0, 0, beta)
		if err := cmp.Or(ctx.Err(), n.step.Run(stream)); err != nil {
			return nil, err
		}
		gain := gains[min(int(beta*stretches), stretches-1)]
		for i := range gain {
			gain[i] += n.gain.At(i, 0)
		}
		if total := floats.Sum(gain); math.IsNaN(total) || math.IsInf(total, 0) {
			return nil, errors.New("the chains ran away: the model is probably not normalisable, or its energy is not finite at every state")
		}
	}
	return gains, nil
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
		Chains: n, Effective: sum * sum / floats.Dot(weights, weights), Tail: tailShape(logWeights),
	}
}

package samplers

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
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

// Run anneals e, in its own precision. In float32, each step adds an error of about 10⁻⁷ of a free energy to a log weight.
// chosen is as for NewChain. like holds some complete rows of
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

// Draw is Run for the chains' ends alone. It spares the work of their weights.
func (a AIS) Draw(ctx context.Context, e *objectives.Energy, chosen []Sampler, like []*tensor.Dense, stream *random.Stream) (_ []*tensor.Dense, err error) {
	defer memory.Recover(&err)
	n, betas, err := a.plan(ctx, e, chosen, like, stream)
	if err != nil {
		return nil, err
	}
	n.isUnweighted = true
	_, err = n.anneal(ctx, betas, stream)
	return n.chains, err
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

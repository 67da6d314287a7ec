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
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
)

// Trajectory follows a model as it is trained (Béreux, Decelle, Furtlehner and Seoane). It holds a frozen copy of an
// earlier state, a reservoir of that one's samples, and its log Z. Since the model changes slowly, those samples can be
// reweighted into samples of the next state, with the right share in each mode even where chains no longer cross.
type Trajectory struct {
	scratch  *objectives.Energy // what the two programs read; any state's parameters are loaded into it
	chosen   []Sampler
	sweeps   int
	window   []*dense.Matrix // the programs' rows of each view
	free     *layers.Machine // gives energies
	sweep    *layers.Machine // moves the window
	energies *dense.Matrix

	// The state, all of it in cells of a Memory.
	frozen        []*dense.Matrix // each trainable parameter
	reservoir     []*dense.Matrix // of each view
	held          *dense.Matrix   // the frozen model's free energy at each sample
	owed          *dense.Matrix   // the log weight that each sample has kept; see redraw
	credit        *dense.Matrix   // more of that, for a mode that is heavier than its share of the reservoir; see Audit
	logZ, started *dense.Matrix
}

const (
	// trajectoryRows is the batch in which the reservoir is worked on.
	trajectoryRows = 250
	// A link between two models is made shorter until its weights are worth this share of the reservoir.
	leastLinkShare = 0.5
	// If they are worth this share, they give log Z as they are.
	ampleShare = 0.9
	// No link is shorter than this share of the way, so that a model that leaps cannot stall training.
	shortestLink = 1.0 / 16
	// An audit runs so many chains of so many steps. It acts on a gap of auditMargin nats, and replaces at most this share of the reservoir.
	auditChains, auditSteps   = 100, 100
	auditMargin, mostReplaced = 0.5, 0.75
	// The first log Z comes from AIS of startSteps. That or an audit is repeated longerBy as long if its weights are not worth leastLinkShare.
	startSteps, longerBy = 20, 10
)

// NewTrajectory returns a trajectory for states of e, with a reservoir of the given number of samples, which makes the
// given sweeps at each link. chosen is as for NewChain. All its state is in cells of memory, whose names start with
// "trajectory." or are the samplers' own.
func NewTrajectory(e *objectives.Energy, chosen []Sampler, samples, sweeps int, memory *layers.Memory) (*Trajectory, error) {
	if samples < 2 || sweeps < 1 {
		return nil, fault.Inputf("samplers: a trajectory needs at least two samples and one sweep")
	}
	t := &Trajectory{scratch: e.Copy(e.Dtype()), chosen: chosen, sweeps: sweeps}
	cells := layers.NewCircuit(e.Dtype(), memory)
	cell := func(name string, rows, cols int) *dense.Matrix {
		if cells.Recall("trajectory."+name, rows, cols, 0) == nil {
			return nil
		}
		return dense.FromTensor(cells.Memory().Cell("trajectory." + name).Tensor())
	}
	for _, p := range e.Trainable() {
		t.frozen = append(t.frozen, cell("frozen."+p.Name(), p.Tensor().Shape()[0], p.Tensor().Shape()[1]))
	}
	for _, view := range e.Views() {
		t.reservoir = append(t.reservoir, cell("reservoir."+view.Name, samples, view.Size))
		t.window = append(t.window, dense.New(dense.PrecisionOf(e.Dtype()), min(samples, trajectoryRows), view.Size))
	}
	t.held, t.owed, t.credit = cell("energies", samples, 1), cell("weights", samples, 1), cell("credits", samples, 1)
	t.logZ, t.started = cell("log-partition", 1, 1), cell("started", 1, 1)
	return t, cmp.Or(cells.Err(), t.compile(cells.Memory()))
}

func (t *Trajectory) compile(memory *layers.Memory) (err error) {
	begin := func() (*Chain, []*gorgonia.Node) {
		c := NewChain(layers.NewCircuit(t.scratch.Dtype(), memory), t.scratch, t.chosen)
		var rows []*gorgonia.Node
		for _, x := range t.window {
			rows = append(rows, c.Shared("window", x.Tensor()))
		}
		return c, rows
	}
	c, rows := begin()
	energies := c.Field.FreeEnergy(c.Field.Observe(rows...))
	if t.free, err = c.Compile(graph.Fast, energies); err != nil {
		return err
	}
	t.energies = dense.FromTensor(t.free.Value(energies))

	c, rows = begin()
	c.Tune = true
	for k, x := range c.Sweep(c.Field.Observe(rows...))[:len(rows)] {
		c.Assign(rows[k], x[0])
	}
	t.sweep, err = c.CompileSweep(graph.Fast, nil)
	return err
}

// Samples returns the size of the reservoir.
func (t *Trajectory) Samples() int { return t.held.Rows }

// CopyFrom gives t the state of another trajectory, of the same energy and as many samples.
func (t *Trajectory) CopyFrom(other *Trajectory) {
	state := func(t *Trajectory) []*dense.Matrix {
		return slices.Concat(t.frozen, t.reservoir, []*dense.Matrix{t.held, t.owed, t.credit, t.logZ, t.started})
	}
	from := state(other)
	for i, to := range state(t) {
		to.CopyFrom(from[i])
	}
}

// Started reports whether Start has been called, here or before a checkpoint.
func (t *Trajectory) Started() bool { return t.started.At(0, 0) != 0 }

// Start freezes e, and finds its samples and log Z by AIS, for which like is. That is quick and all but exact while
// e's weights are small.
func (t *Trajectory) Start(ctx context.Context, e *objectives.Energy, like []*tensor.Dense, stream *random.Stream) error {
	z, err := t.anneal(ctx, e, like, t.held.Rows, startSteps, stream)
	if err != nil {
		return err
	}
	for k, x := range z.Views {
		t.reservoir[k].CopyFrom(dense.FromTensor(x))
	}
	t.redraw(z.last, stream)
	t.load(e, 1)
	energies, err := t.freeEnergies(t.reservoir)
	if err == nil {
		t.freeze(energies, z.LogZ)
	}
	return err
}

// anneal runs AIS, and again with more steps if its weights are worth too little.
func (t *Trajectory) anneal(ctx context.Context, e *objectives.Energy, like []*tensor.Dense, chains, steps int, stream *random.Stream) (*Annealed, error) {
	z, err := AIS{Chains: chains, Steps: steps}.Run(ctx, e, t.chosen, like, stream)
	if err != nil || z.Effective >= leastLinkShare*float64(chains) {
		return z, err
	}
	return AIS{Chains: chains, Steps: longerBy * steps}.Run(ctx, e, t.chosen, like, stream)
}

// Drift returns the mean square of how much more probable some rows are under e than under the frozen model, in nats.
// Rows of the data show how the odds of their modes swing even when the reservoir has none of those modes.
func (t *Trajectory) Drift(e *objectives.Energy, rows []*tensor.Dense) (_ float64, err error) {
	defer memory.Recover(&err)
	views := matrices(rows)
	t.load(e, 0)
	changes, thenErr := t.freeEnergies(views)
	gains, gainsErr := t.gains(e, 1)
	now, nowErr := t.freeEnergies(views)
	floats.Sub(changes, now)
	floats.AddConst(-t.meanGain(gains), changes)
	return floats.Dot(changes, changes) / float64(len(changes)), cmp.Or(thenErr, gainsErr, nowErr)
}

// Audit looks for modes that the reservoir lacks, since it can only reweigh those that it has.
// AIS errs low, so if it finds a larger Z, its chains have met mass that was missed. They then take that share of the reservoir,
// up to a limit that leaves room for the other modes. What the limit withholds is their credit.
func (t *Trajectory) Audit(ctx context.Context, e *objectives.Energy, like []*tensor.Dense, stream *random.Stream) error {
	t.load(e, 0)
	z, err := t.anneal(ctx, t.scratch, like, auditChains, auditSteps, stream)
	if err != nil {
		return err
	}
	missed := z.LogZ - t.logZ.At(0, 0)
	if !(missed > auditMargin) {
		return nil
	}
	drawn, samples, share := resample(z.last, stream), t.held.Rows, -math.Expm1(-missed)
	credit := 0.0
	if share > mostReplaced { // The log of the true odds of the new against the old, over that of their numbers.
		credit = missed + math.Log(share*(1-mostReplaced)/mostReplaced) + floats.LogSumExp(t.weights()) - math.Log(float64(samples))
	}
	for n, i := range stream.Rand().Perm(samples)[:int(min(share, mostReplaced)*float64(samples))] {
		from := drawn[n%len(drawn)]
		for k, x := range z.Views {
			t.reservoir[k].Slice(i, i+1).CopyFrom(dense.FromTensor(x).Slice(from, from+1))
		}
		t.owed.Set(i, 0, 0)
		t.credit.Set(i, 0, max(credit, 0))
	}
	energies, err := t.freeEnergies(t.reservoir)
	if err == nil {
		t.freeze(energies, z.LogZ)
	}
	return err
}

// LogPartition estimates the log Z of e, advancing to it unless it is very near the frozen model.
func (t *Trajectory) LogPartition(e *objectives.Energy, stream *random.Stream) (_ float64, err error) {
	defer memory.Recover(&err)
	gains, err := t.gains(e, 1)
	if err != nil || effectiveShare(gains) >= ampleShare {
		return t.logZ.At(0, 0) + t.meanGain(gains), err
	}
	_, err = t.Advance(e, stream)
	return t.logZ.At(0, 0), err
}

// Advance makes e the frozen model, and renews the reservoir. If the two are far apart, it goes by way of models on
// the straight line between their parameters. It returns what the old samples were worth under e, as a share of their number.
func (t *Trajectory) Advance(e *objectives.Energy, stream *random.Stream) (worth float64, err error) {
	defer memory.Recover(&err)
	for left, link := 1.0, 1.0; left > 0; {
		link = min(link, left)
		gains, err := t.gains(e, link/left)
		if err != nil {
			return 0, err
		}
		share := effectiveShare(gains)
		if worth = cmp.Or(worth, share); share < leastLinkShare && link > shortestLink {
			link /= 2
			continue
		}
		if err := t.link(e, link/left, gains, stream); err != nil {
			return 0, err
		}
		left -= link
	}
	return worth, nil
}

// link moves the frozen model a share of the way to e, given the log weights that the reservoir has there.
func (t *Trajectory) link(e *objectives.Energy, share float64, gains []float64, stream *random.Stream) error {
	wasEven, logRatio := t.isEven(), t.meanGain(gains)
	t.redraw(t.spendCredit(gains), stream)
	err := dense.Windows(context.Background(), t.window, t.reservoir, func(first, count int) (err error) {
		run := t.sweep.RunAgain
		if first == 0 {
			run = t.sweep.Run
		}
		for range t.sweeps {
			err, run = cmp.Or(err, run(stream)), t.sweep.RunAgain
		}
		for k, x := range t.reservoir {
			x.Slice(first, first+count).CopyFrom(t.window[k].Slice(0, count))
		}
		return err
	})
	t.load(e, 0)
	before, beforeErr := t.freeEnergies(t.reservoir)
	t.load(e, share)
	after, afterErr := t.freeEnergies(t.reservoir)
	if err = cmp.Or(err, beforeErr, afterErr); err != nil {
		return err
	}
	if floats.Sub(before, after); wasEven && t.isEven() {
		logRatio = bennett(gains, before)
	}
	t.freeze(after, t.logZ.At(0, 0)+logRatio)
	return nil
}

// redraw resamples the reservoir by log weights. Where a few samples have nearly all the weight, that would lose the other
// modes for good. So it draws by a power of the weights that is even enough, and each sample keeps the rest of its own.
func (t *Trajectory) redraw(logWeights []float64, stream *random.Stream) {
	paid := slices.Clone(logWeights)
	for effectiveShare(paid) < leastLinkShare {
		floats.Scale(0.5, paid)
	}
	drawn := resample(paid, stream)
	for _, x := range append([]*dense.Matrix{t.credit}, t.reservoir...) {
		x.CopyFrom(x.Take(drawn))
	}
	for i, from := range drawn {
		t.owed.Set(i, 0, logWeights[from]-paid[from])
	}
}

// isEven reports whether all the samples have the same weight.
func (t *Trajectory) isEven() bool { return t.owed.Largest() == 0 && t.credit.Largest() == 0 }

// weights returns the samples' log weights under the frozen model.
func (t *Trajectory) weights() []float64 {
	return floats.AddTo(make([]float64, t.owed.Rows), dense.Values[float64](t.owed), dense.Values[float64](t.credit))
}

// spendCredit returns the log weights to redraw by. A sample with credit has the usual weight for as long as that lasts, so
// that its mode stays in the reservoir until training has really brought it down.
func (t *Trajectory) spendCredit(gains []float64) []float64 {
	weights := floats.AddTo(make([]float64, len(gains)), gains, dense.Values[float64](t.owed))
	var others []float64
	for i, weight := range weights {
		if t.credit.At(i, 0) == 0 {
			others = append(others, weight)
		}
	}
	usual := math.Inf(1) // If all have credit, it is no advantage, and is spent at once.
	if others != nil {
		usual = floats.LogSumExp(others) - math.Log(float64(len(others)))
	}
	for i, weight := range weights {
		if credit := t.credit.At(i, 0); credit > 0 {
			weights[i] = min(weight+credit, usual)
			t.credit.Set(i, 0, weight+credit-weights[i])
		}
	}
	return weights
}

// meanGain estimates how much log Z grows from the frozen model to one in which the samples have these gains.
func (t *Trajectory) meanGain(gains []float64) float64 {
	weights := t.weights()
	before := floats.LogSumExp(weights)
	floats.Add(weights, gains)
	return floats.LogSumExp(weights) - before
}

// Offer has each chain of e try to change places with a sample of the reservoir, by a Metropolis test on the two models'
// free energies. It returns the share that did. The reservoir thus gains from the chains' sweeps too.
func (t *Trajectory) Offer(e *objectives.Energy, chains []*tensor.Dense, stream *random.Stream) (_ float64, err error) {
	defer memory.Recover(&err)
	rows, pick := min(chains[0].Shape()[0], t.held.Rows), stream.Rand()
	drawn := pick.Perm(t.held.Rows)[:rows]
	both := make([]*dense.Matrix, len(chains)) // the chains, and below them what they are offered
	for k, x := range t.reservoir {
		both[k] = dense.New(x.Precision(), 2*rows, x.Cols)
		both[k].Slice(0, rows).CopyFrom(dense.FromTensor(chains[k]).Slice(0, rows))
		both[k].Slice(rows, 2*rows).Gather(x, drawn)
	}
	t.load(e, 0)
	then, thenErr := t.freeEnergies(both)
	t.load(e, 1)
	now, nowErr := t.freeEnergies(both)
	if err := cmp.Or(thenErr, nowErr); err != nil {
		return 0, err
	}
	gains, accepted, isEven := floats.SubTo(now, then, now), 0, t.isEven()
	for i := range rows {
		if math.Log(pick.Float64()) >= gains[rows+i]-gains[i] {
			continue
		}
		accepted++
		for k, x := range both {
			dense.FromTensor(chains[k]).Slice(i, i+1).CopyFrom(x.Slice(rows+i, rows+i+1))
			if isEven { // Otherwise the chain's state would inherit a weight that is not its own.
				t.reservoir[k].Slice(drawn[i], drawn[i]+1).CopyFrom(x.Slice(i, i+1))
				t.held.Set(drawn[i], 0, then[i])
			}
		}
	}
	return float64(accepted) / float64(rows), nil
}

// load gives scratch the parameters that lie a share of the way from the frozen ones to e's.
func (t *Trajectory) load(e *objectives.Energy, share float64) {
	targets := e.Trainable()
	for i, p := range t.scratch.Trainable() {
		to, from, target := dense.FromTensor(p.Tensor()), t.frozen[i], dense.FromTensor(targets[i].Tensor())
		switch share {
		case 0:
			to.CopyFrom(from)
		case 1:
			to.CopyFrom(target)
		default:
			values := slices.Clone(dense.Values[float64](from))
			floats.Scale(1-share, values)
			floats.AddScaled(values, share, dense.Values[float64](target))
			to.CopyFrom(dense.Of(to.Rows, to.Cols, values))
		}
	}
}

// freeze keeps scratch as the frozen model.
func (t *Trajectory) freeze(energies []float64, logZ float64) {
	for i, p := range t.scratch.Trainable() {
		t.frozen[i].CopyFrom(dense.FromTensor(p.Tensor()))
	}
	t.held.CopyFrom(dense.Of(len(energies), 1, energies))
	t.logZ.Set(0, 0, logZ)
	t.started.Set(0, 0, 1)
}

// gains loads the model a share of the way to e, and returns the log weight that makes each sample one of that model's.
func (t *Trajectory) gains(e *objectives.Energy, share float64) ([]float64, error) {
	t.load(e, share)
	energies, err := t.freeEnergies(t.reservoir)
	return floats.SubTo(energies, dense.Values[float64](t.held), energies), err
}

// freeEnergies returns those of scratch at each row.
func (t *Trajectory) freeEnergies(rows []*dense.Matrix) ([]float64, error) {
	energies := make([]float64, rows[0].Rows)
	err := dense.Windows(context.Background(), t.window, rows, func(first, count int) error {
		err := t.free.Run(nil)
		copy(energies[first:first+count], dense.Values[float64](t.energies))
		return err
	})
	if total := floats.Sum(energies); err == nil && (math.IsNaN(total) || math.IsInf(total, 0)) {
		err = errors.New("the model's own samples ran away: it is probably not normalisable, or its energy is not finite at every state")
	}
	return energies, err
}

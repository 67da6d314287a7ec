package sparse

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

// trainer alternates between the codes and the atoms. It keeps every row's code as its next warm start.
type trainer struct {
	model      *Model
	dictionary *layers.Dictionary
	options    config.Train
	stream     *random.Stream
	x, codes   *dense.Matrix
	epochs     int
	batches    *batches // nil if a step takes every row

	started    int // how many penalties coder and meter were made for
	coder      *coder
	meter      *meter
	atomSolver optim.SparseSolver

	state
}

// state is what a checkpoint holds beside the matrices.
type state struct {
	Steps     int   `json:"steps"`
	Redrawn   int   `json:"redrawn"`
	Codes     tally `json:"codes"` // of the whole run
	Atoms     tally `json:"atoms"`
	Epoch     tally `json:"epoch"` // of the codes in the epoch under way
	Running   score `json:"running"`
	Previous  score `json:"previous"`  // of the last epoch, or of no rows if it had another objective
	Concluded score `json:"concluded"` // of every row under the latest atoms, if that is known
}

func newTrainer(job *learn.Job, m *Model, dictionary *layers.Dictionary, x *dense.Matrix) (*trainer, error) {
	t := &trainer{
		model: m, dictionary: dictionary, options: job.Config.Train, stream: job.Stream, epochs: *job.Config.Train.Epochs,
		x: x, codes: dense.New(x.Precision(), x.Rows, m.atoms.Rows),
	}
	b := graph.NewBuilder(x.Precision().Dtype())
	problem := newProblem(b, m.objective, t.x, t.codes, m.atoms)
	if size := *t.options.Batch; size < x.Rows {
		t.batches = newBatches(x, m.atoms.Rows, size)
		problem = newProblem(b, m.objective, t.batches.x, t.batches.codes, m.atoms)
		problem.Moments = t.batches.moments
	}
	var err error
	if t.atomSolver, err = t.options.Atoms.Part.BindAtoms(problem); err != nil {
		return nil, fault.Under("train.atoms", err)
	}
	// Every penalty is examined now, though some may start late.
	return t, t.pursue(m.objective)
}

// pursue makes objective the one that steps minimise and report.
func (t *trainer) pursue(objective objectives.SparseCoding) (err error) {
	engine, rows := graph.Fast, min(*t.options.Batch, t.x.Rows)
	if t.options.Engine == "tape" {
		engine = graph.Tape
	}
	t.started, t.coder = len(objective.Penalties), newCoder(objective, t.model.method, t.model.atoms, &t.Epoch)
	if err := t.coder.bind(rows); err != nil {
		return err
	}
	t.meter, err = newMeter(objective, t.model.atoms, rows, engine)
	return err
}

// objectiveIn returns the objective of an epoch, counted from 0. The last epoch has every penalty.
func (t *trainer) objectiveIn(epoch int) objectives.SparseCoding {
	objective := t.model.objective
	objective.Penalties = slices.DeleteFunc(slices.Clone(objective.Penalties), func(term objectives.Term) bool {
		return epoch < t.epochs-1 && float64(epoch) < term.Start*float64(t.epochs)
	})
	return objective
}

func (t *trainer) stepsInEpoch() int {
	if t.batches == nil {
		return 1
	}
	return (t.x.Rows + t.batches.x.Rows - 1) / t.batches.x.Rows
}

// Step implements learn.Trainer. A step once begun is finished, so that a checkpoint can follow it.
func (t *trainer) Step(ctx context.Context) (learn.Progress, error) {
	if err := ctx.Err(); err != nil {
		return learn.Progress{}, err
	}
	ctx = context.WithoutCancel(ctx)
	if t.epochs == 0 {
		return learn.Progress{Stopped: "train.epochs is 0"}, t.conclude(ctx)
	}
	epoch := t.Steps / t.stepsInEpoch()
	if objective := t.objectiveIn(epoch); len(objective.Penalties) != t.started {
		if err := t.pursue(objective); err != nil {
			return learn.Progress{}, err
		}
	}
	redrawn, step := t.Redrawn, t.stepOnAll
	if t.batches != nil {
		step = t.stepOnBatch
	}
	if err := step(ctx, epoch); err != nil {
		return learn.Progress{}, fmt.Errorf("step %d: %w", t.Steps+1, err)
	}
	t.Steps++
	progress := learn.Progress{Done: t.Steps, Total: t.epochs * t.stepsInEpoch()}
	if t.Steps%t.stepsInEpoch() != 0 {
		return progress, nil
	}
	progress.Epoch = []learn.Figure{
		{Name: "objective", Value: t.Running.objective()},
		{Name: "nonzeros", Value: t.Running.nonZeros()},
		{Name: "kkt", Value: t.Epoch.Violation},
		{Name: "redrawn", Value: float64(t.Redrawn - redrawn)},
	}
	var err error
	progress.Stopped, err = t.endEpoch(ctx, epoch)
	return progress, err
}

// stepOnAll moves the atoms and then the codes, so that the objective it finds is that of the atoms as they are saved.
func (t *trainer) stepOnAll(ctx context.Context, epoch int) error {
	if epoch == 0 {
		if err := t.coder.code(ctx, t.codes, t.x); err != nil {
			return err
		}
	}
	if err := t.stepAtoms(); err != nil {
		return err
	}
	t.redraw(epoch)
	t.Concluded = score{}
	err := t.conclude(ctx)
	t.Running = t.Concluded
	return err
}

func (t *trainer) stepAtoms() error {
	if err := t.atomSolver.Step([]gorgonia.ValueGrad{t.dictionary.B}); err != nil {
		return err
	}
	report := t.atomSolver.Report()
	t.Atoms.add(tally{Solves: 1, Unconverged: min(1, int(report.Termination)), Worst: report.Termination, Violation: report.Violation})
	return nil
}

// redraw replaces the atoms that no row uses, and returns them.
func (t *trainer) redraw(epoch int) []int {
	dead := t.dictionary.Unused(t.codes.Tensor())
	t.dictionary.Draw(dead, t.x.Tensor(), t.stream.Fork(fmt.Sprint("redraw ", epoch)))
	t.Redrawn += len(dead)
	return dead
}

// conclude codes and scores every row under the present atoms, unless that has been done.
func (t *trainer) conclude(ctx context.Context) error {
	if t.Concluded.Rows > 0 {
		return nil
	}
	if err := t.coder.code(ctx, t.codes, t.x); err != nil {
		return err
	}
	var all score
	if err := t.meter.add(&all, t.codes, t.x); err != nil {
		return err
	}
	t.Concluded = all
	return nil
}

// endEpoch returns why training is over, or "".
func (t *trainer) endEpoch(ctx context.Context, epoch int) (stopped string, err error) {
	now, before := t.Running, t.Previous
	t.Codes.add(t.Epoch)
	t.Epoch, t.Running, t.Previous = tally{}, score{}, now
	if len(t.objectiveIn(epoch+1).Penalties) != t.started {
		t.Previous = score{}
	}
	if t.started < len(t.model.objective.Penalties) {
		return "", nil
	}
	if target := t.options.Target; target != nil && now.objective() <= *target {
		// On mini-batches the epoch's mean belongs to earlier atoms, so it is only a hint.
		if err := t.conclude(ctx); err != nil || t.Concluded.objective() <= *target {
			return "the objective reached train.target", err
		}
	}
	switch {
	case before.Rows > 0 && math.Abs(before.objective()-now.objective()) < t.options.Tolerance*math.Abs(before.objective()):
		return "converged", t.conclude(ctx)
	case epoch+1 == t.epochs:
		return "all epochs done", t.conclude(ctx)
	}
	return "", nil
}

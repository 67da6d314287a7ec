package sparsecoding

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/design"
	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

// trainer alternates between the codes and the atoms. It keeps every row's code as its next warm start.
type trainer struct {
	model      *Model
	options    *Options
	dictionary *layers.Dictionary
	stream     *random.Stream
	x, codes   *dense.Matrix
	batches    *batches // nil if a step takes every row
	warnings   []string

	started    int // how many penalties coder and meter were made for
	coder      *coder
	meter      *meter
	atomSolver optim.SparseSolver
	lastDead   int // the atoms that were redrawn at the end of the last epoch

	state
}

// state is what a checkpoint holds beside the matrices.
type state struct {
	Redrawn   int   `json:"redrawn"`
	Codes     tally `json:"codes"` // of the whole run
	Atoms     tally `json:"atoms"`
	Epoch     tally `json:"epoch"`     // of the codes in the epoch under way
	Running   score `json:"running"`   // of the rows that this epoch has taken so far
	Concluded score `json:"concluded"` // of every row under the latest atoms, if that is known
}

func newTrainer(m *Model, dictionary *layers.Dictionary, x *dense.Matrix, stream *random.Stream) (*trainer, error) {
	t := &trainer{model: m, options: m.options, dictionary: dictionary, stream: stream, x: x, codes: dense.New(x.Precision(), x.Rows, m.atoms.Rows)}
	b := graph.NewBuilder(x.Precision().Dtype())
	problem := newProblem(b, m.objective(), t.x, t.codes, m.atoms)
	if t.options.Batch < x.Rows {
		t.batches = newBatches(x, m.atoms.Rows, t.options.Batch)
		problem = newProblem(b, m.objective(), t.batches.x, t.batches.codes, m.atoms)
		problem.Moments = t.batches.moments
	}
	var err error
	if t.atomSolver, err = t.options.AtomSolver.Part.BindAtoms(problem); err != nil {
		return nil, fault.Under("train.atoms", err)
	}
	// Every penalty is examined now, though some may start late.
	return t, t.pursue(m.objective())
}

// Schedule implements models.Trainer.
func (t *trainer) Schedule() models.Schedule {
	s := models.Schedule{Epochs: t.options.Epochs, Tolerance: t.options.Tolerance, Patience: 1, SteadyFrom: 1}
	for _, term := range t.options.Penalties {
		s.SteadyFrom = max(s.SteadyFrom, t.firstEpochOf(term)+1)
	}
	if t.batches != nil {
		s.Rows, s.Batch, s.Shuffle = t.x.Rows, t.options.Batch, true
	}
	return s
}

// firstEpochOf returns the epoch, counted from 0, from which a penalty applies. The last epoch has every penalty.
func (t *trainer) firstEpochOf(term objectives.Term) int {
	return min(setting.EpochsBefore(term, t.options.Epochs), t.options.Epochs-1)
}

// pursue makes objective the one that steps minimise and report.
func (t *trainer) pursue(objective objectives.SparseCoding) (err error) {
	rows := min(t.options.Batch, t.x.Rows)
	t.started, t.coder = len(objective.Penalties), newCoder(objective, t.options.CodeSolver.Part, t.model.atoms, &t.Epoch)
	if err := t.coder.bind(rows); err != nil {
		return err
	}
	t.meter, err = newMeter(objective, t.model.atoms, rows, setting.Engine(t.options.Engine))
	return err
}

// Step implements models.Trainer. A step once begun is finished, so that a checkpoint can follow it.
func (t *trainer) Step(ctx context.Context, batch models.Batch) error {
	ctx = context.WithoutCancel(ctx)
	objective := t.model.objective()
	objective.Penalties = slices.DeleteFunc(slices.Clone(objective.Penalties), func(term objectives.Term) bool { return batch.Epoch < t.firstEpochOf(term) })
	if len(objective.Penalties) != t.started {
		if err := t.pursue(objective); err != nil {
			return err
		}
	}
	if t.batches != nil {
		return t.stepOnBatch(ctx, batch)
	}
	return t.stepOnAll(ctx, batch.Epoch)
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
	err := t.conclude(ctx)
	t.Running = t.Concluded
	return err
}

func (t *trainer) stepAtoms() error {
	t.Concluded = score{}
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
	t.lastDead = len(dead)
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

// EndEpoch implements models.Trainer.
func (t *trainer) EndEpoch(epoch int) (models.Epoch, error) {
	if t.batches != nil {
		t.batches.forget(t.redraw(epoch))
	}
	objective := t.Running.objective()
	outcome := models.Epoch{Figures: []models.Figure{
		{Name: "objective", Value: objective},
		{Name: "nonzeros", Value: t.Running.nonZeros()},
		{Name: "kkt", Value: t.Epoch.Violation},
		{Name: "redrawn", Value: float64(t.lastDead)},
	}}
	t.Codes.add(t.Epoch)
	t.Epoch, t.Running = tally{}, score{}
	target := t.options.Target
	if target == nil || objective > *target || t.started < len(t.options.Penalties) {
		return outcome, nil
	}
	// On mini-batches the epoch's mean belongs to earlier atoms, so it is only a hint.
	err := t.conclude(context.Background())
	if err == nil && t.Concluded.objective() <= *target {
		outcome.Stopped = "the objective reached train.target"
	}
	return outcome, err
}

// Measure implements models.Measurer. It has every penalty from the start, so that all epochs can be compared.
func (t *trainer) Measure(metric string, rows *dataset.Data) (*models.Measure, error) {
	x, err := t.model.design.Held(metric, rows)
	if err != nil {
		return nil, err
	}
	objective, atoms := t.model.objective(), t.model.atoms
	coder, codes := newCoder(objective, t.options.CodeSolver.Part, atoms, new(tally)), dense.New(x.Precision(), x.Rows, atoms.Rows)
	meter, err := newMeter(objective, atoms, x.Rows, setting.Engine(t.options.Engine))
	return &models.Measure{Metric: design.Objective, IsLoss: true, Cost: float64(x.Rows) / float64(t.x.Rows), Score: func() (float64, error) {
		var held score
		codes.Clear() // A warm start would have to be in the checkpoint.
		err := cmp.Or(coder.code(context.Background(), codes, x), meter.add(&held, codes, x))
		return held.objective(), err
	}}, err
}

// Model implements models.Trainer.
func (t *trainer) Model() (models.Model, error) {
	m := *t.model
	m.atoms = m.atoms.Clone()
	return &m, nil
}

type namedMatrix struct {
	name string
	*dense.Matrix
}

// matrices lists what a checkpoint holds. Draws need no state: each forks the stream by its epoch.
func (t *trainer) matrices() []namedMatrix {
	all := []namedMatrix{{"atoms", t.model.atoms}, {"codes", t.codes}}
	if b := t.batches; b != nil {
		k, d := t.model.atoms.Rows, t.model.atoms.Cols
		all = append(all, namedMatrix{"aa", dense.Of(k, k, b.moments.AA)}, namedMatrix{"ax", dense.Of(k, d, b.moments.AX)})
	}
	return all
}

// Store implements models.Trainer.
func (t *trainer) Store(a *models.Archive) error {
	for _, m := range t.matrices() {
		a.Put(m.name, m.Matrix)
	}
	return a.PutJSON("state", t.state)
}

// Restore implements models.Trainer.
func (t *trainer) Restore(a *models.Archive) error {
	for _, m := range t.matrices() {
		if err := (*store.Archive)(a).Fill(m.Matrix, m.name); err != nil {
			return err
		}
	}
	return a.JSON("state", &t.state)
}

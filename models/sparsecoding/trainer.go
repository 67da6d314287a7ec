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
	"github.com/harmonium/harmonium/internal/memory"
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
	model           *Model
	options         *Options
	dictionary      *layers.Dictionary
	objective       objectives.SparseCoding // with every penalty
	projector       *optim.Projector
	stream          *random.Stream
	x, codes        *dense.Matrix
	seeds           *dense.Matrix // the rows that atoms are drawn from
	batches         *batches      // nil if a step takes every row
	notes, warnings []string

	problem    optim.SparseProblem // of the atoms, with the penalties that have started
	coder      *coder
	meter      *meter
	atomSolver optim.SparseSolver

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

	Remembered float64 `json:"remembered"` // the rows in the moments of mini-batches

	// A step on all the rows can be long, so it may be interrupted, and is then taken up where it was.
	Moved    bool `json:"moved"`     // its atoms have been moved
	Coded    int  `json:"coded"`     // the rows that the pass under way has coded
	LastDead int  `json:"last_dead"` // the atoms that were last redrawn
}

func newTrainer(m *Model, x *dense.Matrix, stream *random.Stream) (_ *trainer, err error) {
	o := m.options
	if o.Batch >= x.Rows && x.IsLazy() {
		if err := memory.Need(memory.Bytes(x.Precision().Size(), x.Rows, x.Cols), "taking every row in each step, as happens without train.batch,"); err != nil {
			return nil, err
		}
		x = x.Held()
	}
	t := &trainer{
		model: m, options: o, dictionary: layers.NewDictionary(m.atoms.Tensor()), objective: pursuedBy(o.CodeSolver.Part, m.objective()),
		stream: stream, x: x, codes: dense.New(x.Precision(), x.Rows, m.atoms.Rows),
	}
	t.objective.Missing, t.seeds = x.HasMissing(), t.seedsOf(x)
	if t.projector, err = optim.NewProjector(o.Constraints, []*graph.Parameter{t.dictionary.B}, graph.Fast); err != nil {
		return nil, fault.Under("model", err)
	}
	b := graph.NewBuilder(x.Precision().Dtype())
	if o.Batch >= x.Rows {
		t.problem = newProblem(b, t.objective, t.x, t.codes, m.atoms)
	} else {
		t.batches = newBatches(x, m.atoms.Rows, o.Batch)
		t.problem = newProblem(b, t.objective, t.batches.x, t.batches.codes, m.atoms)
		t.problem.Moments = t.batches.moments
	}
	t.problem.Constraints = o.Constraints
	// Every penalty is examined now, though some may start late. So is the encoder.
	if err := t.pursue(t.objective); err != nil || o.Encoder == nil {
		return t, err
	}
	return t, m.newEncoder(new(tally)).bind(1)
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
	t.problem.Objective, t.coder = objective, newCoder(objective, t.options.CodeSolver.Part, t.model.atoms, &t.Epoch)
	if err := t.coder.bind(rows); err != nil {
		return err
	}
	if t.meter, err = newMeter(objective, t.model.atoms, rows, setting.Engine(t.options.Engine)); err != nil {
		return err
	}
	t.atomSolver, err = t.options.AtomSolver.Part.BindAtoms(t.problem)
	return fault.Under("train.atoms", err)
}

// started returns the number of penalties that apply so far.
func (t *trainer) started() int { return len(t.problem.Objective.Penalties) }

// Step implements models.Trainer. A step on a mini-batch is always finished, so that a checkpoint can follow it.
func (t *trainer) Step(ctx context.Context, batch models.Batch) error {
	objective := t.objective
	objective.Penalties = slices.DeleteFunc(slices.Clone(objective.Penalties), func(term objectives.Term) bool { return batch.Epoch < t.firstEpochOf(term) })
	if len(objective.Penalties) != t.started() {
		if err := t.pursue(objective); err != nil {
			return err
		}
	}
	if t.batches != nil {
		return t.stepOnBatch(context.WithoutCancel(ctx), batch)
	}
	return t.stepOnAll(ctx, batch.Epoch)
}

// stepOnAll moves the atoms and then the codes, so that the objective it finds is that of the atoms as they are saved.
func (t *trainer) stepOnAll(ctx context.Context, epoch int) error {
	if !t.Moved {
		if err := t.moveAtoms(ctx, epoch); err != nil {
			return err
		}
		t.Moved = true
	}
	if err := t.conclude(ctx); err != nil {
		return err
	}
	err := t.mergeTwins(context.WithoutCancel(ctx))
	t.Running, t.Moved = t.Concluded, false
	return err
}

// moveAtoms fits the atoms to the codes, which the first epoch has yet to find, and replaces the dead ones.
func (t *trainer) moveAtoms(ctx context.Context, epoch int) error {
	if epoch == 0 {
		if err := t.coder.codeFrom(ctx, &t.Coded, t.codes, t.x); err != nil {
			return err
		}
	}
	if err := t.stepAtoms(); err != nil {
		return err
	}
	_, err := t.redraw(epoch)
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

// redraw replaces the atoms that no row uses, and returns them. If the atoms have a penalty, a new one would raise the
// objective, so they are left to vanish.
func (t *trainer) redraw(epoch int) (dead []int, err error) {
	if !t.problem.Objective.Penalises(objectives.Atoms) {
		dead = t.dictionary.Unused(t.codes.Tensor())
	}
	if t.LastDead = len(dead); len(dead) == 0 {
		return nil, nil
	}
	t.dictionary.Draw(dead, t.seeds.Tensor(), t.stream.Fork(fmt.Sprint("redraw ", epoch)))
	t.Redrawn += len(dead)
	return dead, t.constrain()
}

// conclude codes and scores every row under the present atoms, unless that has been done.
func (t *trainer) conclude(ctx context.Context) error {
	if t.Concluded.Rows > 0 {
		return nil
	}
	if err := t.coder.codeFrom(ctx, &t.Coded, t.codes, t.x); err != nil {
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
		dead, err := t.redraw(epoch)
		if err != nil {
			return models.Epoch{}, err
		}
		t.batches.forget(dead)
	}
	objective := t.Running.objective()
	outcome := models.Epoch{Figures: []models.Figure{
		{Name: "objective", Value: objective},
		{Name: "nonzeros", Value: t.Running.nonZeros()},
		{Name: "kkt", Value: t.Epoch.Violation},
		{Name: "redrawn", Value: float64(t.LastDead)},
	}}
	t.Codes.add(t.Epoch)
	t.Epoch, t.Running = tally{}, score{}
	target := t.options.Target
	if target == nil || objective > *target || t.started() < len(t.options.Penalties) {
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
	objective, atoms := t.objective, t.model.atoms
	objective.Missing = x.HasMissing()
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
	if m.atoms = m.atoms.Clone(); m.hasStructure() {
		m.learned = t.x
	}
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

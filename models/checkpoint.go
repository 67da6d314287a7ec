package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/internal/version"
)

// The names in a checkpoint.
const (
	stateKey   = "meta.state"
	historyKey = "meta.history"
	trainerKey = "trainer"
	bestKey    = "best" // the trainer's state at the monitor's best epoch
	trialsKey  = "meta.trials"
)

// loopState is the loop's own share of a checkpoint.
type loopState struct {
	Step    *int     `json:"step"` // nil in format 1
	Stopped string   `json:"stopped"`
	Seconds float64  `json:"seconds"`
	Columns []string `json:"columns"` // of the history
	Kernel  string   `json:"kernel"`

	Job      *jobMark `json:"job"` // nil in format 1
	Choosing bool     `json:"choosing"`
	Watch    watch    `json:"watch"`
}

// jobMark tells one job from another.
type jobMark struct {
	Seed  uint64    `json:"seed"`
	Rows  int       `json:"rows"`
	Means []float64 `json:"means"` // of each view

	Monitor    Monitor `json:"monitor"`
	Validation int     `json:"validation"` // rows
}

// sameMeans allows for another processor's rounding in preprocessing.
const sameMeans = 1e-5

// Checkpoint saves the state between two steps to a file, all at once. It refuses a state that has diverged, which
// would replace a good one.
func (t *Training) Checkpoint(path string) (err error) {
	defer memory.Recover(&err)
	a := store.NewVersioned(store.Checkpoint, version.String())
	if err := t.Store((*Archive)(a)); err != nil {
		return err
	}
	return a.Write(path)
}

// Store is Checkpoint into an archive, for a training that is part of another.
func (t *Training) Store(archive *Archive) error {
	a := archive.arrays()
	if trainer, ok := t.trainer.(guarded); ok {
		if symptom := trainer.Symptom(); symptom != nil {
			return t.diverged(context.Background(), symptom)
		}
	}
	a.PutText(configKey, string(t.job.Info.config()))
	a.PutFloats(historyKey, slices.Concat(t.history.Rows...))
	var outcomes []float64
	for _, o := range t.outcomes {
		outcomes = append(outcomes, o.Low, o.High)
	}
	a.PutFloats(trialsKey, outcomes)
	if t.watch.Epoch > 0 {
		a.Under(bestKey).Include(t.watch.best.state)
	}
	state := loopState{&t.step, t.stopped, t.seconds, t.history.Columns, kernel.Name(), t.jobMark(), t.schedule.Provisional, t.watch}
	return cmp.Or(a.PutJSON(stateKey, state), t.trainer.Store((*Archive)(a.Under(trainerKey))))
}

func (t *Training) jobMark() *jobMark {
	if t.mark == nil {
		t.mark = &jobMark{Seed: t.job.Stream.Fork("checkpoint").Uint64(), Rows: t.job.Data.Len()}
		if t.job.Monitor != nil {
			t.mark.Monitor, t.mark.Validation = *t.job.Monitor, t.job.validation.Len()
		}
		for _, view := range t.job.Data.Views {
			means, _ := view.Moments()
			t.mark.Means = append(t.mark.Means, floats.Sum(means)/float64(max(len(means), 1)))
		}
	}
	return t.mark
}

// Resume goes on from a checkpoint, which must be of the same options, data and seed.
func (t *Training) Resume(path string) (err error) {
	defer memory.Recover(&err)
	a, err := store.ReadVersioned(path, store.Checkpoint)
	if err != nil {
		return err
	}
	return t.Restore((*Archive)(a))
}

// Restore is Resume from what Store put in an archive.
func (t *Training) Restore(archive *Archive) error {
	a := archive.arrays()
	var state loopState
	if err := a.JSON(stateKey, &state); err != nil {
		return err
	}
	history, err := a.Floats(historyKey)
	if err != nil {
		return err
	}
	if state.Step == nil {
		state.Step, t.schedule.Provisional = new(stepOfFormat1(a.Under(trainerKey))), false // That format had no trials.
	} else if err := cmp.Or(t.restoreChoice(a, state.Choosing), t.checkSameJob(a, state.Job)); err != nil {
		return err
	}
	state.Watch.measure, state.Watch.best.state = t.watch.measure, a.Under(bestKey)
	t.watch = state.Watch
	if width := len(state.Columns); *state.Step < 0 || *state.Step > t.total || len(history) != width*(*state.Step/t.perEpoch) {
		return fault.Inputf("%s is at step %d of %d with %d figures, which does not fit this run: it is damaged", a.Path(), *state.Step, t.total, len(history))
	}
	t.step, t.stopped, t.seconds, t.history = *state.Step, state.Stopped, state.Seconds, History{Columns: state.Columns}
	if len(history) > 0 {
		t.history.Rows = slices.Collect(slices.Chunk(history, len(state.Columns)))
	}
	if state.Kernel != kernel.Name() {
		t.warnings = append(t.warnings, fmt.Sprintf("the run began on the %s kernels and goes on with %s, so its last digits will differ from an unbroken run's", state.Kernel, kernel.Name()))
	}
	if err := t.trainer.Restore((*Archive)(a.Under(trainerKey))); err != nil {
		return err
	}
	return t.keepGoodState()
}

// restoreChoice makes a Chooser's choice again from the outcomes of its trials, if it had been made.
func (t *Training) restoreChoice(a *store.Archive, choosing bool) (err error) {
	outcomes, err := a.Floats(trialsKey)
	if err != nil {
		return err
	}
	t.outcomes = nil
	for pair := range slices.Chunk(outcomes, 2) {
		t.outcomes = append(t.outcomes, Outcome{pair[0], pair[len(pair)-1]})
	}
	switch {
	case t.schedule.Provisional == choosing:
		return nil
	case choosing:
		return anotherJob(a, "it was still choosing options that are now given")
	}
	return t.choose(func([]Trial) ([]Outcome, error) { return nil, anotherJob(a, "its options have changed") })
}

func anotherJob(a *store.Archive, change string) error {
	return fault.Inputf("%s is the checkpoint of another job: %s; undo the change, or start afresh", a.Path(), change)
}

func (t *Training) checkSameJob(a *store.Archive, then *jobMark) error {
	text, err := a.Text(configKey)
	if err != nil {
		return err
	}
	change, now := t.job.Info.changeFrom(a.Path(), text), t.jobMark()
	switch {
	case change != "":
	case then == nil || then.Seed != now.Seed:
		change = "the seed has changed"
	case then.Monitor != now.Monitor:
		change = monitorKey + " has changed"
	case then.Rows != now.Rows || then.Validation != now.Validation || len(then.Means) != len(now.Means) || !floats.EqualApprox(then.Means, now.Means, sameMeans):
		change = "the data have changed"
	default:
		return nil
	}
	return anotherJob(a, change)
}

// stepOfFormat1 returns the steps done, of which each kind kept its own count in that format.
func stepOfFormat1(trainer *store.Archive) int {
	for _, name := range []string{"position.step", "solver.steps"} { // harmoniums; sparse filtering
		if step, err := trainer.Int(name); err == nil {
			return step
		}
	}
	var sparseCoding struct{ Steps int }
	_ = trainer.JSON("state", &sparseCoding) // A model that is solved directly has none, and is at step 0.
	return sparseCoding.Steps
}

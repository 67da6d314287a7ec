package models

import (
	"cmp"
	"context"
	"fmt"

	"github.com/harmonium/harmonium/internal/store"
)

// guarded is a Trainer that can diverge. The loop keeps a good state of it to go back to.
type guarded interface {
	// Symptom scans the whole state, and says what has diverged, if anything has. Step need only make a cheap check.
	Symptom() error
	// Explain points at the part of a formula that was not finite in the last step, or returns nil.
	// It is called with the state from before that step restored.
	Explain() error
}

// A good state is kept at the end of an epoch, but not more often or more rarely than these steps.
const leastGap, mostGap = 50, 500

// guard holds the last good state.
type guard struct {
	state *store.Archive
	step  int
}

func (t *Training) keepGoodStateIfDue() error {
	trainer, ok := t.trainer.(guarded)
	gap := t.step - t.guard.step
	due := gap >= mostGap || gap >= leastGap && t.atEndOfEpoch() || t.stopped != ""
	if !ok || !due {
		return nil
	}
	if symptom := trainer.Symptom(); symptom != nil {
		return symptom
	}
	return t.keepGoodState()
}

func (t *Training) keepGoodState() error {
	if _, ok := t.trainer.(guarded); !ok {
		return nil
	}
	return t.capture(&t.guard)
}

func (t *Training) capture(into *guard) error {
	a := store.New()
	if err := t.trainer.Store((*Archive)(a)); err != nil {
		return err
	}
	*into = guard{a.Snapshot(into.state), t.step}
	return nil
}

func (t *Training) revert(to guard) error {
	t.step, t.stopped = to.step, ""
	return t.trainer.Restore((*Archive)(to.state))
}

// diverged explains a failure of training, and leaves the trainer in its last good state.
func (t *Training) diverged(ctx context.Context, symptom error) error {
	trainer, ok := t.trainer.(guarded)
	if !ok {
		return fmt.Errorf("step %d: %w", t.step+1, symptom)
	}
	first, err := t.replay(ctx, trainer, failure{step: t.step, symptom: symptom})
	if err = cmp.Or(err, t.revert(t.guard)); err != nil {
		return err
	}
	advice := fmt.Sprintf("Lower train.optimizer.rate, or standardise the views. The parameters of step %d are kept", t.step)
	if first.source != nil {
		return fmt.Errorf("training diverged at step %d: %w. %s.\n%w", first.step, first.symptom, advice, first.source)
	}
	return fmt.Errorf("training diverged at step %d: %w\n%s", first.step, first.symptom, advice)
}

// failure is where training went wrong, and how.
type failure struct {
	step            int
	symptom, source error
}

// replay takes the steps since the last good state again, with a full scan after each, to find the first that went
// wrong. If none shows a fault, the failure is the one that was seen.
func (t *Training) replay(ctx context.Context, trainer guarded, seen failure) (failure, error) {
	if err := t.revert(t.guard); err != nil {
		return seen, err
	}
	var before guard
	// A step that fails is not counted, so the one after seen.step may be at fault.
	for t.step <= seen.step && t.step < t.total {
		if err := t.capture(&before); err != nil {
			return seen, err
		}
		if symptom := cmp.Or(t.advance(ctx), trainer.Symptom()); symptom != nil {
			err := cmp.Or(ctx.Err(), t.revert(before))
			return failure{before.step + 1, symptom, trainer.Explain()}, err
		}
		if !t.atEndOfEpoch() {
			continue
		}
		if _, symptom := t.trainer.EndEpoch(t.step/t.perEpoch - 1); symptom != nil {
			return failure{step: t.step, symptom: symptom}, nil //nolint:nilerr // The symptom is what was looked for.
		}
		if t.step < seen.step {
			if err := t.capture(&t.guard); err != nil {
				return seen, err
			}
		}
	}
	return seen, nil
}

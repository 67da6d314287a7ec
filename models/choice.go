package models

import (
	"context"
	"errors"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/registry"
)

// Chooser is a Trainer that lets held-out rows settle what its options have left open. The loop asks it before the
// first step, if its Schedule is Provisional, and then starts afresh with the options that it returns.
type Chooser interface {
	// Choose may call try as often as it likes, to get the outcome of each of some trials.
	// It must depend on those alone: a checkpoint holds nothing else, and Choose is called again on resuming.
	Choose(try func(trials ...Trial) ([]Outcome, error)) (Kind, *Findings, error)
}

// Trial is a training on the side. It learns from the job's rows, less a share of them if there are no validation rows.
type Trial struct {
	Options Kind     // of the job's own type, with nothing left open
	Monitor *Monitor // may be nil
	Judge   func(ctx context.Context, fitted Model, held *dataset.Data, progress Progress) (Outcome, error)
}

// Outcome is the least and the most that a trial's score may be. Both are NaN if it failed.
type Outcome struct{ Low, High float64 }

// trialPulse is how often the hook is called while trials run.
const trialPulse = 200 * time.Millisecond

// choose has the trainer settle its options, and prepares training with those. Trials whose outcomes are known are not
// run again, and run does the others.
func (t *Training) choose(run func(trials []Trial) ([]Outcome, error)) error {
	chooser, ok := t.trainer.(Chooser)
	if !ok {
		return errors.New("the trainer has a provisional schedule, but is no Chooser")
	}
	used := 0
	kind, found, err := chooser.Choose(func(trials ...Trial) ([]Outcome, error) {
		if len(t.outcomes) < used+len(trials) {
			outcomes, err := run(trials)
			if err != nil {
				return nil, err
			}
			t.outcomes = append(t.outcomes[:used], outcomes...)
		}
		used += len(trials)
		return t.outcomes[used-len(trials) : used : used], nil
	})
	if err != nil {
		return err
	}
	t.chosen, t.mark = found, nil
	return t.setUp(registry.Choice[Kind]{Name: t.job.Info.Kind.Name, Part: kind})
}

// runTrials runs as many at once as there are threads. All draw the same random numbers, which sharpens comparisons.
func (t *Training) runTrials(ctx context.Context, trials []Trial, pulse func() error) ([]Outcome, error) {
	learning, held, err := t.job.heldOut()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	outcomes, done := make([]Outcome, len(trials)), make(chan error)
	go func() {
		var group errgroup.Group
		group.SetLimit(kernel.Threads())
		for i, trial := range trials {
			side := &Training{job: &Job{Data: learning, Target: t.job.Target, Stream: t.job.Stream.Fork("trial"), validation: held}}
			WithMonitor(trial.Monitor)(side)
			group.Go(func() (err error) {
				defer memory.Recover(&err)
				if err = side.setUp(registry.Choice[Kind]{Name: t.job.Info.Kind.Name, Part: trial.Options}); err == nil {
					outcomes[i] = side.outcome(ctx, trial)
				}
				return err
			})
		}
		done <- group.Wait()
	}()
	for ticks := time.Tick(trialPulse); ; {
		select {
		case err := <-done:
			return outcomes, errors.Join(context.Cause(ctx), err)
		case <-ticks:
			if ctx.Err() == nil {
				if err := pulse(); err != nil {
					cancel(err)
				}
			}
		}
	}
}

// outcome trains a trial and judges it. One that diverges only loses.
func (t *Training) outcome(ctx context.Context, trial Trial) Outcome {
	failed := Outcome{math.NaN(), math.NaN()}
	if t.Run(ctx) != nil {
		return failed
	}
	fitted, err := t.bestModel()
	if err != nil {
		return failed
	}
	outcome, err := trial.Judge(ctx, fitted, t.job.validation, t.Progress())
	if err != nil {
		return failed
	}
	return outcome
}

package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/learn"
)

// train steps the trainer until it stops, fails or is interrupted.
func (r *run) train(ctx context.Context, state trainingState) error {
	bar := r.log.Bar("training")
	defer bar.Close()
	start, before := time.Now(), state.Seconds
	saved, every := start, r.file.Train.Checkpoint
	save := func() error {
		err := r.checkpoint(state)
		saved = time.Now()
		return err
	}
	for state.Stopped == "" {
		progress, err := r.step(ctx)
		now := time.Now()
		state.Seconds = before + now.Sub(start).Seconds()
		r.result.Seconds["train"] = state.Seconds
		if err != nil {
			if cause := ctx.Err(); cause != nil && errors.Is(err, cause) {
				return firstOf(save(), err)
			}
			return err
		}
		state.Stopped = progress.Stopped
		if progress.Epoch != nil {
			r.record(progress)
		}
		bar.Update(progress.Done, progress.Total, r.lastEpoch)
		// A last checkpoint spares long training from being lost during evaluation. A model fitted in one step has none.
		last := state.Stopped != ""
		if since := now.Sub(saved); every > 0 && (!last && since >= every || last && progress.Done > 1 && since >= time.Second) {
			if err := save(); err != nil {
				return err
			}
		}
	}
	r.result.Stopped = state.Stopped
	r.log.Notef("training stopped after %.1f s: %s", state.Seconds, state.Stopped)
	return nil
}

func (r *run) step(ctx context.Context) (learn.Progress, error) {
	if err := ctx.Err(); err != nil {
		return learn.Progress{}, err
	}
	return r.trainer.Step(ctx)
}

func (r *run) record(p learn.Progress) {
	columns, row := []string{"epoch", "step"}, []float64{float64(len(r.history.Rows) + 1), float64(p.Done)}
	for _, figure := range p.Epoch {
		columns, row = append(columns, figure.Name), append(row, figure.Value)
	}
	r.history.Columns, r.history.Rows = columns, append(r.history.Rows, row)
}

// lastEpoch gives the first few figures of the newest row of the history.
func (r *run) lastEpoch() string {
	if len(r.history.Rows) == 0 {
		return "epoch 1"
	}
	row := r.history.Rows[len(r.history.Rows)-1]
	parts := []string{fmt.Sprintf("epoch %d", len(r.history.Rows))}
	for i := 2; i < min(len(row), 4); i++ {
		parts = append(parts, fmt.Sprintf("%s %.4g", r.history.Columns[i], row[i]))
	}
	return strings.Join(parts, "  ")
}

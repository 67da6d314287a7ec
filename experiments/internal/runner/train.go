package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/harmonium/harmonium/models"
)

// train runs the loop until it stops, fails or is interrupted, with a progress line and checkpoints.
func (r *run) train(ctx context.Context) error {
	r.bar, r.saved = r.log.Bar("training"), time.Now()
	err := r.training.Run(ctx)
	r.bar.Close()
	progress := r.training.Progress()
	r.result.Seconds["train"], r.result.Stopped = progress.Seconds, progress.Stopped
	if cause := ctx.Err(); cause != nil && errors.Is(err, cause) {
		return firstOf(r.checkpoint(), err)
	}
	if err == nil {
		r.log.Notef("training stopped after %.1f s: %s", progress.Seconds, progress.Stopped)
	}
	return err
}

// afterStep is the loop's hook.
func (r *run) afterStep(t *models.Training) error {
	progress := t.Progress()
	r.bar.Update(progress.Step, progress.Steps, r.lastEpoch)
	every := r.file.Train.Checkpoint
	if every == 0 {
		return nil
	}
	if progress.Stopped != "" {
		// A last checkpoint spares long training from being lost during evaluation. A model fitted in one step has none.
		if every = time.Second; progress.Step <= 1 {
			return nil
		}
	}
	if time.Since(r.saved) < every {
		return nil
	}
	return r.checkpoint()
}

// shownFigures is how many columns of the history the progress line has room for, after epoch and step.
const shownFigures = 2

// lastEpoch gives the first few figures of the newest row of the history.
func (r *run) lastEpoch() string {
	history := r.training.Progress().History
	if len(history.Rows) == 0 {
		return "epoch 1"
	}
	row := history.Rows[len(history.Rows)-1]
	parts := []string{fmt.Sprintf("epoch %d", len(history.Rows))}
	for i := countColumns; i < min(len(row), countColumns+shownFigures); i++ {
		parts = append(parts, fmt.Sprintf("%s %.4g", history.Columns[i], row[i]))
	}
	return strings.Join(parts, "  ")
}

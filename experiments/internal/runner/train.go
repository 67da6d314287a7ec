package runner

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/eval"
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
	if progress.Choosing {
		r.bar.Wait("trying options on held-out rows")
	} else {
		r.bar.Update(progress.Step, progress.Steps, r.lastEpoch)
	}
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

func (r *run) lastEpoch() string { return describeEpoch(r.training.Progress().History) }

// describeEpoch gives the newest values of a few figures, and last among them one of the validation rows if there is one.
// A figure that is not measured in every epoch keeps its last value.
func describeEpoch(history models.History) string {
	var training, validation []string
	for i := countColumns; i < len(history.Columns); i++ {
		for _, row := range slices.Backward(history.Rows) {
			if math.IsNaN(row[i]) {
				continue
			}
			if figure := fmt.Sprintf("%s %.4g", history.Columns[i], row[i]); strings.HasPrefix(history.Columns[i], eval.ValidationPrefix) {
				validation = append(validation, figure)
			} else {
				training = append(training, figure)
			}
			break
		}
	}
	validation = validation[:min(len(validation), 1)]
	training = training[:min(len(training), shownFigures-len(validation))]
	return strings.Join(slices.Concat([]string{fmt.Sprint("epoch ", max(len(history.Rows), 1))}, training, validation), "  ")
}

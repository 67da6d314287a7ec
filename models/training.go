package models

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models/dataset"
)

// Training is a model being trained: the one loop over epochs and batches.
type Training struct {
	hook            func(*Training) error
	unlabeled, test *dataset.Data
	resumeFrom      string

	job             *Job
	trainer         Trainer
	schedule        Schedule
	perEpoch, total int   // steps
	order           []int // of the rows in the epoch orderOf
	orderOf         int

	step     int
	stopped  string
	seconds  float64
	history  History
	warnings []string
	guard    guard
	watch    watch
	outcomes []Outcome // of a Chooser's trials
	chosen   *Findings // what it made of them
	mark     *jobMark
}

// Progress is how far training has come.
type Progress struct {
	Step, Steps int     // done, and in all if training does not stop early
	Epoch       int     // the number that are done
	Seconds     float64 // spent in training, before any interruption too
	Stopped     string  // why training is over; "" while it is not, and after a failure
	History     History // not to be changed
	BestEpoch   int     // by the monitor, counted from 1; 0 without one
	Choosing    bool    // trials are settling the options, and training proper has yet to begin
}

// History is the learning curve, with a row for each epoch. The first two columns are epoch and step.
type History struct {
	Columns []string
	Rows    [][]float64
}

// firstFigure is the column of the history that has a Trainer's first figure.
const firstFigure = 2

// Progress says how far t has come.
func (t *Training) Progress() Progress {
	return Progress{
		Step: t.step, Steps: t.total, Epoch: t.step / t.perEpoch, Seconds: t.seconds, Stopped: t.stopped, History: t.history,
		BestEpoch: t.watch.Epoch, Choosing: t.schedule.Provisional,
	}
}

// Trainer returns the kind's part in t. Between steps, its Model can be looked at.
func (t *Training) Trainer() Trainer { return t.trainer }

func (t *Training) start() error {
	s := t.trainer.Schedule()
	if min(s.Epochs, s.Rows, s.Batch) < 0 || s.Rows > 0 && s.Batch == 0 {
		return fmt.Errorf("the kind %s has a schedule that cannot be followed: %+v", t.job.Info.Kind.Name, s)
	}
	t.schedule, t.order, t.orderOf, t.perEpoch = s, make([]int, s.Rows), -1, 1
	if s.Rows > 0 {
		t.perEpoch = (s.Rows + s.Batch - 1) / s.Batch
	}
	t.total = t.perEpoch * s.Epochs
	if err := t.startWatching(); err != nil {
		return err
	}
	return t.keepGoodState()
}

// Run trains until that is over, fails, or is ended by ctx or the hook. After either of the last two, it may be
// called again.
func (t *Training) Run(ctx context.Context) (err error) {
	defer memory.Recover(&err)
	start, before := time.Now(), t.seconds
	report := func() error {
		if t.seconds = before + time.Since(start).Seconds(); t.hook == nil {
			return nil
		}
		return t.hook(t)
	}
	if t.schedule.Provisional {
		if err := t.choose(func(trials []Trial) ([]Outcome, error) { return t.runTrials(ctx, trials, report) }); err != nil {
			return err
		}
	}
	if t.total == 0 {
		t.stopped = "train.epochs is 0"
	}
	for t.stopped == "" {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := t.stepOnce(ctx)
		if err != nil && ctx.Err() == nil && !fault.IsInput(err) {
			return t.diverged(ctx, err)
		}
		if err == nil {
			err = report()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Training) stepOnce(ctx context.Context) error {
	if err := t.advance(ctx); err != nil {
		return err
	}
	if t.atEndOfEpoch() {
		if err := t.endEpoch(); err != nil {
			return err
		}
	}
	return t.keepGoodStateIfDue()
}

func (t *Training) atEndOfEpoch() bool { return t.step%t.perEpoch == 0 }

// advance trains on the next batch.
func (t *Training) advance(ctx context.Context) error {
	epoch := t.step / t.perEpoch
	if epoch != t.orderOf {
		t.arrange(epoch)
	}
	rows := t.order[t.step%t.perEpoch*t.schedule.Batch:]
	rows = rows[:min(t.schedule.Batch, len(rows))]
	err := t.trainer.Step(ctx, Batch{Rows: rows, Step: t.step, Epoch: epoch, Progress: float64(t.step) / float64(t.total)})
	if err == nil {
		t.step++
	}
	return err
}

// arrange sets the order of an epoch's rows. It depends on the epoch alone, so a checkpoint need not hold it.
func (t *Training) arrange(epoch int) {
	t.orderOf = epoch
	for i := range t.order {
		t.order[i] = i
	}
	if t.schedule.Shuffle {
		swap := func(i, j int) { t.order[i], t.order[j] = t.order[j], t.order[i] }
		t.job.Stream.Fork(fmt.Sprint("order ", epoch)).Rand().Shuffle(len(t.order), swap)
	}
}

// endEpoch adds a row to the history, and decides whether to stop.
func (t *Training) endEpoch() error {
	done := t.step / t.perEpoch
	epoch, err := t.trainer.EndEpoch(done - 1)
	if err != nil {
		return err
	}
	if t.watch.measure != nil {
		figure, err := t.validate(done, epoch.Stopped != "" || t.step == t.total)
		if err != nil {
			return err
		}
		epoch.Figures, epoch.Stopped = append(epoch.Figures, figure), cmp.Or(epoch.Stopped, t.outOfPatience(done))
	}
	if epoch.Figures != nil {
		columns, row := []string{"epoch", "step"}, []float64{float64(done), float64(t.step)}
		for _, figure := range epoch.Figures {
			columns, row = append(columns, figure.Name), append(row, figure.Value)
		}
		t.history = History{columns, append(t.history.Rows, row)}
	}
	switch s := t.schedule; {
	case epoch.Stopped != "":
		t.stopped = epoch.Stopped
	case t.converged():
		t.stopped = fmt.Sprintf("converged: %s varied by less than %g of itself over %d epochs", t.history.Columns[firstFigure], s.Tolerance, s.Patience)
	case t.step == t.total:
		t.stopped = "all epochs are done"
	}
	return nil
}

func (t *Training) converged() bool {
	s, rows := t.schedule, t.history.Rows
	from := len(rows) - max(s.Patience, 1) // the first epoch that is compared, counted from 1
	if s.Tolerance == 0 || from < max(s.SteadyFrom, 1) {
		return false
	}
	var recent []float64
	for _, row := range rows[from-1:] {
		recent = append(recent, row[firstFigure])
	}
	return slices.Max(recent)-slices.Min(recent) <= s.Tolerance*math.Abs(recent[len(recent)-1])
}

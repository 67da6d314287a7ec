package models

import (
	"cmp"
	"context"
	"fmt"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// Option is a setting of one call of Fit or Prepare.
type Option func(*Training)

// WithHook has hook called after each step. It may look at the training's Progress and History, and save a
// Checkpoint. An error from it ends training.
func WithHook(hook func(t *Training) error) Option { return func(t *Training) { t.hook = hook } }

// WithUnlabeled has the model learn from other rows than those that it is for, as in self-taught learning.
func WithUnlabeled(data *dataset.Data) Option { return func(t *Training) { t.unlabeled = data } }

// WithValidation gives the rows on which training is monitored, and by which a kind chooses what its options leave
// open. Without them, some of the learning rows are set aside for that.
func WithValidation(data *dataset.Data) Option { return func(t *Training) { t.job.validation = data } }

// WithTest gives rows that play no part in training or in any choice. Afterwards the model is tried on them, or else on
// the validation rows, so that its findings can say if it has overfitted.
func WithTest(data *dataset.Data) Option { return func(t *Training) { t.test = data } }

// WithMonitor has training monitored. nil leaves that to the kind.
func WithMonitor(m *Monitor) Option {
	return func(t *Training) {
		if m != nil {
			t.job.Monitor = new(*m)
		}
	}
}

// FromCheckpoint goes on from a file that Training.Checkpoint wrote, to the same bits as an unbroken run.
func FromCheckpoint(path string) Option { return func(t *Training) { t.resumeFrom = path } }

// Fit trains a model of any kind. It leaves the options as they were; the model's Info has those that were used.
// If training fails, as by diverging, the last good model may come with the error.
func Fit(ctx context.Context, kind registry.Choice[Kind], data *dataset.Data, stream *random.Stream, options ...Option) (Model, error) {
	t, err := Prepare(kind, data, stream, options...)
	if err != nil {
		return nil, fault.Keyed(err)
	}
	runErr := t.Run(ctx)
	if runErr != nil && ctx.Err() != nil {
		return nil, runErr
	}
	model, err := t.Finish(ctx)
	return model, fault.Keyed(cmp.Or(runErr, err))
}

// Prepare does the first part of Fit, which finds whatever is wrong with the options or the data and does no long work.
// Run and Finish do the rest.
func Prepare(kind registry.Choice[Kind], data *dataset.Data, stream *random.Stream, options ...Option) (_ *Training, err error) {
	defer memory.Recover(&err)
	job := &Job{}
	t := &Training{job: job}
	for _, option := range options {
		option(t)
	}
	if stream == nil {
		return nil, fault.Inputf("training needs a stream of random numbers, such as random.New(1)")
	}
	job.Stream = stream.Fork("model")
	if job.Target, err = named(data); err != nil {
		return nil, err
	}
	if job.Data, err = named(cmp.Or(t.unlabeled, job.Target)); err != nil {
		return nil, err
	}
	if job.unlabeled = t.unlabeled != nil; job.unlabeled && t.unlabeled.Views[0].Name == "" {
		job.Data = job.Data.Named((&Info{Views: viewsOf(job.Target)}).Names()...)
	}
	if err := job.Data.Validate(); err != nil {
		return nil, err
	}
	if job.validation != nil {
		if err := job.validation.Validate(); err != nil {
			return nil, fmt.Errorf("in the validation rows, %w", err)
		}
		if job.validation.Len() == 0 {
			return nil, fault.Inputf("the validation data have no rows; leave them out, to have some set aside")
		}
	}
	if job.Unseen = cmp.Or(t.test, job.validation); t.unlabeled != nil { // Its rows may be of another kind altogether.
		job.Unseen = nil
	}
	if job.Monitor != nil {
		if err := cmp.Or(fault.At(monitorKey, registry.Validate(job.Monitor)), job.Watch(job.Monitor)); err != nil {
			return nil, err
		}
	}
	if err := t.setUp(kind); err != nil || t.resumeFrom == "" {
		return t, err
	}
	return t, t.Resume(t.resumeFrom)
}

// Nest is Prepare for a model that j's model holds. It has the rows that input makes of each of j's sets of rows: those to
// learn from, and any for validation and for testing.
func (j *Job) Nest(kind registry.Choice[Kind], input func(*dataset.Data) (*dataset.Data, error), stream *random.Stream, options ...Option) (*Training, error) {
	var err error
	through := func(data *dataset.Data) (made *dataset.Data) {
		if data != nil && err == nil {
			made, err = input(data)
		}
		return made
	}
	data, rows := through(j.Data), []Option{WithValidation(through(j.validation)), WithTest(through(j.Unseen))}
	if j.unlabeled {
		data, rows = through(j.Target), append(rows, WithUnlabeled(data))
	}
	if err != nil {
		return nil, err
	}
	return Prepare(kind, data, stream, append(rows, options...)...)
}

// setUp puts training at its start, with the given options.
func (t *Training) setUp(kind registry.Choice[Kind]) (err error) {
	job := t.job
	job.Info = &Info{Kind: kind, Views: viewsOf(job.Target)}
	if err := job.Info.completeKind(); err != nil {
		return err
	}
	if t.trainer, err = job.Info.Kind.Part.Prepare(job); err != nil {
		return err
	}
	return t.start()
}

// stepsMetric counts the steps that were taken.
const stepsMetric = "steps"

// Finish returns the model as training has left it, with that training's findings in its Info.
func (t *Training) Finish(ctx context.Context) (_ Model, err error) {
	defer memory.Recover(&err)
	model, err := t.bestModel()
	if err != nil {
		return nil, err
	}
	found := &Findings{Metrics: map[string]float64{stepsMetric: float64(t.step)}, Warnings: t.warnings}
	found.Add(t.chosen)
	found.Add(t.watchFindings())
	if reviewer, ok := t.trainer.(Reviewer); ok {
		review, err := reviewer.Review(ctx, model, t.Progress())
		if err != nil {
			return nil, err
		}
		found.Add(review)
	}
	model.About().Training, model.About().Verdicts = found, found.Verdicts
	return model, nil
}

// Package runner takes one config to its result: it reads, preprocesses, fits, encodes, evaluates and writes.
// It also opens the models that runs have saved.
package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/eval/covariates"
	"github.com/harmonium/harmonium/experiments/internal/features"
	"github.com/harmonium/harmonium/experiments/internal/folder"
	"github.com/harmonium/harmonium/experiments/internal/report"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/random"
)

// Options says where a run goes.
type Options struct {
	Out    string // a new or empty folder; "" for a new one under runs/
	Resume bool   // go on from whatever Out holds
	Log    *console.Log
}

// run is the state of one experiment.
type run struct {
	file    *config.File
	earlier []*config.File // the completed configs of the run that is being resumed
	planned []byte         // the completed config before training chose anything
	log     *console.Log
	stream  *random.Stream
	started time.Time

	data      *splits.Set              // preprocessed
	clean     map[string]*splits.Split // the rows without their damage, by split; nil unless an evaluator needs them
	columns   [][]string               // the names of each view's columns in its training file, or nil
	pipelines []*features.Pipeline
	views     []models.View

	training *models.Training
	bar      *console.Bar
	saved    time.Time // of the last checkpoint

	folder   *folder.Folder
	result   *Result
	findings models.Findings
	encoded  map[*splits.Split]*dense.Matrix
	rebuilt  []*dense.Matrix // each view's training rows, if output.reconstruct has made them

	galleries   []report.Gallery
	comparison  *covariates.Comparison
	classifiers []*eval.Classifier
}

func newRun(file *config.File, log *console.Log) *run {
	r := &run{file: file, log: log, stream: random.New(uint64(file.Seed)), started: time.Now(), result: newResult()}
	r.warn(file.Warnings...)
	return r
}

// Run runs an experiment. Once its folder exists, the Result is returned even with an error.
func Run(ctx context.Context, file *config.File, o Options) (*Result, error) {
	if err := folder.Usable(o.Out, o.Resume); err != nil {
		return nil, err
	}
	r := newRun(file, o.Log)
	var err error
	if r.earlier, err = earlierConfigs(o); err != nil {
		return nil, err
	}
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}
	if r.folder, err = folder.Claim(o.Out, file.Path, o.Resume); err != nil {
		return nil, err
	}
	defer r.folder.Release()
	r.result.Dir = r.folder.Dir

	earlier, err := r.earlierResult()
	if err != nil || earlier != nil && earlier.Status == Done {
		return earlier, err
	}
	if err := r.restore(); err != nil {
		return nil, err
	}
	if err := r.writeStart(); err != nil {
		return nil, err
	}
	return r.result, r.conclude(file.Locate(r.execute(ctx)))
}

// execute does the work that follows the checks.
func (r *run) execute(ctx context.Context) (err error) {
	defer memory.Recover(&err)
	trainErr := r.train(ctx)
	if trainErr != nil && ctx.Err() != nil {
		return trainErr
	}
	fitted, err := r.training.Finish(ctx)
	if err != nil {
		return firstOf(trainErr, err)
	}
	r.add(fitted.About().Training)
	r.noteOptions(fitted)
	if err := r.saveModel(fitted); err != nil || trainErr != nil {
		return firstOf(trainErr, err)
	}
	if metric := os.Getenv(TrialVariable); metric != "" {
		return r.scoreTrial(ctx, fitted, metric)
	}
	if err := r.describe(fitted); err != nil {
		return err
	}
	if err := r.timed("encode", func() error { return r.encode(ctx, fitted) }); err != nil {
		return err
	}
	if err := r.timed("write", r.writeFeatures); err != nil {
		return err
	}
	if err := r.timed("evaluate", func() error { return r.evaluate(ctx, fitted) }); err != nil {
		return err
	}
	if info := fitted.About(); len(r.findings.Verdicts) > len(info.Verdicts) { // The model is to repeat them when it is used.
		info.Verdicts = r.findings.Verdicts
		if err := r.saveModel(fitted); err != nil {
			return err
		}
	}
	if err := r.timed("write", r.writeClassifiers); err != nil {
		return err
	}
	if r.file.Output.Reconstruct {
		if err := r.timed("reconstruct", func() error { return r.writeReconstructions(ctx, fitted) }); err != nil {
			return err
		}
	}
	if err := r.timed("evaluate", func() error { return r.compareWithCovariates(ctx, fitted) }); err != nil {
		return err
	}
	return r.illustrate(ctx, fitted)
}

// conclude writes what there is to write, whatever became of the run.
func (r *run) conclude(runErr error) error {
	switch {
	case errors.Is(runErr, context.Canceled) || errors.Is(runErr, context.DeadlineExceeded):
		r.result.Status = Interrupted
		runErr = interruption{r.folder.Dir, runErr}
	case runErr != nil:
		r.result.Status, r.result.Error = Failed, runErr.Error()
	default:
		r.result.Status = Done
	}
	if err := r.writeOutputs(); err != nil || runErr != nil {
		return firstOf(runErr, err)
	}
	if err := os.Remove(r.folder.Path(checkpointFile)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

type interruption struct {
	dir   string
	cause error
}

func (e interruption) Unwrap() error { return e.cause }
func (e interruption) Error() string {
	return fmt.Sprintf("interrupted; the work so far is saved. To go on, repeat the command with: -out %q -resume", e.dir)
}

func (r *run) timed(phase string, work func() error) error {
	start := time.Now()
	err := work()
	r.result.Seconds[phase] += time.Since(start).Seconds()
	return err
}

func (r *run) warn(warnings ...string) { r.add(&models.Findings{Warnings: warnings}) }

func (r *run) add(f *models.Findings) {
	if f == nil {
		return
	}
	for _, warning := range slices.Concat(f.Verdicts, f.Warnings) {
		r.log.Warn(warning)
	}
	r.findings.Add(f)
}

func firstOf(cause, consequence error) error {
	if cause != nil {
		return cause
	}
	return consequence
}

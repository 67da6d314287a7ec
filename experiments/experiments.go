// Package experiments runs configs and uses saved models from Go, as the harmonium command does.
// To give a program of your own the whole command line, see package cli.
package experiments

import (
	"context"
	"io"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

// Options holds the flags of harmonium run. The zero value works.
type Options struct {
	Out    string    // a new or empty folder; by default a new one under runs/
	Set    []string  // overrides, each key=value
	Resume bool      // go on from whatever Out holds
	Log    io.Writer // gets progress and warnings; nil for none
}

// Result is the outcome of a run. Its folder holds the rest.
type Result struct {
	Dir      string
	Metrics  map[string]float64
	Seconds  map[string]float64
	Warnings []string // any Verdicts come first
	Verdicts []string // why the model is of no use as it is
}

// Run runs the experiment in a config file. Cancelling ctx saves a checkpoint, from which Resume goes on.
// Studies run in child processes, and so need the command.
func Run(ctx context.Context, configPath string, o Options) (_ *Result, err error) {
	defer memory.Recover(&err)
	if err := kernel.Err(); err != nil {
		return nil, err
	}
	file, err := config.Read(configPath, o.Set...)
	if err != nil {
		return nil, err
	}
	if file.IsStudy() {
		return nil, fault.Inputf("%s is a study; run it with the command, or remove its variants and sweep", configPath)
	}
	r, err := runner.Run(ctx, file, runner.Options{Out: o.Out, Resume: o.Resume, Log: console.New(o.Log, false)})
	if err != nil {
		return nil, err
	}
	return &Result{Dir: r.Dir, Metrics: r.Metrics, Seconds: r.Seconds, Warnings: r.Warnings, Verdicts: r.Verdicts}, nil
}

// SetThreads limits the threads of all arithmetic in this process; below 1 means every core, the default.
// Results do not depend on it.
func SetThreads(n int) { kernel.SetThreads(n) }

// Package study runs every variant of a config at every point of a sweep, and summarises the results.
//
// Each run is a child process of this executable, given its own config and folder. So a crash harms one
// run, and a cluster takes the same path as one machine.
package study

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/folder"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/experiments/internal/splits/reuse"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

// The sub-folders of a study's folder.
const (
	runsFolder    = "runs"
	jobsFolder    = "jobs"    // each run's config as it was launched, its log and its outcome
	earlierFolder = "earlier" // failed or incomplete runs that -resume has started afresh
	dataFolder    = "parsed"  // data that the runs share, while they last
)

// statusPending is the status of a run that has not been started; the others are those of result.json.
const statusPending = "pending"

// launcher carries runs out.
type launcher interface {
	// settle waits for whatever an earlier start of this study has left running.
	settle(ctx context.Context) error
	// launch returns once every run has ended, or has been stopped by ctx. It calls study.ended for each.
	launch(ctx context.Context, runs []*run) error
}

type study struct {
	*plan
	folder  *folder.Folder
	root    string // the folder's absolute path
	program string
	log     *console.Log

	entered []*run // the runs that have been called for, in that order

	abort  context.CancelCauseFunc // stops the runs as Ctrl-C would
	inputs map[string]inputs       // by the part of a config that names them
	warned map[string]bool         // the topics of the warnings that have been shown
	heard  map[string]bool         // the variants of which a run is done
	given  map[string]float64      // the metrics that those runs have
}

// Run runs a study, and prints its table to out. It fails if any run did, after summarising the others;
// but a candidate that fails in a search only loses.
func Run(ctx context.Context, file *config.File, o runner.Options, out io.Writer) error {
	if err := folder.Usable(o.Out, o.Resume); err != nil {
		return err
	}
	p, err := newPlan(file)
	if err != nil {
		return err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	s := &study{plan: p, log: o.Log, abort: abort, inputs: map[string]inputs{},
		warned: map[string]bool{}, heard: map[string]bool{}, given: map[string]float64{}}
	if s.program, err = os.Executable(); err != nil {
		return fmt.Errorf("cannot find this program, to start the runs with: %w", err)
	}
	l, err := s.newLauncher()
	if err != nil {
		return file.Locate(err)
	}
	if s.folder, err = folder.Claim(o.Out, file.Path, o.Resume); err != nil {
		return err
	}
	defer s.folder.Release()
	if s.root, err = filepath.Abs(s.folder.Dir); err != nil {
		return err
	}
	if err := l.settle(ctx); err != nil {
		return err
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	for _, warning := range p.warnings {
		s.log.Warn(warning)
	}
	for _, c := range s.cells {
		if err := s.checkDecider(c); err != nil {
			return err
		}
	}
	if err := s.runRounds(ctx, l); err != nil {
		return file.Locate(err)
	}
	_ = os.RemoveAll(s.folder.Path(dataFolder)) // It would only waste space.
	return s.conclude(ctx, out)
}

// runRounds launches the runs that are called for, until their results call for no more. Without halving, once is enough.
func (s *study) runRounds(ctx context.Context, l launcher) error {
	for _, sentence := range s.schedules() {
		s.log.Note(sentence)
	}
	for first := true; ; first = false {
		missing := s.enter()
		goesOn := len(missing) > 0 && ctx.Err() == nil // After an interruption, conclude says what is left.
		if first || goesOn {
			s.log.Notef("%s: %d runs, of which %d are still to do", s.folder.Dir, len(s.entered), len(missing))
		}
		if !goesOn {
			return nil
		}
		if err := s.writeJobs(missing); err != nil {
			return err
		}
		if err := l.launch(ctx, missing); err != nil {
			return err
		}
	}
}

// enter takes in the runs that are newly called for, and returns those that are not done.
func (s *study) enter() (missing []*run) {
	before := len(s.entered)
	for _, c := range s.cells {
		for _, candidates := range c.seeds {
			for _, r := range s.entrants(candidates) {
				if r.entered {
					continue
				}
				r.entered, s.entered = true, append(s.entered, r)
				if r.result == nil {
					missing = append(missing, r)
				} else if !c.searched {
					s.relayWarnings(r)
				}
			}
		}
	}
	s.doubtColumns(s.entered[before:]...)
	return missing
}

func (s *study) newLauncher() (launcher, error) {
	var options config.Launcher
	if options.SetDefaults(); s.file.Launcher != nil {
		options = *s.file.Launcher
	}
	if options.Type == "slurm" {
		return newCluster(s, options)
	}
	return &local{s, options}, nil
}

func (s *study) runDir(r *run) string    { return filepath.Join(s.root, runsFolder, r.name) }
func (s *study) runConfig(r *run) string { return filepath.Join(s.root, jobsFolder, r.name+".yaml") }
func (s *study) runLog(r *run) string    { return filepath.Join(s.root, jobsFolder, r.name+".log") }
func (s *study) runOutcome(r *run) string {
	return filepath.Join(s.root, jobsFolder, r.name+".outcome.json")
}
func (s *study) runClaim(r *run) string { return filepath.Join(s.root, jobsFolder, r.name+".claim") }

// arguments returns the command line of a run, after the program.
func (s *study) arguments(r *run, threads int) []string {
	return []string{"run", "-config", s.runConfig(r), "-out", s.runDir(r), "-threads", fmt.Sprint(threads), "-resume", "-quiet"}
}

// environment returns the variables that a run gets beside this process's own.
func (s *study) environment(r *run) []string {
	variables := []string{reuse.Variable + "=" + filepath.Join(s.root, dataFolder), outcomeVariable + "=" + s.runOutcome(r)}
	if r.trialOf != "" {
		variables = append(variables, runner.TrialVariable+"="+r.trialOf)
	}
	return variables
}

// prepare reads what an earlier start has left, and writes the study's config.
// It changes nothing unless all that the folder holds can be built on.
func (s *study) prepare(ctx context.Context) (err error) {
	if s.folder.Has("result.json") {
		return fault.Inputf("-out %s holds a single run, not a study; name a new folder", s.folder.Dir)
	}
	for _, c := range s.cells {
		for _, r := range c.possibleRuns() {
			if r.afresh, err = s.inspect(ctx, r); err != nil {
				return err
			}
		}
	}
	if err := os.RemoveAll(s.folder.Path(dataFolder)); err != nil { // It may be another version's.
		return err
	}
	text, err := s.file.StudyText(s.dir)
	if err != nil {
		return err
	}
	if err := store.WriteBytes(s.folder.Path(folder.Config), text); err != nil {
		return err
	}
	for _, name := range []string{runsFolder, jobsFolder, dataFolder} {
		if err := os.MkdirAll(s.folder.Path(name), 0o777); err != nil {
			return err
		}
	}
	return nil
}

// writeJobs writes the configs of some runs, and clears what an earlier attempt has left.
func (s *study) writeJobs(runs []*run) error {
	for _, r := range runs {
		if r.afresh {
			if err := s.setAside(r); err != nil {
				return err
			}
		}
		if err := store.WriteBytes(s.runConfig(r), config.Marshal(r.file.Config)); err != nil {
			return err
		}
		if err := errors.Join(os.WriteFile(s.runLog(r), nil, 0o666), os.RemoveAll(s.runOutcome(r)), os.RemoveAll(s.runClaim(r))); err != nil {
			return err
		}
	}
	return nil
}

// conclude summarises what is done, and says what is not.
func (s *study) conclude(ctx context.Context, out io.Writer) error {
	sum := s.summarise()
	failed := slices.DeleteFunc(slices.Clone(s.entered), func(r *run) bool { return r.status == runner.Done || sum.justLost(r) })
	status := runner.Done
	if len(failed) > 0 {
		if status = runner.Failed; ctx.Err() != nil {
			status = runner.Interrupted
		}
	}
	for _, r := range s.entered {
		if !sum.aside(r) {
			s.relayWarnings(r)
		}
	}
	for _, warning := range sum.warnings {
		s.log.Warn(warning)
	}
	if err := s.write(sum, status); err != nil {
		return err
	}
	s.print(out, sum)
	again := fmt.Sprintf("repeat the command with: -out %q -resume", s.folder.Dir)
	switch cause := context.Cause(ctx); {
	case fault.IsInput(cause):
		return cause
	case status == runner.Done:
		return sum.err
	case status == runner.Interrupted:
		return fmt.Errorf("interrupted, with %d of %d runs done; the work so far is saved. To go on, %s", len(s.entered)-len(failed), len(s.entered), again)
	}
	err := fmt.Errorf("%d of %d runs failed, as %s lists. The first is %s: %s\nTo run those again, %s",
		len(failed), len(s.entered), s.folder.Path(runsTable), failed[0].name, failed[0].reason, again)
	if len(failed) == len(s.entered) && !slices.ContainsFunc(failed, func(r *run) bool { return !r.input }) {
		return fault.Inputf("%w", err)
	}
	return err
}

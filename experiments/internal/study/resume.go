package study

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// inputs is what a config's data are now, or why they cannot be read.
type inputs struct {
	hashes map[string]string
	err    error
}

// currentInputs reads a run's data, unless another run has the same.
func (s *study) currentInputs(ctx context.Context, r *run) inputs {
	key := string(config.Marshal(&config.Config{Data: r.file.Data}))
	r.file.MapPaths(func(path string) string { // The model may name files too.
		key += "\n" + path
		return path
	})
	now, known := s.inputs[key]
	if !known {
		now.hashes, now.err = runner.Inputs(ctx, r.file)
		s.inputs[key] = now
		debug.FreeOSMemory() // The runs will need it.
	}
	return now
}

// inspect reads what an earlier start left of a run, and reports whether that should make way for a fresh
// one. A run's config and data may change only if it failed: that is how a failure is mended.
func (s *study) inspect(ctx context.Context, r *run) (afresh bool, err error) {
	dir := s.runDir(r)
	if !exists(filepath.Join(dir, "result.json")) {
		return false, nil
	}
	earlier, err := runner.ReadResult(dir)
	if err != nil {
		return false, err
	}
	launched, err := config.Read(s.runConfig(r))
	if err != nil {
		return false, fmt.Errorf("cannot resume %s without the config that it was launched with: %w", dir, err)
	}
	change, err := config.Difference(launched.Config, r.file.Config)
	switch {
	case err != nil:
		return false, err
	case earlier.Status == runner.Failed && (change != "" || !exists(filepath.Join(dir, "checkpoint.npz"))):
		return true, nil
	case change != "":
		return false, fault.Inputf("cannot resume %s: the config of its run %s has changed: %s; undo the change, rename the variant, or give -out a new folder",
			s.folder.Dir, r.name, change)
	}

	var now inputs
	if len(earlier.Inputs) > 0 {
		now = s.currentInputs(ctx, r)
	}
	changed, lost := earlier.ChangedInput(now.hashes), earlier.LostOutput()
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case earlier.Status == runner.Failed:
		return now.err == nil && changed != "", nil
	case now.err == nil && changed != "":
		return false, fault.Inputf("cannot resume %s: its data have changed: %s is not what the run %s began with; undo the change, or give -out a new folder",
			s.folder.Dir, changed, r.name)
	case earlier.Status != runner.Done:
		return false, nil
	case lost != "" && now.err != nil:
		return false, fault.Inputf("cannot resume %s: %s of the run %s is gone, and cannot be made again: %w", s.folder.Dir, lost, r.name, now.err)
	case lost != "":
		s.warnOnce("lost "+lost, fmt.Sprintf("%s of the run %s is gone, so that run and any like it are done again", lost, r.name))
		return true, nil
	case now.err != nil: // A finished study can be summarised again where its data are not.
		s.warnf("the finished runs are kept, though their data cannot be checked for changes: %v", now.err)
	}
	r.status, r.result, r.warnings = runner.Done, earlier, earlier.Warnings
	return false, nil
}

// setAside moves a run's folder out of the way.
func (s *study) setAside(r *run) error {
	if err := os.MkdirAll(s.folder.Path(earlierFolder), 0o777); err != nil {
		return err
	}
	for n := 1; ; n++ {
		if to := s.folder.Path(earlierFolder, fmt.Sprintf("%s.%d", r.name, n)); !exists(to) {
			return store.Rename(s.runDir(r), to)
		}
	}
}

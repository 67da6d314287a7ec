package study

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// inspect reads what an earlier start left of a run, and reports whether that should make way for a fresh
// one. A run's config may change only if it failed: that is how a failure is mended.
func (s *study) inspect(r *run) (afresh bool, err error) {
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
	case earlier.Status == runner.Failed:
		return change != "" || !exists(filepath.Join(dir, "checkpoint.npz")), nil
	case change != "":
		return false, fault.Inputf("cannot resume %s: the config of its run %s has changed: %s; undo the change, rename the variant, or give -out a new folder",
			s.folder.Dir, r.name, change)
	case earlier.Status == runner.Done:
		r.status, r.result, r.warnings = runner.Done, earlier, earlier.Warnings
	}
	return false, nil
}

// setAside moves a failed run's folder out of the way.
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

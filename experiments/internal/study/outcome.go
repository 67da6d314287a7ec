package study

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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
		r.status, r.result = runner.Done, earlier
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
			return os.Rename(s.runDir(r), to)
		}
	}
}

// ended records the outcome of a run whose process is over. how is the launcher's account of its end.
// Calls must not overlap.
func (s *study) ended(ctx context.Context, r *run, how string) {
	result, err := runner.ReadResult(s.runDir(r))
	switch said := complaint(s.runLog(r)); {
	case err == nil && result.Status == runner.Done:
		r.status, r.result = runner.Done, result
	case err == nil && result.Status == runner.Failed:
		r.status, r.reason = runner.Failed, cmp.Or(said, result.Error)
	case ctx.Err() != nil:
		if err == nil {
			r.status = runner.Interrupted
		}
		return
	case strings.HasPrefix(said, "interrupted"):
		r.status, r.reason = runner.Failed, "it was stopped from outside ("+how+")"
	default:
		r.status, r.reason = runner.Failed, cmp.Or(said, fmt.Sprintf("it ended without a result (%s); see %s", how, s.runLog(r)))
		s.recordFailure(r)
	}
	over := 0
	for _, other := range s.runs {
		if other.status != statusPending {
			over++
		}
	}
	if r.status == runner.Done {
		s.log.Notef("[%d/%d] %s: done in %.1f s", over, len(s.runs), r.name, result.Seconds["total"])
	} else {
		s.log.Warn(fmt.Sprintf("[%d/%d] %s failed: %s", over, len(s.runs), r.name, r.reason))
	}
}

// complaint returns the error that the command last wrote to a log, or "".
func complaint(path string) string {
	const prefix = "\nharmonium: "
	log, _ := os.ReadFile(path) // A log that cannot be read holds no complaint.
	text := "\n" + string(log)
	at := strings.LastIndex(text, prefix)
	if at < 0 {
		return ""
	}
	message, _, _ := strings.Cut(text[at+len(prefix):], "\n\n") // A stack trace stays in the log.
	return strings.TrimSpace(message)
}

// recordFailure gives a result.json to a run that failed before it made its folder.
func (s *study) recordFailure(r *run) {
	if os.Mkdir(s.runDir(r), 0o777) != nil {
		return
	}
	failure := map[string]any{"format": store.Format, "status": runner.Failed, "error": r.reason, "metrics": struct{}{}}
	if err := writeJSON(filepath.Join(s.runDir(r), "result.json"), failure); err != nil {
		s.log.Warn(err.Error())
	}
}

func writeJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return store.WriteBytes(path, append(text, '\n'))
}

package study

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/harmonium/harmonium/experiments/internal/report"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
)

// outcomeVariable is the environment variable in which a study names the file for a run's outcome.
const outcomeVariable = "HARMONIUM_STUDY_OUTCOME"

// outcome is how a run's process ended. It is needed beside result.json, which a run that is refused
// never writes. A process that was killed leaves the zero value.
type outcome struct {
	Error         string `json:"error"`
	Interrupted   bool   `json:"interrupted"`
	BadInput      bool   `json:"bad_input"`
	ShortOfMemory bool   `json:"short_of_memory"`
}

// TellOutcome tells the study that started this process, if one did, of the error with which it ends.
func TellOutcome(ctx context.Context, err error) {
	path := os.Getenv(outcomeVariable)
	if path == "" {
		return
	}
	if err == nil {
		_ = os.Remove(path) // It may be there from before the run was requeued.
		return
	}
	// If this fails too, the study points to the log, which has the error.
	_ = writeJSON(path, outcome{Error: err.Error(), Interrupted: ctx.Err() != nil, BadInput: fault.IsInput(err), ShortOfMemory: memory.Refused()})
}

func (s *study) readOutcome(r *run) (o outcome) {
	if text, err := os.ReadFile(s.runOutcome(r)); err != nil || json.Unmarshal(text, &o) != nil {
		return outcome{}
	}
	return o
}

// ended records the outcome of a run whose process is over. how is the launcher's account of its end.
// Calls must not overlap.
func (s *study) ended(ctx context.Context, r *run, how string) {
	result, err := runner.ReadResult(s.runDir(r))
	if err == nil {
		r.warnings = result.Warnings
	}
	switch said := s.readOutcome(r); {
	case err == nil && result.Status == runner.Done && (said.Error == "" || said.Interrupted): // An interruption was an earlier attempt's.
		r.status, r.result = runner.Done, result
	case said.Error != "" && !said.Interrupted:
		r.status, r.reason, r.input, r.gaveUp = runner.Failed, said.Error, said.BadInput, true
		s.recordFailure(r)
	case ctx.Err() != nil:
		if err == nil {
			r.status = runner.Interrupted
		}
		return
	case said.Interrupted:
		r.status, r.reason = runner.Failed, "it was stopped from outside ("+how+")"
	default:
		r.status, r.reason = runner.Failed, fmt.Sprintf("it ended without a result (%s); see %s", how, s.runLog(r))
		s.recordFailure(r)
	}
	over := 0
	for _, other := range s.entered {
		if other.status != statusPending {
			over++
		}
	}
	which := fmt.Sprintf("[%d/%d] %s", over, len(s.entered), r.name)
	switch {
	case r.status == runner.Done && r.tuned != nil && !math.IsNaN(s.score(r)):
		s.log.Notef("%s: done in %.1f s, and scores %.5g", which, result.Seconds["total"], s.score(r))
	case r.status == runner.Done:
		s.log.Notef("%s: done in %.1f s", which, result.Seconds["total"])
	case r.cell.searched && r.gaveUp:
		s.log.Notef("%s: failed, and so loses", which)
		s.warnOnce(report.Gist(r.reason), r.name+" failed: "+r.reason)
	default:
		s.log.Warn(which + " failed: " + r.reason)
	}
	if !r.cell.searched {
		s.relayWarnings(r)
	}
	s.doubtColumns(r)
	if r.result != nil && r.tuned != nil && math.IsNaN(s.score(r)) {
		if err := s.checkDecider(r.cell); err != nil {
			s.abort(err)
		}
	}
}

// relayWarnings shows a run's warnings, but for those that another run has given with other numbers.
func (s *study) relayWarnings(r *run) {
	for _, warning := range r.warnings {
		s.warnOnce(report.Gist(warning), r.name+": "+warning)
	}
}

func (s *study) warnOnce(topic, warning string) {
	if !s.warned[topic] {
		s.warned[topic] = true
		s.log.Warn(warning)
	}
}

// recordFailure gives a result.json to a run that failed before it made its folder.
func (s *study) recordFailure(r *run) {
	if os.Mkdir(s.runDir(r), 0o777) != nil {
		return
	}
	failure := map[string]any{"format": store.FolderFormat, "status": runner.Failed, "error": r.reason, "metrics": struct{}{}}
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

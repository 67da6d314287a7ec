package runner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/internal/version"
)

// trainingState is the runner's own share of a checkpoint.
type trainingState struct {
	Stopped string   `json:"stopped"`
	Seconds float64  `json:"seconds"`
	Columns []string `json:"columns"` // of the history
	Kernel  string   `json:"kernel"`
}

func (r *run) checkpoint(state trainingState) error {
	a := store.NewVersioned(store.Checkpoint, version.String())
	state.Columns, state.Kernel = r.history.Columns, r.result.Kernel
	if err := a.PutJSON("meta.state", state); err != nil {
		return err
	}
	a.PutFloats("meta.history", slices.Concat(r.history.Rows...))
	if err := r.trainer.Save(a.Under("trainer")); err != nil {
		return err
	}
	if err := a.Write(r.folder.Path(checkpointFile)); err != nil {
		return err
	}
	return r.writeHistory()
}

// restore goes on from the folder's checkpoint, if it has one.
func (r *run) restore() (trainingState, error) {
	if !r.folder.Has(checkpointFile) {
		return trainingState{}, nil
	}
	state, err := r.readCheckpoint()
	if err != nil {
		return state, fmt.Errorf("%w\nto start this run afresh, move %s away", err, r.folder.Path(checkpointFile))
	}
	if state.Kernel != r.result.Kernel {
		r.warn(fmt.Sprintf("the run began on the %s kernels and goes on with %s, so its last digits will differ from an unbroken run's", state.Kernel, r.result.Kernel))
	}
	r.result.Seconds["train"] = state.Seconds
	r.log.Notef("going on from the checkpoint, after %d epochs", len(r.history.Rows))
	return state, nil
}

func (r *run) readCheckpoint() (state trainingState, err error) {
	a, err := store.ReadVersioned(r.folder.Path(checkpointFile), store.Checkpoint)
	if err != nil {
		return state, err
	}
	if err := a.JSON("meta.state", &state); err != nil {
		return state, err
	}
	history, err := a.Floats("meta.history")
	if err != nil {
		return state, err
	}
	if r.history.Columns = state.Columns; len(state.Columns) > 0 {
		r.history.Rows = slices.Collect(slices.Chunk(history, len(state.Columns)))
	}
	return state, r.trainer.Restore(a.Under("trainer"))
}

// earlierResult returns what an earlier start left in the folder, or nil. It refuses a changed config or changed data.
func (r *run) earlierResult() (*Result, error) {
	const remedy = "undo the change, or give -out a new folder"
	var earlier *Result
	if r.folder.Has(resultFile) {
		var err error
		if earlier, err = ReadResult(r.folder.Dir); err != nil {
			return nil, err
		}
		if changed := changedInput(earlier.Inputs, r.result.Inputs); changed != "" {
			return nil, fault.Inputf("cannot resume %s: its data have changed: %s is not what the run began with; %s", r.folder.Dir, changed, remedy)
		}
	}
	if r.folder.Has(configFile) {
		old, err := config.Read(r.folder.Path(configFile))
		if err != nil {
			return nil, err
		}
		change, err := config.Difference(old.Config, r.file.Config)
		if err != nil {
			return nil, err
		}
		if change != "" {
			return nil, fault.Inputf("cannot resume %s: its config has changed: %s; %s", r.folder.Dir, change, remedy)
		}
	}
	if earlier != nil && earlier.Status == Done {
		r.log.Notef("%s is already complete", r.folder.Dir)
	}
	return earlier, nil
}

// changedInput names an input whose contents differ, or returns "". An input that has only moved is unchanged.
func changedInput(before, now map[string]string) string {
	known := slices.Collect(maps.Values(before))
	for _, path := range slices.Sorted(maps.Keys(now)) {
		if hash, ok := before[path]; ok && hash != now[path] || !slices.Contains(known, now[path]) {
			return path
		}
	}
	return ""
}

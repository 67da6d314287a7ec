package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/internal/fault"
)

func (r *run) checkpoint() error {
	err := r.training.Checkpoint(r.folder.Path(checkpointFile))
	if r.saved = time.Now(); err != nil {
		return err
	}
	// The checkpoint has the history too, so a spreadsheet that holds the file open need not end the training.
	if err := r.writeHistory(); err != nil {
		r.log.Note(err.Error())
	}
	return nil
}

// restore goes on from the folder's checkpoint, if it has one.
func (r *run) restore() error {
	if !r.folder.Has(checkpointFile) {
		return nil
	}
	path := r.folder.Path(checkpointFile)
	if err := r.training.Resume(path); err != nil {
		return fmt.Errorf("%w\nto start this run afresh, move %s away", err, path)
	}
	r.log.Notef("going on from the checkpoint, after %d epochs", r.training.Progress().Epoch)
	return nil
}

// earlierConfigs returns the config of the run in o.Out, and after it the one that it began with if that was another.
func earlierConfigs(o Options) (files []*config.File, err error) {
	for _, name := range []string{configFile, plannedFile} {
		if path := filepath.Join(o.Out, name); o.Resume && o.Out != "" && exists(path) {
			file, err := config.Read(path)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return files, nil
}

// configChange says how the config differs from the earlier ones, or returns "" if it is one of them.
func (r *run) configChange() (change string, err error) {
	for _, earlier := range r.earlier {
		if change, err = config.Difference(earlier.Config, r.file.Config); change == "" {
			break
		}
	}
	return change, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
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
		if changed := earlier.ChangedInput(r.result.Inputs); changed != "" {
			return nil, fault.Inputf("cannot resume %s: its data have changed: %s is not what the run began with; %s", r.folder.Dir, changed, remedy)
		}
	}
	if change, err := r.configChange(); err != nil {
		return nil, err
	} else if change != "" {
		return nil, fault.Inputf("cannot resume %s: its config has changed: %s; %s", r.folder.Dir, change, remedy)
	}
	if earlier != nil && earlier.Status == Done {
		if lost := earlier.LostOutput(); lost != "" {
			r.log.Warn(fmt.Sprintf("%s is gone, so the run is done again", r.folder.Path(lost)))
			return nil, nil
		}
		r.log.Notef("%s is already complete", r.folder.Dir)
	}
	return earlier, nil
}

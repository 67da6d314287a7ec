package runner

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/internal/version"
)

// The values of Result.Status.
const (
	Running     = "running" // also what a killed run leaves
	Done        = "done"
	Interrupted = "interrupted"
	Failed      = "failed"
)

// Result is result.json.
type Result struct {
	Dir string `json:"-"`

	Format   int                `json:"format"`
	Status   string             `json:"status"`
	Error    string             `json:"error,omitempty"`
	Stopped  string             `json:"stopped,omitempty"` // why training ended
	Metrics  map[string]float64 `json:"metrics"`
	Seconds  map[string]float64 `json:"seconds"`
	Summary  []string           `json:"summary"`
	Verdicts []string           `json:"verdicts"` // why the model is of no use; they head the warnings too
	Warnings []string           `json:"warnings"`

	Version  string            `json:"version"`
	Go       string            `json:"go"`
	Platform string            `json:"platform"`
	Kernel   string            `json:"kernel"`
	Threads  int               `json:"threads"`
	Inputs   map[string]string `json:"inputs"`          // the SHA-256 of each file read
	Files    []string          `json:"files,omitempty"` // what a finished run wrote
}

func newResult() *Result {
	return &Result{
		Format: store.FolderFormat, Status: Running,
		Metrics: map[string]float64{}, Seconds: map[string]float64{}, Summary: []string{}, Verdicts: []string{}, Warnings: []string{},
		Version: version.String(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Kernel: kernel.Name(), Threads: kernel.Threads(), Inputs: map[string]string{},
	}
}

// ReadResult reads the result.json in a run's folder.
func ReadResult(dir string) (*Result, error) {
	path := filepath.Join(dir, resultFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.Inputf("%s is not a run's folder: %w", dir, err)
	}
	result := &Result{Dir: dir}
	// A later format may not fit the struct, and should still be refused by name.
	decodeErr := json.Unmarshal(text, result)
	if err := store.CheckFormat(path, result.Format, store.FolderFormat, result.Version); err != nil {
		return nil, err
	}
	if decodeErr != nil || result.Format == 0 {
		return nil, fault.Inputf("%s is damaged, or is not a Harmonium result; move it away to go on without it", path)
	}
	return result, nil
}

func (r *Result) write() error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return store.WriteBytes(filepath.Join(r.Dir, resultFile), append(text, '\n'))
}

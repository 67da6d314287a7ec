package runner

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/folder"
	"github.com/harmonium/harmonium/internal/fault"
)

// Inputs reads a config's data, and returns what a run of it would now record as Result.Inputs.
func Inputs(ctx context.Context, file *config.File) (map[string]string, error) {
	own, err := file.Vary("") // Reading completes the config in place.
	if err != nil {
		return nil, err
	}
	own.PathsFrom = file.PathsFrom
	r := newRun(own, console.New(nil, true))
	if err := fault.Under("data", r.load(ctx)); err != nil {
		return nil, err
	}
	err = r.findPaths()
	return r.result.Inputs, err
}

// ChangedInput names an input that was edited, added or removed since the run began, or returns "".
// An input that has only moved is unchanged.
func (r *Result) ChangedInput(now map[string]string) string {
	for _, pair := range [][2]map[string]string{{now, r.Inputs}, {r.Inputs, now}} {
		these, others := pair[0], pair[1]
		known := slices.Sorted(maps.Values(others))
		for _, path := range slices.Sorted(maps.Keys(these)) {
			_, somewhere := slices.BinarySearch(known, these[path])
			if hash, ok := others[path]; ok && hash != these[path] || !somewhere {
				return path
			}
		}
	}
	return ""
}

// listOutputs names the files of a finished run. Its figures are left out, since the report holds them too.
func listOutputs(dir string) (files []string) {
	for _, sub := range []string{".", tablesFolder} {
		entries, _ := folder.Contents(filepath.Join(dir, sub)) // There may be no tables.
		for _, entry := range entries {
			name := entry.Name()
			ours := slices.Contains([]string{".npz", ".npy", ".csv", ".html"}, filepath.Ext(name))
			if ours && name != checkpointFile {
				files = append(files, filepath.ToSlash(filepath.Join(sub, name)))
			}
		}
	}
	return files
}

// LostOutput names a file that a finished run wrote and that is now gone or empty, or returns "".
func (r *Result) LostOutput() string {
	files := r.Files
	if files == nil { // Older results list none.
		files = []string{modelFile, FeaturesFile, historyFile}
	}
	for _, name := range files {
		if info, err := os.Stat(filepath.Join(r.Dir, name)); err != nil || info.Size() == 0 {
			return name
		}
	}
	return ""
}

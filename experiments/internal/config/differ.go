package config

import (
	"path/filepath"

	"github.com/harmonium/harmonium/internal/options"
)

// Difference describes the first setting that changes a run's result between two configs, or returns "".
// Where files lie, how often checkpoints are saved and which outputs are written change nothing.
func Difference(old, now *Config) (string, error) {
	var texts [2][]byte
	for i, c := range []*Config{old, now} {
		copied, err := c.WithoutFolders()
		if err != nil {
			return "", err
		}
		copied.Train.Checkpoint, copied.Output, copied.PathsFrom = 0, Output{}, ""
		texts[i] = Marshal(copied)
	}
	return options.Difference(texts[0], texts[1]), nil
}

// WithoutFolders returns a copy of c in which each path is only a file's name.
func (c *Config) WithoutFolders() (*Config, error) {
	copied, err := Parse("the completed config", Marshal(c))
	if err != nil {
		return nil, err
	}
	copied.MapPaths(filepath.Base)
	return copied.Config, nil
}

// MapPaths replaces each option that names a file by what change makes of it.
func (c *Config) MapPaths(change func(path string) string) { c.root().MapPaths(change) }

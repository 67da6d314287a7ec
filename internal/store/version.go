package store

import (
	"os"
	"path/filepath"

	"github.com/harmonium/harmonium/internal/fault"
)

// The versions of what this release writes. Raising one needs a migration from every older one, and a new fixture
// beside theirs.
const (
	Format       = 2 // of models and checkpoints
	FolderFormat = 1 // of a run's or a study's folder, and its result.json
)

// ModelFile is the name of the model in a run's folder.
const ModelFile = "model.npz"

// ModelPath takes a run's folder to mean the model in it.
func ModelPath(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, ModelFile)
	}
	return path
}

// The kinds of versioned archive.
const (
	Model      = "model"
	Checkpoint = "checkpoint"
)

// NewVersioned returns an archive that says what it is, and which release wrote it.
func NewVersioned(kind, release string) *Archive {
	a := New()
	a.PutInt("meta.format", Format)
	a.PutText("meta.kind", kind)
	a.PutText("meta.version", release)
	return a
}

// ReadKnown is Read for a file that may be ours or anyone's. It refuses one of ours in a newer format.
func ReadKnown(path string) (*Archive, error) {
	a, err := Read(path)
	if err != nil {
		return nil, err
	}
	format, _ := a.Int("meta.format")    // A file that is not ours has none.
	release, _ := a.Text("meta.version") // Only for the message.
	return a, CheckFormat(path, format, Format, release)
}

// ReadVersioned is Read for what NewVersioned made. It refuses another kind of file, or a newer format.
func ReadVersioned(path, kind string) (*Archive, error) {
	a, err := ReadKnown(path)
	if err != nil {
		return nil, err
	}
	if _, err := a.Int("meta.format"); err != nil {
		return nil, fault.Inputf("%s is not a Harmonium %s: it has no format version; name a run's folder or its %s.npz", path, kind, kind)
	}
	if found, _ := a.Text("meta.kind"); found != kind {
		return nil, fault.Inputf("%s is a %s, not a %s; name a run's folder or its %s.npz", path, found, kind, kind)
	}
	return a, nil
}

// CheckFormat refuses a file that a later release wrote in a later format.
func CheckFormat(path string, format, newest int, release string) error {
	if format > newest {
		return fault.Inputf("%s has format %d, written by Harmonium %s; this release reads formats up to %d, so upgrade Harmonium", path, format, release, newest)
	}
	return nil
}

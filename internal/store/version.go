package store

import "github.com/harmonium/harmonium/internal/fault"

// Format is the version of models, checkpoints and run folders that this release writes.
// Raising it needs a migration from every older one, and a new fixture beside theirs.
const Format = 1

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

// ReadVersioned is Read for what NewVersioned made. It refuses another kind of file, or a newer format.
func ReadVersioned(path, kind string) (*Archive, error) {
	a, err := Read(path)
	if err != nil {
		return nil, err
	}
	format, err := a.Int("meta.format")
	if err != nil {
		return nil, fault.Inputf("%s is not a Harmonium %s: it has no format version; name a run's folder or its %s.npz", path, kind, kind)
	}
	release, _ := a.Text("meta.version") // Only for the message.
	if err := CheckFormat(path, format, release); err != nil {
		return nil, err
	}
	if found, _ := a.Text("meta.kind"); found != kind {
		return nil, fault.Inputf("%s is a %s, not a %s; name a run's folder or its %s.npz", path, found, kind, kind)
	}
	return a, nil
}

// CheckFormat refuses a file that a later release wrote in a later format.
func CheckFormat(path string, format int, release string) error {
	if format > Format {
		return fault.Inputf("%s has format %d, written by Harmonium %s; this release reads formats up to %d, so upgrade Harmonium", path, format, release, Format)
	}
	return nil
}

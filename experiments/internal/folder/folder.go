// Package folder claims the folder that a run or a study writes to, so that nothing is overwritten unasked.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

// Config is the first file written to a folder, by which -resume knows the folder for one of ours.
const Config = "config.yaml"

const (
	defaultParent = "runs"
	lockFile      = ".lock"
)

// Folder is held by one process at a time.
type Folder struct {
	Dir  string
	lock *flock.Flock
}

// Usable checks, without making anything, what Claim would refuse.
func Usable(out string, resume bool) error {
	if out == "" {
		if resume {
			return fault.Inputf("-resume needs -out, naming the folder to go on from")
		}
		return nil
	}
	entries, err := Contents(out)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fault.Inputf("-out %s cannot be used: %w; name a new or empty folder", out, err)
	}
	ours := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == Config })
	switch {
	case len(entries) == 0 || resume && ours:
		return nil
	case ours:
		return fault.Inputf("-out %s already holds a run; add -resume to go on with it, or name a new folder", out)
	}
	return fault.Inputf("-out %s holds other files, such as %s; name a new or empty folder", out, entries[0].Name())
}

// Contents lists a folder without what people do not put there: hidden files, those that file managers
// and file systems keep for themselves, and the half-written ones of a process that was killed.
func Contents(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return isHousekeeping(e.Name()) || store.IsPartial(e.Name()) }), err
}

func isHousekeeping(name string) bool {
	visible := []string{"thumbs.db", "desktop.ini", "$recycle.bin", "system volume information", "icon\r", "lost+found", "@eadir"}
	return strings.HasPrefix(name, ".") || slices.Contains(visible, strings.ToLower(name))
}

// Claim makes and locks out or, if that is "", a new folder under runs/ that is named after the config.
func Claim(out, configPath string, resume bool) (*Folder, error) {
	var err error
	if out == "" {
		out, err = makeNew(configPath)
	} else {
		err = os.MkdirAll(out, 0o777)
	}
	if err != nil {
		return nil, fault.Inputf("cannot make the run's folder: %w; name another with -out", err)
	}
	f := &Folder{Dir: out, lock: flock.New(filepath.Join(out, lockFile))}
	// An error means a file system without locks, as some clusters have; that is no reason to refuse.
	if held, err := f.lock.TryLock(); err == nil && !held {
		return nil, fault.Inputf("-out %s is in use by another run; wait for it, or name another folder", out)
	}
	if err := Usable(out, resume); err != nil {
		f.Release()
		return nil, err
	}
	return f, f.sweep()
}

func makeNew(configPath string) (string, error) {
	if err := os.MkdirAll(defaultParent, 0o777); err != nil {
		return "", err
	}
	name := strings.TrimSuffix(filepath.Base(configPath), filepath.Ext(configPath))
	stem := filepath.Join(defaultParent, name+time.Now().Format("-20060102-150405"))
	for dir, n := stem, 2; ; dir, n = fmt.Sprintf("%s-%d", stem, n), n+1 {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// sweep removes the half-written files of a process that was killed.
func (f *Folder) sweep() error {
	return filepath.WalkDir(f.Dir, func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case e.IsDir() && path != f.Dir && (e.Name() == defaultParent || isHousekeeping(e.Name())): // A study's runs sweep their own.
			return fs.SkipDir
		case !e.IsDir() && store.IsPartial(path):
			return os.Remove(path)
		}
		return nil
	})
}

// Path returns the path of something in the folder.
func (f *Folder) Path(elems ...string) string {
	return filepath.Join(append([]string{f.Dir}, elems...)...)
}

// Has reports whether the folder holds name.
func (f *Folder) Has(name string) bool {
	_, err := os.Stat(f.Path(name))
	return err == nil
}

// Release lets another process claim the folder. A lock file that stays behind does no harm.
func (f *Folder) Release() {
	_ = f.lock.Close()
	_ = os.Remove(f.lock.Path())
}

// Package reuse lets the runs of a study parse or generate their data once, by keeping the rows on disk
// under the hash of all that went into them. It only ever saves time: whatever goes wrong with it, the
// data are made as if it were not there.
package reuse

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
)

// Variable is the environment variable in which a study names the folder to its runs.
const Variable = "HARMONIUM_STUDY_DATA"

// readRate is a cautious guess, in values a second, of how fast kept rows come back.
const readRate = 50e6

// Key hashes some settings, and the contents of files and folders.
func Key(settings any, paths []string) (string, error) {
	h := sha256.New()
	if err := json.NewEncoder(h).Encode(settings); err != nil {
		return "", err
	}
	for _, path := range paths {
		if err := hashTree(h, path, 0); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(h.Sum(nil)[:16]), nil
}

// hashTree follows links, as the readers do.
func hashTree(h io.Writer, path string, depth int) error {
	const deepest = 8
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		fmt.Fprintf(h, "%q %d\n", path, info.Size())
		_, err = io.Copy(h, f)
		return err
	case !info.IsDir() || depth > deepest:
		return fmt.Errorf("%s cannot be hashed", path)
	}
	entries, err := os.ReadDir(path)
	for i := 0; err == nil && i < len(entries); i++ {
		err = hashTree(h, filepath.Join(path, entries[i].Name()), depth+1)
	}
	return err
}

// Get returns the set that dir holds under key, or else creates it while other processes wait.
// Whatever create warned of is told to warn again each time.
func Get(ctx context.Context, dir, key string, warn func(string), create func(warn func(string)) (*splits.Set, error)) (*splits.Set, error) {
	path := filepath.Join(dir, key+".npz")
	cheap := path + ".cheap" // marks data that are quicker to make than to read back
	lock := flock.New(path + ".lock")
	_, _ = lock.TryLockContext(ctx, 20*time.Millisecond) // Without locks, work is merely repeated.
	defer lock.Close()
	if exists(path) || exists(cheap) {
		_ = lock.Unlock()
		if kept, err := read(path); err == nil {
			for _, warning := range kept.Warnings {
				warn(warning)
			}
			return &kept.Set, nil
		}
		return create(warn)
	}
	var warnings []string
	start := time.Now()
	set, err := create(func(line string) {
		warnings = append(warnings, line)
		warn(line)
	})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(set.Slots(), hasLazyView) { // Stored, it would be whole.
		_ = os.WriteFile(cheap, nil, 0o666)
		return set, nil
	}
	a, values, err := pack(entry{*set, warnings})
	if err != nil || time.Since(start).Seconds() < float64(values)/readRate || a.Write(path) != nil {
		_ = os.WriteFile(cheap, nil, 0o666)
	}
	return set, nil
}

func hasLazyView(slot **splits.Split) bool {
	return *slot != nil && slices.ContainsFunc((*slot).Views, func(view splits.Block) bool { return view.Matrix.IsLazy() })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// entry is what is kept. Its numbers are stored as arrays, and the rest by gob.
type entry struct {
	Set      splits.Set
	Warnings []string
}

// withNumbers replaces the entry's splits by copies, in which each matrix and picture has been through f.
func (e *entry) withNumbers(f func(name string, m *dense.Matrix) *dense.Matrix) {
	for s, slot := range e.Set.Slots() {
		if *slot == nil {
			continue
		}
		split := **slot
		*slot, split.Views, split.Latents = &split, slices.Clone(split.Views), f(fmt.Sprint(s, ".latents"), split.Latents)
		split.Covariates = f(fmt.Sprint(s, ".covariates"), split.Covariates)
		for v := range split.Views {
			view := &split.Views[v]
			view.Matrix, view.Images = f(fmt.Sprint(s, ".", v), view.Matrix), slices.Clone(view.Images)
			for i, image := range view.Images {
				view.Images[i].Pixels = nil
				if m := f(fmt.Sprint(s, ".", v, ".", i), dense.Of(1, len(image.Pixels), image.Pixels)); m != nil {
					view.Images[i].Pixels = m.F32
				}
			}
		}
	}
}

func pack(e entry) (a *store.Archive, values int, err error) {
	a = store.New()
	e.withNumbers(func(name string, m *dense.Matrix) *dense.Matrix {
		if m != nil {
			a.Put(name, m)
			values += m.Rows * m.Cols
		}
		return nil
	})
	var rest bytes.Buffer
	err = gob.NewEncoder(&rest).Encode(e)
	a.PutBytes("rest", rest.Bytes())
	return a, values, err
}

func read(path string) (*entry, error) {
	a, err := store.Read(path)
	if err != nil {
		return nil, err
	}
	rest, err := a.Bytes("rest")
	if err != nil {
		return nil, err
	}
	e := new(entry)
	if err := gob.NewDecoder(bytes.NewReader(rest)).Decode(e); err != nil {
		return nil, err
	}
	e.withNumbers(func(name string, _ *dense.Matrix) *dense.Matrix {
		m, _ := a.Matrix(name) // nil if there was none
		return m
	})
	return e, nil
}

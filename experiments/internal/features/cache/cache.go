// Package cache keeps the results of costly work on disk, by the hash of what went into them.
//
// Results are kept item by item, such as one for each image, so they are found again however the items are later
// split or ordered. Files appear atomically and carry a checksum. A lock lets one process compute while others wait
// for its results. The cache only ever saves time: when it is damaged or cannot be written, the work is done anyway.
package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// Key is a SHA-256 hash.
type Key = [sha256.Size]byte

// Folder is a cache. With an empty Path it keeps nothing.
type Folder struct {
	Path string
	Warn func(string) // told if results cannot be kept; may be nil
}

// batch is how many results are computed and written at a time, so that an interrupted run loses little.
const batch = 4096

// Get returns one task's result for each item. It calls compute, perhaps more than once, with the indices of
// items that have none yet.
func (f Folder) Get(ctx context.Context, task Key, items []Key, compute func(missing []int) ([][]byte, error)) ([][]byte, error) {
	results := make([][]byte, len(items))
	dir, keep := filepath.Join(f.Path, hex.EncodeToString(task[:16])), f.Path != ""
	if keep && len(fill(dir, items, results)) > 0 {
		release, err := lock(ctx, dir)
		if err == nil {
			defer release()
			fill(dir, items, results) // with what was written while we waited
		} else if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		// Without a lock, as on some network file systems, work may be repeated but is still written safely.
	}
	for missing := range slices.Chunk(lacking(results), batch) {
		values, err := compute(missing)
		if err != nil {
			return nil, err
		}
		keys := make([]Key, len(missing))
		for n, i := range missing {
			keys[n], results[i] = items[i], values[n]
		}
		if !keep {
			continue
		}
		if err := writeSegment(dir, keys, values); err != nil {
			keep = false
			if f.Warn != nil {
				f.Warn(fmt.Sprintf("preprocessing will be repeated by the next run, since its results cannot be kept in %s: %v", f.Path, err))
			}
		}
	}
	return results, nil
}

func lock(ctx context.Context, dir string) (release func(), err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	l := flock.New(filepath.Join(dir, "lock"))
	if _, err := l.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = l.Unlock() }, nil
}

// fill supplies the results that dir holds, and returns the indices of those still lacking.
func fill(dir string, items []Key, results [][]byte) []int {
	wanted := map[Key][]int{}
	for _, i := range lacking(results) {
		wanted[items[i]] = append(wanted[items[i]], i)
	}
	entries, _ := os.ReadDir(dir) // a folder that is not there holds nothing
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != extension || len(wanted) == 0 {
			continue
		}
		keys, values := readSegment(filepath.Join(dir, entry.Name()), func(k Key) bool { return wanted[k] != nil })
		for n, key := range keys {
			for _, i := range wanted[key] {
				results[i] = values[n]
			}
			delete(wanted, key)
		}
	}
	return lacking(results)
}

func lacking(results [][]byte) (indices []int) {
	for i, r := range results {
		if r == nil {
			indices = append(indices, i)
		}
	}
	return indices
}

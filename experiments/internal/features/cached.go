package features

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"hash"
	"maps"
	"slices"
	"unsafe"

	"github.com/harmonium/harmonium/experiments/internal/features/cache"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

// cacheVersion is part of every key. Raise it with any change to what a cached step computes.
const cacheVersion = 1

func (j *job) folder() cache.Folder { return cache.Folder{Path: j.Cache, Warn: j.Warn} }

// taskKey identifies the running step with some options and state. The kernel is part of it, since it decides the last bits.
func (j *job) taskKey(role string, options any, s state) (cache.Key, error) {
	sum := sha256.New()
	fmt.Fprintln(sum, cacheVersion, kernel.Name(), j.step, role)
	err := json.NewEncoder(sum).Encode(options)
	for _, name := range slices.Sorted(maps.Keys(s)) {
		hashMatrix(sum, s[name])
	}
	return cache.Key(sum.Sum(nil)), err
}

// rowKeys returns the hash of each row, or zeros if there is no cache to look them up in.
func (j *job) rowKeys(b splits.Block) ([]cache.Key, error) {
	keys := make([]cache.Key, b.Len())
	if j.Cache == "" {
		return keys, nil
	}
	return keys, j.each(len(keys), func(_, i int) error {
		sum := sha256.New()
		if b.Matrix == nil {
			im := b.Images[i]
			fmt.Fprintln(sum, im.Height, im.Width, im.Channels)
			sum.Write(bytesOf(im.Pixels))
		} else {
			fmt.Fprintln(sum, b.Shape)
			hashMatrix(sum, b.Row(i).Held())
		}
		sum.Sum(keys[i][:0])
		return nil
	})
}

func hashMatrix(sum hash.Hash, m *dense.Matrix) {
	fmt.Fprintln(sum, m.Rows, m.Cols, m.Precision())
	sum.Write(bytesOf(m.F32))
	sum.Write(bytesOf(m.F64))
}

// bytesOf returns the memory of values.
func bytesOf[T dense.Float](values []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}

// cachedFit returns what fit returns, which must depend on the options and the learning rows alone.
func (j *job) cachedFit(options any, learning splits.Block, fit func() (state, error)) (state, error) {
	if j.Cache == "" {
		return fit()
	}
	rows, err := j.rowKeys(learning)
	if err != nil {
		return nil, err
	}
	// Each fit is a task of its own, so that fits on different rows do not wait for each other.
	sum := sha256.New()
	for i := range rows {
		sum.Write(rows[i][:])
	}
	task, err := j.taskKey(fmt.Sprintf("fit %x", sum.Sum(nil)), options, nil)
	if err != nil {
		return nil, err
	}
	encoded, err := j.folder().Get(j.ctx, task, []cache.Key{task}, func([]int) ([][]byte, error) {
		s, err := fit()
		if err != nil {
			return nil, err
		}
		var buffer bytes.Buffer
		err = gob.NewEncoder(&buffer).Encode(s)
		return [][]byte{buffer.Bytes()}, err
	})
	if err != nil {
		return nil, err
	}
	var s state
	err = gob.NewDecoder(bytes.NewReader(encoded[0])).Decode(&s)
	return s, err
}

// cachedRows returns a matrix whose row i is filled by f, which must depend on the options, the state and row i of in alone.
func (j *job) cachedRows(options any, s state, in splits.Block, width int, f func(worker, i int, out []float32) error) (*dense.Matrix, error) {
	task, err := j.taskKey("apply", options, s)
	if err != nil {
		return nil, err
	}
	keys, err := j.rowKeys(in)
	if err != nil {
		return nil, err
	}
	out := dense.New(dense.Float32, in.Len(), width)
	rows, err := j.folder().Get(j.ctx, task, keys, func(missing []int) ([][]byte, error) {
		values := make([][]byte, len(missing))
		return values, j.each(len(missing), func(worker, n int) error {
			row := out.Slice(missing[n], missing[n]+1).F32
			values[n] = bytesOf(row)
			return f(worker, missing[n], row)
		})
	})
	for i, row := range rows {
		copy(bytesOf(out.Slice(i, i+1).F32), row)
	}
	return out, err
}

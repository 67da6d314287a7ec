package cache

import (
	"bufio"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// A segment is a file of some keys and then their values. Its name is the hash of both.
const extension = ".seg"

func segmentName(keys []Key, values [][]byte) string {
	sum := sha256.New()
	for i := range keys {
		sum.Write(keys[i][:])
		sum.Write(values[i])
	}
	return hex.EncodeToString(sum.Sum(nil)[:16]) + extension
}

func writeSegment(dir string, keys []Key, values [][]byte) error {
	file, err := os.CreateTemp(dir, "*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	encoder := gob.NewEncoder(file)
	if err := errors.Join(encoder.Encode(keys), encoder.Encode(values), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(dir, segmentName(keys, values)))
}

// readSegment returns nothing if the file is damaged, or has no key that is wanted.
func readSegment(path string, wanted func(Key) bool) (keys []Key, values [][]byte) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil
	}
	defer file.Close()
	decoder := gob.NewDecoder(bufio.NewReader(file))
	if decoder.Decode(&keys) != nil || !slices.ContainsFunc(keys, wanted) || decoder.Decode(&values) != nil {
		return nil, nil
	}
	if len(values) != len(keys) || segmentName(keys, values) != filepath.Base(path) {
		return nil, nil
	}
	return keys, values
}

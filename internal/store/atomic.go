package store

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"syscall"

	"github.com/rogpeppe/go-internal/robustio"
)

// partial matches the end of the name of a file that is still being written.
var partial = regexp.MustCompile(`\.[0-9a-f]{8}\.partial$`)

// WriteFile replaces path with what write produces, all at once: after a crash or an error, path holds what it held before.
func WriteFile(path string, write func(io.Writer) error) error {
	temporary := fmt.Sprintf("%s.%08x.partial", path, rand.Uint32())
	err := fill(temporary, write)
	if err == nil {
		err = Rename(temporary, path)
	}
	if err == nil {
		return nil
	}
	_ = os.Remove(temporary) // It may never have been made.
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("cannot write %s: the disk is full; what was saved before is intact, so free some space and go on: %w", path, bare(err))
	}
	return fmt.Errorf("cannot write %s: %w", path, bare(err))
}

// Rename is os.Rename, but waits a little for a file that another program holds. On Windows that is
// enough to make a rename fail, and virus scanners, indexers and synchronisers hold every new file briefly.
func Rename(from, to string) error {
	err := robustio.Rename(from, to)
	if robustio.IsEphemeralError(err) && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%w; if another program has it open, close that and try again", err)
	}
	return err
}

// WriteBytes is WriteFile for contents that are at hand.
func WriteBytes(path string, contents []byte) error {
	return WriteFile(path, func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	})
}

// IsPartial reports whether a file is one that WriteFile had not finished when its process was killed.
func IsPartial(name string) bool { return partial.MatchString(name) }

func fill(path string, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(f, 1<<16)
	if err = write(buffer); err == nil {
		err = buffer.Flush()
	}
	if err == nil {
		err = f.Sync()
	}
	if closed := f.Close(); err == nil {
		err = closed
	}
	return err
}

// bare drops the temporary file's name, which means nothing to a user.
func bare(err error) error {
	var p *os.PathError
	if errors.As(err, &p) && IsPartial(p.Path) {
		return p.Err
	}
	return err
}

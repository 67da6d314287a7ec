package hdf5

import (
	"fmt"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
)

// A failure carries an error from deep in the decoding up to an exported function. Nearly every field
// of a file can be wrong, so the decoders panic with one, as those of encoding/gob do, and read as
// the specification's tables do. No failure leaves the package.
type failure struct{ err error }

// catch is deferred by exported functions. It turns a failure into their error, which then starts
// with the path of the object, if there is one. Any other panic is a bug, and goes on.
func catch(err *error, path string) {
	switch caught := recover().(type) {
	case nil:
	case failure:
		*err = caught.err
		if path != "" {
			*err = fmt.Errorf("%s: %w", path, caught.err)
		}
	default:
		panic(caught)
	}
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func fail(format string, args ...any) { check(fault.Inputf(format, args...)) }

// damaged fails for a structure that no sound file has.
func damaged(format string, args ...any) {
	fail("the file is damaged (%s); copy or download it again", fmt.Sprintf(format, args...))
}

// refuse fails for a sound file that uses something outside the subset.
func refuse(what, remedy string) { fail("it uses %s, which cannot be read; %s", what, remedy) }

// saveAgain is the remedy for most refusals.
const saveAgain = "read it with h5py, and save its arrays in a new file"

// allocate returns n zero elements of about size bytes each, if there is memory for them.
func allocate[T any](n, size int, what string) []T {
	check(memory.Need(memory.Bytes(n, size), what))
	return make([]T, n)
}

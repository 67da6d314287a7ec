// Package fault marks the errors that a user can mend by changing a config or an input file.
// The command exits with status 2 on those, and with 1 on any other.
package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// ErrInput is what errors.Is finds in every error about bad input.
var ErrInput = errors.New("bad input")

type inputError struct {
	key string
	err error
}

func (e *inputError) Error() string { return e.err.Error() }
func (e *inputError) Unwrap() error { return e.err }

func (*inputError) Is(target error) bool { return target == ErrInput }

// Inputf is fmt.Errorf for bad input. The message names the file, the place and the remedy.
func Inputf(format string, args ...any) error {
	return &inputError{err: fmt.Errorf(format, args...)}
}

// At blames err on a config key such as "model.penalties.0.formula", so that the message gains that
// key's file and line on its way out. If err is already blamed on a key, that key is taken to lie under
// this one. At returns nil if err is nil.
func At(key string, err error) error {
	if err == nil {
		return nil
	}
	return &inputError{key: strings.Trim(key+"."+Key(err), "."), err: err}
}

// Atf is At with a new message.
func Atf(key, format string, args ...any) error {
	return At(key, fmt.Errorf(format, args...))
}

// Under is At for an error that may not be the input's fault: any other is returned as it is.
func Under(key string, err error) error {
	if !IsInput(err) {
		return err
	}
	return At(key, err)
}

// IsInput reports whether err is about bad input.
func IsInput(err error) bool { return errors.Is(err, ErrInput) }

// Keyed puts the key that err is blamed on before its message, for a Go caller, who has no file and line to be shown.
// The key is then part of the text, and is not shown a second time.
func Keyed(err error) error {
	if key := Key(err); key != "" {
		return Inputf("%s: %w", key, err)
	}
	return err
}

// Key returns the config key that err is blamed on, or "".
func Key(err error) string {
	var e *inputError
	if errors.As(err, &e) {
		return e.key
	}
	return ""
}

// Nearest returns the known name that word is most likely a slip for, or "" if none is close.
func Nearest(word string, known []string) string {
	length := utf8.RuneCountInString(word)
	best, least := "", max(2, length/3)+1
	for _, name := range known {
		d := levenshtein.ComputeDistance(word, name)
		// In a short word, two slips leave little of it, unless they are a swap of letters.
		if d < least && (2*d < length || d == 1 && length > 1 || sameLetters(word, name)) {
			best, least = name, d
		}
	}
	return best
}

func sameLetters(a, b string) bool {
	x, y := []rune(strings.ToLower(a)), []rune(strings.ToLower(b))
	slices.Sort(x)
	slices.Sort(y)
	return slices.Equal(x, y)
}

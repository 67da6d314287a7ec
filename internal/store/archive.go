// Package store keeps named arrays in .npz files, and writes every file atomically.
package store

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
)

// Archive is a set of named arrays: a model, a checkpoint or features. Putting an array does not copy it.
//
// Parameters have their formula names. Every other name holds a dot, which no formula name can.
type Archive struct {
	*contents
	prefix string
}

type contents struct {
	path   string // where it was read from, for errors
	names  []string
	arrays map[string]array
}

// array holds []float32, []float64, []int64, []uint8 or []string.
type array struct {
	shape  []int
	values any
}

// New returns an empty archive.
func New() *Archive {
	return &Archive{contents: &contents{path: "the archive", arrays: map[string]array{}}}
}

// Under returns a view of a in which every name has prefix and a dot before it.
func (a *Archive) Under(prefix string) *Archive {
	return &Archive{a.contents, a.prefix + prefix + "."}
}

// Path returns the file that a was read from.
func (a *Archive) Path() string { return a.path }

// Has reports whether a holds name.
func (a *Archive) Has(name string) bool {
	_, ok := a.arrays[a.prefix+name]
	return ok
}

// Names lists the arrays in the order they were put.
func (a *Archive) Names() []string {
	var names []string
	for _, name := range a.names {
		if rest, ok := strings.CutPrefix(name, a.prefix); ok {
			names = append(names, rest)
		}
	}
	return names
}

// Include adds every array of other, without copying it.
func (a *Archive) Include(other *Archive) {
	for _, name := range other.Names() {
		arr := other.arrays[other.prefix+name]
		a.put(name, arr.values, arr.shape...)
	}
}

// Snapshot gives a its own copy of every array of floats, and returns it. It takes the memory of an earlier snapshot,
// which may be nil, where that fits.
func (a *Archive) Snapshot(earlier *Archive) *Archive {
	for name, arr := range a.arrays {
		var spare any
		if earlier != nil {
			spare = earlier.arrays[name].values
		}
		switch values := arr.values.(type) {
		case []float32:
			arr.values = copyInto(spare, values)
		case []float64:
			arr.values = copyInto(spare, values)
		}
		a.arrays[name] = arr
	}
	return a
}

func copyInto[T dense.Float](spare any, values []T) []T {
	room, _ := spare.([]T)
	if cap(room) < len(values) {
		room = memory.Make[T](len(values))
	}
	return append(room[:0], values...)
}

func (a *Archive) put(name string, values any, shape ...int) {
	if !a.Has(name) {
		a.names = append(a.names, a.prefix+name)
	}
	a.arrays[a.prefix+name] = array{shape, values}
}

// Put stores a matrix in its own precision.
func (a *Archive) Put(name string, m *dense.Matrix) {
	if m = m.Held(); m.F32 != nil {
		a.put(name, m.F32, m.Rows, m.Cols)
		return
	}
	a.put(name, m.F64, m.Rows, m.Cols)
}

// PutFloats stores a vector.
func (a *Archive) PutFloats(name string, values []float64) { a.put(name, values, len(values)) }

// PutInts stores a vector of whole numbers.
func (a *Archive) PutInts(name string, values []int) {
	a.put(name, convert[int64](values), len(values))
}

// PutInt stores one whole number.
func (a *Archive) PutInt(name string, value int) { a.put(name, []int64{int64(value)}) }

// PutBytes stores opaque bytes.
func (a *Archive) PutBytes(name string, values []byte) { a.put(name, values, len(values)) }

// PutStrings stores a vector of text.
func (a *Archive) PutStrings(name string, values []string) { a.put(name, values, len(values)) }

// PutText stores one text.
func (a *Archive) PutText(name, text string) { a.put(name, []string{text}) }

// PutJSON stores a value as JSON text.
func (a *Archive) PutJSON(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("storing %s: %w", name, err)
	}
	a.PutText(name, string(text))
	return nil
}

// Matrix returns a numeric array as a matrix, sharing its memory if it holds floats. A vector is one row.
func (a *Archive) Matrix(name string) (*dense.Matrix, error) {
	arr, err := a.get(name)
	if err != nil {
		return nil, err
	}
	if len(arr.shape) > 2 {
		return nil, a.wrong(name, "a matrix")
	}
	shape := append([]int{1, 1}, arr.shape...)[len(arr.shape):]
	switch v := arr.values.(type) {
	case []float32:
		return dense.Of(shape[0], shape[1], v), nil
	case []float64:
		return dense.Of(shape[0], shape[1], v), nil
	case []int64:
		return dense.Of(shape[0], shape[1], convert[float64](v)), nil
	case []uint8:
		return dense.Of(shape[0], shape[1], convert[float64](v)), nil
	}
	return nil, a.wrong(name, "numbers")
}

// Fill overwrites dst with the named matrix, which must have dst's shape.
func (a *Archive) Fill(dst *dense.Matrix, name string) error {
	m, err := a.Matrix(name)
	if err != nil {
		return err
	}
	if m.Rows != dst.Rows || m.Cols != dst.Cols {
		return fault.Inputf("%s: %s%s is %d×%d, but this model needs %d×%d; use a file made for the same views and model.hidden",
			a.path, a.prefix, name, m.Rows, m.Cols, dst.Rows, dst.Cols)
	}
	dst.CopyFrom(m)
	return nil
}

// FillFinite is Fill for a parameter, which may not hold NaN or an infinity.
func (a *Archive) FillFinite(dst *dense.Matrix, name string) error {
	if err := a.Fill(dst, name); err != nil {
		return err
	}
	if size := dst.Largest(); math.IsNaN(size) || math.IsInf(size, 0) {
		return fault.Inputf("%s: %s holds %v, or a number too large for this precision; parameters must be finite", a.path, a.prefix+name, size)
	}
	return nil
}

// Floats returns the elements of a numeric array.
func (a *Archive) Floats(name string) ([]float64, error) {
	m, err := a.Matrix(name)
	if err != nil {
		return nil, err
	}
	return dense.Values[float64](m), nil
}

// Ints returns what PutInts stored.
func (a *Archive) Ints(name string) ([]int, error) {
	values, err := elements[int64](a, name, "whole numbers")
	return convert[int](values), err
}

// Int returns what PutInt stored.
func (a *Archive) Int(name string) (int, error) {
	value, err := single[int64](a, name, "one whole number")
	return int(value), err
}

// Bytes returns what PutBytes stored.
func (a *Archive) Bytes(name string) ([]byte, error) { return elements[byte](a, name, "bytes") }

// Strings returns what PutStrings stored.
func (a *Archive) Strings(name string) ([]string, error) { return elements[string](a, name, "text") }

// Text returns what PutText stored.
func (a *Archive) Text(name string) (string, error) { return single[string](a, name, "one text") }

// JSON decodes what PutJSON stored into value.
func (a *Archive) JSON(name string, value any) error {
	text, err := a.Text(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text), value); err != nil {
		return a.wrong(name, "the JSON expected ("+err.Error()+")")
	}
	return nil
}

func (a *Archive) get(name string) (array, error) {
	arr, ok := a.arrays[a.prefix+name]
	if !ok {
		return arr, fault.Inputf("%s has no array %q: it is damaged, or was not written for this model", a.path, a.prefix+name)
	}
	return arr, nil
}

func (a *Archive) wrong(name, want string) error {
	return fault.Inputf("%s: the array %q is not %s: the file is damaged, or was not written for this model", a.path, a.prefix+name, want)
}

func elements[T any](a *Archive, name, want string) ([]T, error) {
	arr, err := a.get(name)
	if err != nil {
		return nil, err
	}
	values, ok := arr.values.([]T)
	if !ok {
		return nil, a.wrong(name, want)
	}
	return slices.Clip(values), nil
}

func single[T any](a *Archive, name, want string) (value T, err error) {
	values, err := elements[T](a, name, want)
	if err != nil {
		return value, err
	}
	if len(values) != 1 {
		return value, a.wrong(name, want)
	}
	return values[0], nil
}

func convert[To, From int | int64 | uint8 | float64](values []From) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = To(v)
	}
	return out
}

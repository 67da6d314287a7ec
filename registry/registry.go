// Package registry names the parts that a config can choose: unit families, penalties, samplers, solvers.
//
// A part is a pointer to a struct. Its options are the fields that have an option tag, and its
// constructor sets their defaults:
//
//	type Huber struct {
//		Delta float64 `option:"delta" help:"where the square gives way to a line" above:"0"`
//	}
//
// The tags are:
//
//	option   the key, in lower case. After a comma: inline (an embedded struct's or Choice's keys stand
//	         beside the others), shorthand (a lone scalar sets this field), required, inference (of
//	         a kind of model: it changes only how a trained model is applied, so -set may change it in a saved one)
//	help     one line for listings, the reference and the schema
//	min max  inclusive bounds of a number, or of each number in a list
//	above    an exclusive lower bound; below, an exclusive upper one
//	choices  the strings allowed, separated by commas
//	for      if one struct is registered under several names, those that have this option
//	section  for a kind of model, where a config has the option; see models.Kind
//
// An option may be a bool, a number, a string, a time.Duration, a Choice, a struct of options, or a
// slice of or pointer to any of these. A nil pointer means "not given". A struct that is an element of
// a slice, or behind a pointer, gets its defaults from a method SetDefaults(), if it has one. A method
// Validate() error is called once a struct's options are set.
package registry

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/harmonium/harmonium/internal/catalog"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/options"
)

// ErrInput marks the errors that a caller can mend by changing an option, a formula or the data. errors.Is finds it in
// every such error of this module, and in no other. A part of your own should wrap it likewise: the command then exits
// with status 2, and shows the config's line.
var ErrInput = fault.ErrInput

// Validate holds a part that Go code has made to the rules that a config's would meet: the bounds and choices of its
// tags, through any structs, Choices and slices in it, and then the Validate methods. Empty text, a nil pointer and a
// zero that its own bounds refuse all mean "not given", and pass unless the option is required.
// The message begins with the option's key.
func Validate(part any) error { return fault.Keyed(options.Check(part)) }

// Table holds the parts of one kind. T is an interface, and has only one Table.
type Table[T any] struct {
	kind  string
	mu    sync.RWMutex
	parts map[string]part[T]
}

type part[T any] struct {
	summary string
	create  func() T
}

// Choice is a part that was picked by name, with its options set.
// In a config it is written as the name alone, or as a map of type and options.
type Choice[T any] struct {
	Name string
	Part T
}

// New returns the table of a kind of part, such as "penalty".
func New[T any](kind string) *Table[T] {
	t := &Table[T]{kind: kind, parts: map[string]part[T]{}}
	catalog.Add(catalog.Kind{
		Name:    kind,
		Choice:  reflect.TypeFor[Choice[T]](),
		Names:   t.Names,
		Summary: t.Summary,
		New:     func(name string) (any, error) { return t.New(name) },
	})
	return t
}

// Register adds a part. create returns a new value with its default options at each call.
// Register panics if the name is taken, since that is a slip in the program and not in its input.
func (t *Table[T]) Register(name, summary string, create func() T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, taken := t.parts[name]; taken {
		panic(fmt.Sprintf("registry: the %s %q is registered twice", t.kind, name))
	}
	t.parts[name] = part[T]{summary, create}
}

// Names returns the registered names in order.
func (t *Table[T]) Names() []string {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.Sorted(maps.Keys(t.parts))
}

// Summary returns the line that a part was registered with.
func (t *Table[T]) Summary(name string) string { return t.find(name).summary }

// New returns the named part with its default options.
func (t *Table[T]) New(name string) (T, error) {
	if p := t.find(name); p.create != nil {
		return p.create(), nil
	}
	var none T
	names := t.Names()
	if near := fault.Nearest(name, names); near != "" {
		return none, fault.Inputf("unknown %s %q; did you mean %q?", t.kind, name, near)
	}
	return none, fault.Inputf("unknown %s %q; choose one of %s", t.kind, name, strings.Join(names, ", "))
}

// Default returns the Choice of a part that the program itself registered, and panics on any other name.
func (t *Table[T]) Default(name string) Choice[T] {
	p, err := t.New(name)
	if err != nil {
		panic("registry: " + err.Error())
	}
	return Choice[T]{name, p}
}

func (t *Table[T]) find(name string) part[T] {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.parts[name]
}

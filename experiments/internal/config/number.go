package config

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/internal/options"
)

// Number describes an option that takes a number.
type Number struct {
	Value   float64 // 0 if it is not set
	Whole   bool
	Ignored bool // the kind of model does not use it
}

// Sketch returns as much of Vary's config as can be read, whatever is wrong with its values.
func (f *File) Sketch(sets ...string) *Config {
	root, c := f.tree.Clone(), defaults()
	_ = override(root, "", sets) // Vary reports both errors, in their place.
	_ = new(options.Decoder).Decode(root, c.root())
	return c
}

// NumberAt describes the option that a key reaches, as for -set. It reports false unless that takes a number.
func (c *Config) NumberAt(key string) (Number, bool) {
	f, words, ignored := c.root(), strings.Split(key, "."), false
	for {
		switch v := f.Value; {
		case v.Kind() == reflect.Pointer && v.IsNil():
			f = f.With(options.Fresh(v.Type().Elem()))
		case v.Kind() == reflect.Pointer:
			f = f.With(v.Elem())
		case v.Kind() == reflect.Slice:
			f, words = entryOf(f, words)
		case v.Kind() == reflect.Struct:
			word, found := f.Options().Shorthand(), false
			if len(words) > 0 {
				word, words = words[0], words[1:]
			}
			if f, found = f.Options().Find(word); !found {
				return Number{}, false
			}
			ignored = ignored || f.Ignored
		case len(words) > 0 || v.Type() == options.DurationType || !v.CanInt() && !v.CanUint() && !v.CanFloat():
			return Number{}, false
		default:
			return Number{v.Convert(reflect.TypeFor[float64]()).Float(), !v.CanFloat(), ignored}, true
		}
	}
}

// entryOf returns the entry of a list that the first word picks, and the words that are left. If it picks none, the
// list was written as a lone value, which is its first entry.
func entryOf(list options.Field, words []string) (options.Field, []string) {
	var entries []options.Field
	for i := range list.Value.Len() {
		entries = append(entries, list.With(list.Value.Index(i)))
	}
	if entries == nil {
		entries = append(entries, list.With(options.Fresh(list.Value.Type().Elem())))
	}
	if len(words) == 0 {
		return entries[0], nil
	}
	i, notIndex := strconv.Atoi(words[0])
	if notIndex != nil && words[0] != "*" {
		i = slices.IndexFunc(entries, func(entry options.Field) bool {
			name, ok := entry.Options().Find("name")
			return ok && name.Value.String() == words[0]
		})
	}
	if i < 0 || i >= len(entries) {
		return entries[0], words
	}
	return entries[i], words[1:]
}

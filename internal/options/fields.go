// Package options works on the structs whose tags package registry describes: it lists, validates and copies their
// options, and reads and writes them as YAML. Configs, stored models and Go callers all go through it.
package options

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/harmonium/harmonium/internal/catalog"
)

// Value is any YAML value, kept as text that an override would accept.
type Value string

// The types that are options though their kinds do not show it.
var (
	DurationType = reflect.TypeFor[time.Duration]()
	ValueType    = reflect.TypeFor[Value]()
)

// TypeKey names the part in a map that stands for a registry.Choice.
const TypeKey = "type"

// Field is one option of a struct, bound to its value.
type Field struct {
	Key   string
	Value reflect.Value
	Tag   reflect.StructTag

	// These are set for the options of a spread Choice; see spread.go.
	Users   []string // the names of the parts that have this option
	Ignored bool     // the chosen part is not among them, so Value is only a scratch copy

	owner   reflect.Value // the struct that has it
	flags   []string
	only    []string // the for tag: which of the parts that share a struct have this option; nil for all
	section []string // where a spread option has still to go
	guests  []Field  // the spread options that go in or under this field
}

// Root returns the Field of what a pointer points to.
func Root(pointer any, flags ...string) Field {
	return Field{Value: reflect.ValueOf(pointer).Elem(), flags: flags}
}

// Is reports whether the option tag has a flag, such as required.
func (f Field) Is(flag string) bool { return slices.Contains(f.flags, flag) }

// With returns the Field of a value that lies in f's list or behind its pointer.
func (f Field) With(inner reflect.Value) Field {
	f.Value = inner
	return f
}

// Set is what a map in a config may hold: the keys of a struct, and those of a part chosen by type.
type Set struct {
	Fields []Field
	Choice Choice          // not Valid if there is none
	owners []reflect.Value // the structs whose Validate methods apply, innermost first
}

// Options lists the options of a Field that holds a struct or a Choice. Those of the chosen part come first.
func (f Field) Options() Set {
	s := f.OwnOptions()
	if !f.Is(spreadFlag) {
		part := s.Choice.options()
		s.Fields, s.owners = append(part.Fields, s.Fields...), append(part.owners, s.owners...)
	}
	return s
}

// OwnOptions is Options without those of the chosen part.
func (f Field) OwnOptions() Set {
	var s Set
	s.add(f.Value, Field{})
	s.receive(slices.Concat(f.guests, s.spread()))
	return s
}

// add lists the options of v, which inherit the for and section tags of the field that inlines them.
func (s *Set) add(v reflect.Value, outer Field) {
	for v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if v.Kind() != reflect.Struct || !v.CanAddr() {
		return
	}
	if table, ok := catalog.Of(v.Type()); ok {
		s.Choice = Choice{table, v}
		return
	}
	for i := range v.NumField() {
		tag := v.Type().Field(i).Tag
		spec, ok := tag.Lookup("option")
		if !ok {
			continue
		}
		words := strings.Split(spec, ",")
		f := Field{Key: words[0], Value: v.Field(i), Tag: tag, flags: words[1:], only: outer.only, section: outer.section, owner: v}
		if list, ok := tag.Lookup("for"); ok {
			f.only = strings.Split(list, ",")
		}
		if section, ok := tag.Lookup("section"); ok {
			f.section = strings.FieldsFunc(section, func(r rune) bool { return r == '.' })
		}
		if f.Is("inline") {
			s.add(f.Value, f)
		} else {
			s.Fields = append(s.Fields, f)
		}
	}
	s.owners = append(s.owners, v)
}

// Find returns the option that has a key.
func (s Set) Find(key string) (Field, bool) {
	i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Key == key })
	if i < 0 {
		return Field{}, false
	}
	return s.Fields[i], true
}

// Shorthand returns the key that a lone value stands for, or "".
func (s Set) Shorthand() string {
	for _, f := range s.Fields {
		if f.Is("shorthand") {
			return f.Key
		}
	}
	if s.Choice.Valid() {
		return TypeKey
	}
	return ""
}

// Keys returns each key once.
func (s Set) Keys() []string {
	var keys []string
	if s.Choice.Valid() {
		keys = append(keys, TypeKey)
	}
	for _, f := range s.Fields {
		if !slices.Contains(keys, f.Key) {
			keys = append(keys, f.Key)
		}
	}
	return keys
}

// Choice is a registry.Choice of any type.
type Choice struct {
	Table catalog.Kind
	value reflect.Value
}

// Chosen returns the Field of a new Choice of a registered part, with its default options.
func Chosen(table catalog.Kind, name string) Field {
	c := Choice{table, reflect.New(table.Choice).Elem()}
	_ = c.Pick(name) // The name comes from the table.
	return Field{Value: c.value}
}

// Valid reports whether there is a Choice.
func (c Choice) Valid() bool { return c.value.IsValid() }

// Name returns the name of the chosen part, or "".
func (c Choice) Name() string { return c.value.FieldByName("Name").String() }

func (c Choice) part() reflect.Value { return c.value.FieldByName("Part") }

// Pick chooses the named part. If that is the one already chosen, it keeps the options that it has.
func (c Choice) Pick(name string) error {
	if name == c.Name() && !c.part().IsNil() {
		return nil
	}
	part, err := c.Table.New(name)
	if err != nil {
		return err
	}
	c.value.FieldByName("Name").SetString(name)
	c.part().Set(reflect.ValueOf(part))
	return nil
}

// options returns those of the chosen part, if there is one.
func (c Choice) options() (s Set) {
	if c.Valid() {
		s.add(c.part(), Field{})
		s.Fields = slices.DeleteFunc(s.Fields, func(f Field) bool { return f.only != nil && !slices.Contains(f.only, c.Name()) })
	}
	return s
}

// Fresh returns an addressable value of type t with its defaults.
func Fresh(t reflect.Type) reflect.Value {
	p := reflect.New(t)
	if d, ok := p.Interface().(interface{ SetDefaults() }); ok {
		d.SetDefaults()
	}
	return p.Elem()
}

// Join returns the dotted path of a key under path. Either may be empty.
func Join(path, key string) string {
	if path == "" || key == "" {
		return cmp.Or(path, key)
	}
	return path + "." + key
}

package config

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/harmonium/harmonium/internal/catalog"
)

// Kind is the registered parts of one kind.
type Kind struct {
	Name  string
	Parts []Part
}

// Part is one registered part.
type Part struct {
	Name, Summary string
	Options       []Option
}

// Option describes one key.
type Option struct {
	Key     string // dotted, with [] after a list
	Type    string
	Default string // as YAML; "required", or "" if there is none
	Help    string
	Models  []string // the model types that use it; nil for all
}

// Parts describes everything that is registered in this program.
func Parts() []Kind {
	var kinds []Kind
	for _, table := range catalog.All() {
		kind := Kind{Name: table.Name}
		for _, name := range table.Names() {
			kind.Parts = append(kind.Parts, Part{name, table.Summary(name), describe(partOptions(table, name).fields, "")})
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

// partOptions returns a registered part's options at their defaults.
func partOptions(kind catalog.Kind, name string) options {
	o := optionsOf(fresh(kind.Choice))
	_ = o.choice.pick(name) // The name comes from the table.
	return o.withPart()
}

// describe lists options and, below each, those of the structs that it holds.
func describe(fields []field, path string) []Option {
	var list []Option
	for _, f := range fields {
		key := join(path, f.key)
		inner, lists := element(f.value)
		option := Option{Key: key, Type: describeType(f), Help: f.tag.Get("help"), Models: f.types}
		var below []Option
		if inner.Kind() == reflect.Struct {
			below = describe(optionsOf(inner).fields, key+strings.Repeat("[]", lists))
		}
		switch {
		case f.is("required"):
			option.Default = "required"
		case len(below) == 0 || lists > 0 || optionsOf(inner).choice.valid():
			option.Default = defaultText(f)
		}
		list = append(append(list, option), below...)
	}
	return list
}

// element returns what lies inside v's pointers and lists, at its defaults, and how many lists it is in.
func element(v reflect.Value) (inner reflect.Value, lists int) {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice {
		if v.Kind() == reflect.Slice {
			lists++
		}
		v = fresh(v.Type().Elem())
	}
	return v, lists
}

func describeType(f field) string {
	inner, lists := element(f.value)
	name := strings.TrimPrefix(typeName(inner.Type()), "a ")
	if choices := choicesOf(f.tag); len(choices) > 0 {
		name = strings.Join(choices, ", ")
	}
	if inner.Kind() == reflect.Struct {
		if c := optionsOf(inner).choice; c.valid() {
			name = c.kind.Name
		}
	}
	for _, b := range bounds {
		if bound := f.tag.Get(b.tag); bound != "" {
			name += " " + b.sign + " " + bound
		}
	}
	return strings.Repeat("list of ", lists) + name
}

func defaultText(f field) string {
	if isUnset(f) {
		return ""
	}
	n := encode(f.value, defaultModel)
	if n == nil {
		return ""
	}
	n.Style |= yaml.FlowStyle
	text, _ := yaml.Marshal(n) // The node is our own.
	return strings.Join(strings.Fields(string(text)), " ")
}

// sectionFields returns the keys of a section, each at the default of the first model type that uses it.
func sectionFields(section string) []field {
	fields := sectionOf(Defaults(defaultModel), section).fields
	for i, f := range fields {
		if f.types != nil && !slices.Contains(f.types, defaultModel) {
			fields[i], _ = sectionOf(Defaults(f.types[0]), section).find(f.key)
		}
	}
	return fields
}

package config

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/harmonium/harmonium/internal/catalog"
)

// Value is any YAML value, kept as text that -set would accept.
type Value string

var (
	durationType = reflect.TypeFor[time.Duration]()
	valueType    = reflect.TypeFor[Value]()
)

// typeKey names the part in a map that stands for a registry.Choice.
const typeKey = "type"

// field is one option of a struct, bound to its value.
type field struct {
	key   string
	value reflect.Value
	tag   reflect.StructTag
	flags []string
	types []string // the model types that use it; nil for all
}

func (f field) is(flag string) bool { return slices.Contains(f.flags, flag) }

func (f field) appliesTo(modelType string) bool {
	return f.types == nil || slices.Contains(f.types, modelType)
}

// options is what a map in a config may hold: the keys of a struct, and those of a part chosen by type.
type options struct {
	fields []field
	choice choice  // invalid if there is none
	owners []field // the struct and those inlined in it, innermost first
}

// optionsOf lists the options of an addressable struct or Choice, without those of the chosen part.
func optionsOf(v reflect.Value) options {
	var o options
	o.add(v, nil)
	return o
}

func (o *options) add(v reflect.Value, types []string) {
	if kind, ok := catalog.Of(v.Type()); ok {
		o.choice = choice{kind, v}
		return
	}
	for i := range v.NumField() {
		tag := v.Type().Field(i).Tag
		spec, ok := tag.Lookup("option")
		if !ok {
			continue
		}
		words := strings.Split(spec, ",")
		f := field{key: words[0], value: v.Field(i), tag: tag, flags: words[1:], types: types}
		if list := tag.Get("for"); list != "" {
			f.types = strings.Split(list, ",")
		}
		if f.is("inline") {
			o.add(f.value, f.types)
		} else {
			o.fields = append(o.fields, f)
		}
	}
	o.owners = append(o.owners, field{value: v, types: types})
}

// withPart returns o with the options of its chosen part before its own.
func (o options) withPart() options {
	if !o.choice.valid() || o.choice.name() == "" {
		return o
	}
	part := o.choice.value.FieldByName("Part").Elem()
	if part.Kind() != reflect.Pointer || part.Elem().Kind() != reflect.Struct {
		return o
	}
	inner := optionsOf(part.Elem())
	return options{append(inner.fields, o.fields...), o.choice, append(inner.owners, o.owners...)}
}

func (o options) find(key string) (field, bool) {
	i := slices.IndexFunc(o.fields, func(f field) bool { return f.key == key })
	if i < 0 {
		return field{}, false
	}
	return o.fields[i], true
}

// shorthand returns the key that a lone value stands for, or "".
func (o options) shorthand() string {
	for _, f := range o.fields {
		if f.is("shorthand") {
			return f.key
		}
	}
	if o.choice.valid() {
		return typeKey
	}
	return ""
}

func (o options) keys() []string {
	var keys []string
	if o.choice.valid() {
		keys = append(keys, typeKey)
	}
	for _, f := range o.fields {
		keys = append(keys, f.key)
	}
	return keys
}

// choice is a registry.Choice of any type.
type choice struct {
	kind  catalog.Kind
	value reflect.Value
}

func (c choice) valid() bool  { return c.value.IsValid() }
func (c choice) name() string { return c.value.FieldByName("Name").String() }

// pick chooses the named part. If that is the one already chosen, it keeps the options that it was given as defaults.
func (c choice) pick(name string) error {
	if name == c.name() && !c.value.FieldByName("Part").IsNil() {
		return nil
	}
	part, err := c.kind.New(name)
	if err != nil {
		return err
	}
	c.value.FieldByName("Name").SetString(name)
	c.value.FieldByName("Part").Set(reflect.ValueOf(part))
	return nil
}

// fresh returns an addressable value of type t with its defaults.
func fresh(t reflect.Type) reflect.Value {
	p := reflect.New(t)
	if d, ok := p.Interface().(interface{ SetDefaults() }); ok {
		d.SetDefaults()
	}
	return p.Elem()
}

func join(path, key string) string {
	if path == "" || key == "" {
		return path + key
	}
	return path + "." + key
}

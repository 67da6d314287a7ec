package config

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/harmonium/harmonium/internal/fault"
)

// decoder checks a tree against the option structs and types its values, gathering every error.
type decoder struct {
	root      *node
	modelType string
	errs      []error
	warnings  []string
}

func (d *decoder) fail(n *node, path string, err error) {
	d.errs = append(d.errs, placed(n, path, err))
}

func placed(n *node, path string, err error) error {
	if path == "" {
		return fault.Inputf("%s: %s", n.place, err.Error())
	}
	return fault.Inputf("%s: %s: %s", n.place, path, err.Error())
}

// decode sets v, which holds its default, from n.
func (d *decoder) decode(n *node, v reflect.Value, tag reflect.StructTag, path string) {
	switch {
	case v.Type() == valueType:
		v.SetString(n.flow())
	case n.null && v.Kind() == reflect.Slice:
		d.fail(n, path, errors.New("it has no value; write [] for none, or remove the key"))
	case n.null:
		d.fail(n, path, errors.New("it has no value; give one, or remove the key"))
	case v.Kind() == reflect.Pointer:
		if v.IsNil() {
			v.Set(fresh(v.Type().Elem()).Addr())
		}
		d.decode(n, v.Elem(), tag, path)
	case v.Kind() == reflect.Slice:
		d.decodeList(n, v, tag, path)
	case v.Kind() == reflect.Struct:
		d.decodeMap(n, v, path)
	case n.kind != yaml.ScalarNode:
		d.fail(n, path, fmt.Errorf("expected %s, and found %s", typeName(v.Type()), n.describe()))
	default:
		if err := setScalar(v, n.text, tag); err != nil {
			d.fail(n, path, err)
		}
	}
}

// decodeList takes a lone value as a list of one.
func (d *decoder) decodeList(n *node, v reflect.Value, tag reflect.StructTag, path string) {
	items := n.children
	if n.kind != yaml.SequenceNode {
		items = []*node{n}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		v.Index(i).Set(fresh(v.Type().Elem()))
		d.decode(item, v.Index(i), tag, join(path, strconv.Itoa(i)))
	}
}

func (d *decoder) decodeMap(n *node, v reflect.Value, path string) {
	before := len(d.errs)
	o := optionsOf(v)
	if n = d.longForm(n, o, path); n == nil || o.choice.valid() && !d.choose(n, o, path) {
		return
	}
	o = o.withPart()
	for _, entry := range n.children {
		if entry.key == typeKey && o.choice.valid() {
			continue
		}
		if f, ok := d.lookUp(entry, o, path); ok {
			d.decode(entry, f.value, f.tag, join(path, f.key))
		}
	}
	for _, f := range o.fields {
		if f.is("required") && n.child(f.key) == nil && len(d.errs) == before {
			d.fail(n, path, fmt.Errorf("it lacks %s (%s)", f.key, f.tag.Get("help")))
		}
	}
	if len(d.errs) == before {
		d.validate(o.owners, path)
	}
}

// longForm returns n as a map, with a lone value under the key that it stands for.
func (d *decoder) longForm(n *node, o options, path string) *node {
	n = n.clone()
	if n.kind != yaml.MappingNode {
		wrap(n, yaml.MappingNode)
	}
	lone := n.child("")
	switch {
	case lone == nil:
	case o.shorthand() == "":
		d.fail(n, path, fmt.Errorf("expected a map with keys such as %s, and found %s; put a space after each colon",
			strings.Join(o.keys(), ", "), lone.describe()))
		return nil
	case n.child(o.shorthand()) != nil: // -set has replaced it
		n.remove(lone)
	default:
		lone.key, *lone.meant = o.shorthand(), o.shorthand()
	}
	return n
}

func (d *decoder) choose(n *node, o options, path string) bool {
	name, at := o.choice.name(), n
	if given := n.child(typeKey); given != nil {
		name, at = given.text, given
	}
	if name == "" {
		d.fail(at, path, fmt.Errorf("it needs a type: one of %s", strings.Join(o.choice.kind.Names(), ", ")))
		return false
	}
	err := o.choice.pick(name)
	if err != nil {
		d.fail(at, path, err)
	}
	return err == nil
}

// lookUp finds the option that an entry of a map sets.
func (d *decoder) lookUp(entry *node, o options, path string) (field, bool) {
	f, ok := o.find(entry.key)
	switch {
	case !ok:
		d.fail(entry, join(path, entry.key), errors.New(unknownKey(entry.key, o)))
	case !f.appliesTo(d.modelType):
		d.warnings = append(d.warnings, fmt.Sprintf("%s: %s is ignored: model.type %s does not use it", entry.place, join(path, f.key), d.modelType))
	}
	return f, ok
}

func unknownKey(key string, o options) string {
	what := "unknown key"
	if o.choice.valid() {
		what += fmt.Sprintf(" for the %s %s", o.choice.kind.Name, o.choice.name())
	}
	if strings.ContainsAny(key, ":=") {
		return what + "; write key: value, with a space after the colon"
	}
	if strings.Contains(key, ".") {
		return what + "; dots reach into sections only in -set, so nest the keys here"
	}
	if fault.Nearest(key, o.keys()) == "" {
		for _, s := range optionsOf(fresh(configType)).fields {
			if !isSection(s) {
				continue
			}
			if _, ok := optionsOf(s.value).find(key); ok {
				return fmt.Sprintf("%s; did you mean %s.%s? Check the indentation", what, s.key, key)
			}
		}
	}
	return what + "; " + suggest(key, o.keys(), "the keys here are")
}

// validate calls the Validate method of each struct that has one, up to the first error.
func (d *decoder) validate(owners []field, path string) {
	for _, owner := range owners {
		if !owner.appliesTo(d.modelType) || !owner.value.CanInterface() {
			continue
		}
		if v, ok := owner.value.Addr().Interface().(interface{ Validate() error }); ok {
			if err := v.Validate(); err != nil {
				d.errs = append(d.errs, locate(d.root, fault.At(path, err)))
				return
			}
		}
	}
}

// locate puts the file, line and key before an error that is blamed on a key.
func locate(root *node, err error) error {
	key := strings.Trim(fault.Key(err), ".")
	if key == "" {
		return err
	}
	n, _ := root.nearest(key)
	return placed(n, key, err)
}

// typeName describes an option's type to a user.
func typeName(t reflect.Type) string {
	switch t {
	case durationType:
		return "a length of time"
	case valueType:
		return "any value"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return typeName(t.Elem())
	case reflect.Slice:
		return "a list"
	case reflect.Struct:
		return "a map"
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "text"
	case reflect.Float32, reflect.Float64:
		return "a number"
	}
	return "a whole number"
}

package options

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/harmonium/harmonium/internal/fault"
)

// Decoder checks a tree against the option structs and types its values, gathering every error.
type Decoder struct {
	// Stored is for a tree that Encode wrote, perhaps in an earlier release. No default is consulted: a key that the
	// tree lacks is left at zero. So a new option must mean, at zero, what the releases before it did.
	Stored bool
	// Warnings tells of keys that the chosen part ignores.
	Warnings []string

	root   *Node
	top    Field
	spread Choice // the nearest one
	errs   []error
}

// Decode sets the options of f, which hold their defaults, from a tree. Under a field with the flag open, keys
// that nothing has are passed over.
func (d *Decoder) Decode(root *Node, f Field) error {
	d.root, d.top, d.errs = root, f, nil
	d.decode(root, f, "")
	return errors.Join(d.errs...)
}

func (d *Decoder) fail(n *Node, path string, err error) {
	d.errs = append(d.errs, placed(n, path, err))
}

func placed(n *Node, path string, err error) error {
	if path == "" {
		return fault.Inputf("%s: %s", n.Place, err.Error())
	}
	return fault.Inputf("%s: %s: %s", n.Place, path, err.Error())
}

// Locate puts the file, line and key before an error that is blamed on a key under n.
func (n *Node) Locate(err error) error {
	key := fault.Key(err)
	if key == "" {
		return err
	}
	at, _ := n.Nearest(key)
	return placed(at, key, err)
}

func (d *Decoder) decode(n *Node, f Field, path string) {
	switch v := f.Value; {
	case v.Type() == ValueType:
		v.SetString(n.Flow())
	case n.Null && v.Kind() == reflect.Slice:
		d.fail(n, path, errors.New("it has no value; write [] for none, or remove the key"))
	case n.Null && !f.Is("section"):
		d.fail(n, path, errors.New("it has no value; give one, or remove the key"))
	case v.Kind() == reflect.Pointer:
		if v.IsNil() {
			v.Set(d.fresh(v.Type().Elem()).Addr())
		}
		d.decode(n, f.With(v.Elem()), path)
	case v.Kind() == reflect.Slice:
		d.decodeList(n, f, path)
	case v.Kind() == reflect.Struct:
		d.decodeMap(n, f, path)
	case n.Kind != yaml.ScalarNode:
		d.fail(n, path, fmt.Errorf("expected %s, and found %s", TypeName(v.Type()), n.describe()))
	default:
		if err := f.setScalar(n.textFor(f)); err != nil {
			d.fail(n, path, err)
		}
	}
}

// IsPath reports whether f names files.
func (f Field) IsPath() bool { return f.Is("path") || f.Key == "path" }

// textFor returns n's text. A relative path in a file that is extended means what lies beside that file, if anything does.
func (n *Node) textFor(f Field) string {
	if n.folder == "" || !f.IsPath() || filepath.IsAbs(n.Text) {
		return n.Text
	}
	path := filepath.Join(n.folder, n.Text)
	for _, spelling := range []string{path, path + ".gz"} {
		matches, _ := filepath.Glob(spelling) // A malformed pattern may still be a file's name.
		if _, err := os.Stat(spelling); err == nil || matches != nil {
			n.decoded.path = path
			return path
		}
	}
	return n.Text
}

// fresh is Fresh. In a stored tree no option keeps its default, but a struct keeps what SetDefaults noted in private:
// by that, a penalty tells a weight of 0 from a forgotten one.
func (d *Decoder) fresh(t reflect.Type) reflect.Value {
	v := Fresh(t)
	if d.Stored && t.Kind() == reflect.Struct {
		for _, field := range v.Fields() {
			if field.CanSet() {
				field.SetZero()
			}
		}
	}
	return v
}

// decodeList takes a lone value as a list of one.
func (d *Decoder) decodeList(n *Node, f Field, path string) {
	items := n.Children
	if n.Kind != yaml.SequenceNode {
		items = []*Node{n}
	}
	v := f.Value
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		v.Index(i).Set(d.fresh(v.Type().Elem()))
		d.decode(item, f.With(v.Index(i)), Join(path, strconv.Itoa(i)))
	}
}

// keyNoter is a struct of options that needs to tell a default from the same value given. An option that it says is still open
// is not encoded, so that it stays so.
type keyNoter interface {
	Given(key string)
	IsOpen(key string) bool
}

func (d *Decoder) decodeMap(n *Node, f Field, path string) {
	before := len(d.errs)
	defer func(outer Choice) { d.spread = outer }(d.spread)
	if n = d.longForm(n, f.OwnOptions(), path); n == nil || !d.settleKeys(n, f, path) {
		return
	}
	s := f.Options()
	for _, entry := range n.Children {
		if entry.Key == TypeKey && s.Choice.Valid() {
			continue
		}
		option, ok := s.Find(entry.Key)
		at := Join(path, entry.Key)
		switch {
		case !ok && f.Is("open"):
		case !ok:
			d.fail(entry, at, errors.New(d.unknownKey(entry.Key, s)))
		default:
			if option.Ignored { // Its value is checked all the same.
				d.Warnings = append(d.Warnings, fmt.Sprintf("%s: %s is ignored: %s.type %s does not use it", entry.Place, at, d.spread.Table.Name, d.spread.Name()))
			}
			if owner, ok := option.owner.Addr().Interface().(keyNoter); ok {
				owner.Given(option.Key)
			}
			d.decode(entry, option, at)
		}
	}
	for _, option := range s.Fields {
		if option.Is("required") && !option.Ignored && n.Child(option.Key) == nil && len(d.errs) == before {
			d.fail(n, path, fmt.Errorf("it lacks %s (%s)", option.Key, option.Tag.Get("help")))
		}
	}
	if len(d.errs) > before {
		return
	}
	if err := s.validateOwners(); err != nil {
		d.errs = append(d.errs, d.root.Locate(fault.At(path, err)))
	}
}

// settleKeys reads the entries on which the other keys of a map depend: its type, the type of a part that is spread over
// it, and its name. It reports whether the map can be decoded.
func (d *Decoder) settleKeys(n *Node, f Field, path string) bool {
	s := f.OwnOptions()
	if name, ok := s.Find(nameKey); ok && n.Child(nameKey) != nil && name.Value.Kind() == reflect.String {
		name.Value.SetString(n.Child(nameKey).Text)
	}
	if host, ok := s.spreading(); ok {
		entry, at := n.Child(host.Key), Join(path, host.Key)
		if entry == nil {
			entry = &Node{Kind: yaml.MappingNode, Place: n.Place}
		}
		inner := host.OwnOptions()
		if entry = d.longForm(entry, inner, at); entry == nil || !d.choose(entry, inner.Choice, at) {
			return false
		}
		d.spread = inner.Choice
	}
	return !s.Choice.Valid() || d.choose(n, s.Choice, path)
}

// longForm returns n as a map, with a lone value under the key that it stands for.
func (d *Decoder) longForm(n *Node, s Set, path string) *Node {
	n = n.Clone()
	if n.Kind != yaml.MappingNode {
		n.Wrap(yaml.MappingNode)
	}
	lone := n.Child("")
	switch {
	case lone == nil:
	case s.Shorthand() == "" || strings.ContainsAny(lone.Text, ":") && s.Shorthand() == TypeKey:
		d.fail(n, path, fmt.Errorf("expected a map with keys such as %s, and found %s; put a space after each colon",
			strings.Join(s.Keys(), ", "), lone.describe()))
		return nil
	case n.Child(s.Shorthand()) != nil: // An override has replaced it.
		n.Remove(lone)
	default:
		lone.Key, lone.decoded.key = s.Shorthand(), s.Shorthand()
	}
	return n
}

func (d *Decoder) choose(n *Node, c Choice, path string) bool {
	name, at := c.Name(), n
	if given := n.Child(TypeKey); given != nil {
		name, at = given.Text, given
	}
	if name == "" {
		d.fail(at, path, fmt.Errorf("it needs a type: one of %s", strings.Join(c.Table.Names(), ", ")))
		return false
	}
	isNew := name != c.Name()
	if err := c.Pick(name); err != nil {
		d.fail(at, path, err)
		return false
	}
	if d.Stored && isNew {
		for _, option := range c.options().Fields {
			option.Value.SetZero()
		}
	}
	return true
}

func (d *Decoder) unknownKey(key string, s Set) string {
	what := "unknown key"
	if s.Choice.Valid() {
		what += fmt.Sprintf(" for the %s %s", s.Choice.Table.Name, s.Choice.Name())
	}
	if strings.ContainsAny(key, ":=") {
		return what + "; write key: value, with a space after the colon"
	}
	if strings.Contains(key, ".") {
		return what + "; dots reach into sections only in -set, so nest the keys here"
	}
	if fault.Nearest(key, s.Keys()) == "" {
		for _, section := range d.top.Options().Fields {
			if _, ok := section.Options().Find(key); ok && section.Is("section") {
				return fmt.Sprintf("%s; did you mean %s.%s? Check the indentation", what, section.Key, key)
			}
		}
	}
	return what + "; " + Suggest(key, s.Keys(), "the keys here are")
}

// TypeName describes an option's type to a user.
func TypeName(t reflect.Type) string {
	switch t {
	case DurationType:
		return "a length of time"
	case ValueType:
		return "any value"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return TypeName(t.Elem())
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

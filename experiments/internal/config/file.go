package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/harmonium/harmonium/internal/fault"
)

const (
	maxFileBytes = 4 << 20
	defaultModel = "sa-mvh"
)

// File is a config that has been read and checked.
type File struct {
	*Config
	Path      string
	Warnings  []string // about keys that the model ignores
	Overrides []string // the key=value pairs that were applied to it
	root      *node
}

// Read reads the config at path, and applies each key=value of sets.
func Read(path string, sets ...string) (*File, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Inputf("%s: there is no such config; check the path, or write a starter with: harmonium init digits", path)
	} else if err != nil {
		return nil, fault.Inputf("cannot read the config: %w", err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return nil, fault.Inputf("cannot read the config: %w; -config takes a YAML file", err)
	}
	if len(text) > maxFileBytes {
		return nil, fault.Inputf("%s: a config is at most %d MiB; is this a data file?", path, maxFileBytes>>20)
	}
	return Parse(path, text, sets...)
}

// Parse is Read for text that is at hand; path is used in messages and to find relative paths.
func Parse(path string, text []byte, sets ...string) (*File, error) {
	root, err := parseTree(text, lineOf(path))
	if err != nil {
		return nil, err
	}
	if root.kind != yaml.MappingNode {
		return nil, fault.Inputf("%s: a config is a map with keys such as data, model and train; is this the right file?", root.place)
	}
	return build(path, root, "-set ", sets)
}

// ParseModel is Parse for the config inside a saved model. It drops the evaluators, which using the model does not need.
func ParseModel(path string, text []byte) (*File, error) {
	return Parse(path, text, "evaluate=null")
}

// Vary returns one run of a study: the config without the keys of Study, and with each key=value of sets
// applied. A message about one of those begins with origin.
func (f *File) Vary(origin string, sets ...string) (*File, error) {
	root := f.root.clone()
	for _, key := range optionsOf(reflect.ValueOf(&Study{}).Elem()).keys() {
		root.remove(root.child(key))
	}
	return build(f.Path, root, origin, sets)
}

// IsStudy reports whether the config stands for many runs.
func (f *File) IsStudy() bool {
	return slices.ContainsFunc([]string{"variants", "sweep", "tune", "choose", "summary", "launcher"}, f.Gives)
}

// Dir returns the folder that relative paths are first looked up in.
func (f *File) Dir() string {
	if filepath.IsAbs(f.PathsFrom) {
		return f.PathsFrom
	}
	return filepath.Join(filepath.Dir(f.Path), f.PathsFrom)
}

// Locate puts the file, line and key before an error made by fault.At, and returns any other as it is.
func (f *File) Locate(err error) error { return locate(f.root, err) }

// Gives reports whether the file or an override sets a dotted key.
func (f *File) Gives(key string) bool {
	_, exact := f.root.nearest(key)
	return exact
}

func build(path string, root *node, origin string, sets []string) (*File, error) {
	for _, text := range sets {
		o, err := parseOverride(text, origin+text)
		if err != nil {
			return nil, err
		}
		defaults, err := parseTree(Marshal(Defaults(modelTypeOf(root))), func(int) string { return origin + text })
		if err != nil {
			return nil, err
		}
		if err := o.apply(root, defaults, 0); err != nil {
			return nil, err
		}
	}
	d := &decoder{root: root, modelType: modelTypeOf(root)}
	c, err := d.layer()
	if err != nil {
		return nil, err
	}
	return &File{Config: c, Path: path, Overrides: sets, Warnings: slices.Compact(d.warnings), root: root}, nil
}

// modelTypeOf looks ahead, since the defaults depend on the type. An unknown one is reported later, in its place.
func modelTypeOf(root *node) string {
	if n, exact := root.nearest("model.type"); exact && n.kind == yaml.ScalarNode {
		return n.text
	}
	return defaultModel
}

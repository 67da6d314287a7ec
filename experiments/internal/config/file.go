package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/registry"
)

const maxFileBytes = 4 << 20

// File is a config that has been read and checked.
type File struct {
	*Config
	Path      string
	Warnings  []string // about keys that the model ignores
	Overrides []string // the key=value pairs that were applied to it
	tree      *options.Node
}

// Read reads the config at path, and applies each key=value of sets.
func Read(path string, sets ...string) (*File, error) {
	text, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Inputf("%s: there is no such config; check the path, or write a starter with: harmonium init digits", path)
	} else if err != nil {
		return nil, fault.Inputf("cannot read the config: %w; -config takes a YAML file", err)
	}
	return Parse(path, text, sets...)
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is over %d MiB, which is the most for a config, so it may be a data file", path, maxFileBytes>>20)
	}
	return text, err
}

// Parse is Read for text that is at hand; path is used in messages and to find relative paths.
func Parse(path string, text []byte, sets ...string) (*File, error) {
	root, err := parseFile(path, text, readFile)
	if err != nil {
		return nil, err
	}
	return build(path, root, "-set ", sets)
}

// ParseView reads the argument of -view: NAME=FILE or NAME={path: FILE, options...}.
func ParseView(spec string) (name string, source *data.Source, err error) {
	name, value, ok := strings.Cut(spec, "=")
	if !ok || name == "" || value == "" {
		return "", nil, fault.Inputf("-view %s: expected NAME=FILE, such as -view pix=new.csv", spec)
	}
	source, err = ParseSource("-view "+name, value)
	return name, source, err
}

// ParseSource reads what a flag gives for a source: FILE, or {path: FILE, options...}.
func ParseSource(flag, value string) (*data.Source, error) {
	if !strings.HasPrefix(value, "{") {
		return data.File(value), nil
	}
	root, err := options.Parse([]byte(value), func(int) string { return flag })
	if err != nil {
		return nil, err
	}
	source := new(data.Source)
	return source, new(options.Decoder).Decode(root, options.Root(source))
}

// Vary returns one run of a study: the config without the keys of Study, and with each key=value of sets
// applied. A message about one of those begins with origin.
func (f *File) Vary(origin string, sets ...string) (*File, error) {
	root := f.tree.Clone()
	for _, key := range options.Root(&Study{}).Options().Keys() {
		root.Remove(root.Child(key))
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
func (f *File) Locate(err error) error { return f.tree.Locate(err) }

// Gives reports whether the file or an override sets a dotted key.
func (f *File) Gives(key string) bool {
	_, exact := f.tree.Nearest(key)
	return exact
}

func override(tree *options.Node, origin string, sets []string) error {
	for _, text := range sets {
		place := origin + text
		under, err := options.Parse(Marshal(defaultsFor(tree)), func(int) string { return place })
		if err = cmp.Or(err, tree.Override(text, place, under)); err != nil {
			return err
		}
	}
	return nil
}

func build(path string, tree *options.Node, origin string, sets []string) (*File, error) {
	if err := override(tree, origin, sets); err != nil {
		return nil, err
	}
	if extends := tree.Child(extendsKey); extends != nil {
		return nil, fault.Inputf("%s: extends can only be written in a config's file", extends.Place)
	}
	c, d := defaults(), new(options.Decoder)
	if err := d.Decode(tree, c.root()); err != nil {
		return nil, err
	}
	if err := c.validate(); err != nil {
		return nil, tree.Locate(err)
	}
	return &File{Config: c, Path: path, Overrides: sets, Warnings: slices.Compact(d.Warnings), tree: tree}, nil
}

// defaultsFor returns the defaults under the type of model that a tree names. An unknown one is reported later, in its place.
func defaultsFor(tree *options.Node) *Config {
	c := defaults()
	name, _ := tree.Nearest("model.type")
	if kind, err := models.Kinds.New(name.Text); err == nil {
		c.Model = registry.Choice[models.Kind]{Name: name.Text, Part: kind}
	}
	return c
}

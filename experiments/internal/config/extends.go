package config

import (
	"encoding/hex"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/options"
)

const extendsKey = "extends"

// reader returns the contents of a config file.
type reader func(path string) ([]byte, error)

// parseFile returns the tree of a config, laid over those that it extends. through lists the files that led to it.
func parseFile(path string, text []byte, read reader, through ...string) (*options.Node, error) {
	root, err := options.Parse(text, options.LineOf(path))
	if err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode {
		return nil, fault.Inputf("%s: a config is a map with keys such as data, model and train; is this the right file?", root.Place)
	}
	extends := root.Child(extendsKey)
	if extends == nil {
		return root, nil
	}
	root.Remove(extends)
	names := extends.Children
	if extends.Kind != yaml.SequenceNode {
		names = []*options.Node{extends}
	}
	var trees []*options.Node
	for _, name := range names {
		base, err := parseBase(path, name, read, append(through, filepath.Clean(path)))
		if err != nil {
			return nil, err
		}
		trees = append(trees, base)
	}
	return layer(append(trees, root)), nil
}

// parseBase reads one of the files that the config at path extends.
func parseBase(path string, name *options.Node, read reader, through []string) (*options.Node, error) {
	if name.Kind != yaml.ScalarNode || name.Null || name.Text == "" {
		return nil, fault.Inputf("%s: extends takes the name of a config file, or a list of them", name.Place)
	}
	base := filepath.FromSlash(name.Text)
	if !filepath.IsAbs(base) {
		base = filepath.Join(filepath.Dir(path), base)
	}
	if slices.Contains(through, base) {
		return nil, fault.Inputf("%s: extends: %s comes to extend itself, by way of %s; remove one of those steps", name.Place, base, strings.Join(through, ", "))
	}
	text, err := read(base)
	if err != nil {
		return nil, fault.Inputf("%s: extends: %w; a relative path starts from the folder of the file that names it", name.Place, err)
	}
	tree, err := parseFile(base, text, read, through...)
	if err != nil {
		return nil, err
	}
	if len(tree.Children) > 0 {
		tree.Children[0].Comment = "" // A file's opening comment is about that file alone.
	}
	if folder, err := filepath.Abs(filepath.Dir(base)); err == nil {
		tree.SetFolder(folder)
	}
	return tree, nil
}

// setting is one value of a config, with the maps on the way to it.
type setting struct {
	way   []*options.Node
	order int // in which the files give it
}

// layer has viper lay each tree over the ones before it. Maps are merged key by key, any other value replaces what lies
// under it, and null removes it. viper gets each such value whole and unread, since it would change the case of the
// names inside it, and lose its place in the file.
func layer(trees []*options.Node) *options.Node {
	merged := trees[0]
	for _, over := range trees[1:] {
		lengthenShortForms(merged, over)
		v, count := viper.New(), 0
		for key, value := range settingsOf(merged, nil, &count) {
			v.SetDefault(key, value)
		}
		_ = v.MergeConfigMap(settingsOf(over, nil, &count)) // It has no way to fail.
		var settings []setting
		for _, key := range v.AllKeys() {
			if s, ok := v.Get(key).(setting); ok {
				settings = append(settings, s)
			}
		}
		slices.SortFunc(settings, func(a, b setting) int { return a.order - b.order })
		under := merged
		merged = &options.Node{Kind: yaml.MappingNode, Place: over.Place}
		for _, s := range settings {
			insert(merged, under, s.way)
		}
	}
	return merged
}

// lengthenShortForms keeps a short form in under, such as a lone type, where over adds options to it.
func lengthenShortForms(under, over *options.Node) {
	for _, entry := range slices.Clone(over.Children) {
		below := under.Child(entry.Key)
		if entry.Kind != yaml.MappingNode || below == nil {
			continue
		}
		if len(entry.Children) == 0 { // It adds nothing, and must not be taken for a value.
			over.Remove(entry)
			continue
		}
		if below.Kind == yaml.ScalarNode {
			below.Wrap(yaml.MappingNode)
		}
		if below.Kind == yaml.MappingNode {
			lengthenShortForms(below, entry)
		}
	}
}

func settingsOf(n *options.Node, way []*options.Node, count *int) map[string]any {
	settings := map[string]any{}
	for _, entry := range n.Children {
		way := append(slices.Clip(way), entry)
		key := hex.EncodeToString([]byte(entry.Key)) + "_" // viper would ignore its case, and split it at dots.
		if entry.Kind == yaml.MappingNode && len(entry.Children) > 0 {
			settings[key] = settingsOf(entry, way, count)
		} else {
			*count++
			settings[key] = setting{way, *count}
		}
	}
	return settings
}

// insert adds a value to a tree, with the maps on its way. A null that stands over a value of under only removes that.
func insert(tree, under *options.Node, way []*options.Node) {
	entry := way[0]
	if under != nil {
		under = under.Child(entry.Key)
	}
	if len(way) == 1 {
		if !entry.Null || under == nil || under == entry {
			tree.Children = append(tree.Children, entry)
		}
		return
	}
	section := tree.Child(entry.Key)
	if section == nil {
		section = entry.Clone()
		section.Children = nil
		tree.Children = append(tree.Children, section)
	}
	insert(section, under, way[1:])
}

// Standalone returns the text of a config in a file system. If it extends others, they are merged into it.
func Standalone(files fs.FS, path string) ([]byte, error) {
	read := func(path string) ([]byte, error) { return fs.ReadFile(files, filepath.ToSlash(path)) }
	text, err := read(path)
	if err != nil {
		return nil, err
	}
	own, err := options.Parse(text, options.LineOf(path))
	if err != nil || own.Child(extendsKey) == nil {
		return text, err
	}
	root, err := parseFile(path, text, read)
	if err != nil {
		return nil, err
	}
	if _, err := build(path, root, "", nil); err != nil {
		return nil, err
	}
	root.Children[0].Comment = own.Children[0].Comment
	return root.YAML(), nil
}

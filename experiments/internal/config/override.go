package config

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/harmonium/harmonium/internal/fault"
)

// override is one key=value of -set. It works on the tree because viper's Set turns a list into a map.
type override struct {
	path  []string
	value *node
}

// parseOverride reads key=value. The value is YAML; null removes the key.
func parseOverride(text, place string) (override, error) {
	key, value, ok := strings.Cut(text, "=")
	path := strings.Split(strings.TrimSpace(key), ".")
	value = strings.TrimSpace(value)
	if !ok || value == "" || slices.Contains(path, "") {
		return override{}, fault.Inputf("%s: expected key=value, such as train.epochs=10 or model.penalties.0.weight=0.5", place)
	}
	if !utf8.ValidString(text) {
		return override{}, fault.Inputf("%s: the text is not UTF-8; check the terminal's encoding", place)
	}
	if !strings.ContainsRune(`[{"'`, rune(value[0])) {
		// Bare text is taken whole, so that a formula or a path needs no quotes.
		return override{path, &node{kind: yaml.ScalarNode, place: place, text: value, null: value == "null" || value == "~"}}, nil
	}
	n, err := parseTree([]byte(value), func(int) string { return place })
	return override{path, n}, err
}

// apply sets the value under n, which has been reached by the first depth keys of the path.
// defaults is the same place in the default config, or nil: an index can reach into a default list.
func (o override) apply(n, defaults *node, depth int) error {
	key := o.path[depth]
	_, notIndex := strconv.Atoi(key)
	switch {
	case n.kind != yaml.SequenceNode && (notIndex == nil || key == "*"):
		wrap(n, yaml.SequenceNode)
	case n.kind == yaml.ScalarNode:
		wrap(n, yaml.MappingNode)
	}
	if defaults != nil {
		defaults = defaults.child(key)
	}
	if o.value.null && n.kind == yaml.MappingNode && n.child(key) == nil {
		return nil // There is nothing to remove.
	}
	targets, err := o.targets(n, defaults, depth)
	if err != nil {
		return err
	}
	for _, target := range targets {
		switch {
		case depth+1 < len(o.path):
			if err := o.apply(target, defaults, depth+1); err != nil {
				return err
			}
		case o.value.null:
			n.remove(target)
		default:
			name := target.key
			*target = *o.value.clone()
			target.key = name
		}
	}
	return nil
}

// targets returns the children of n that a key picks, adding one if it is new.
func (o override) targets(n, defaults *node, depth int) ([]*node, error) {
	key := o.path[depth]
	if child := n.child(key); child != nil {
		return []*node{child}, nil
	}
	added := &node{kind: yaml.ScalarNode, null: true}
	if n.kind == yaml.SequenceNode {
		if key == "*" && len(n.children) > 0 {
			return slices.Clone(n.children), nil
		}
		for _, item := range n.children {
			if name := item.child("name"); name != nil && name.text == key {
				return []*node{item}, nil
			}
		}
		if key != strconv.Itoa(len(n.children)) {
			return nil, fault.Inputf("%s: %s has no entry %s; it is a list of %d, reached by a number from 0, by an entry's name or by *",
				o.value.place, strings.Join(o.path[:depth], "."), key, len(n.children))
		}
	} else if defaults != nil && defaults.kind == yaml.SequenceNode {
		added = defaults.clone()
	}
	added.key, added.place = key, o.value.place
	n.children = append(n.children, added)
	return []*node{added}, nil
}

// wrap turns a short form into the list or map that it stands for.
func wrap(n *node, kind yaml.Kind) {
	inner := *n
	inner.key, inner.meant = "", new(string)
	*n = node{kind: kind, key: n.key, place: n.place}
	if !inner.null {
		n.children = []*node{&inner}
	}
}

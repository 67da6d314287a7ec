package options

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
	value *Node
}

// Override applies one key=value to the tree under n. place begins any message about it. defaults is the tree of the
// default config, so that an index can reach into a default list.
func (n *Node) Override(text, place string, defaults *Node) error {
	o, err := parseOverride(text, place)
	if err != nil {
		return err
	}
	return o.apply(n, defaults, 0)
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
		return override{path, &Node{Kind: yaml.ScalarNode, Place: place, Text: value, Null: value == "null" || value == "~"}}, nil
	}
	n, err := Parse([]byte(value), func(int) string { return place })
	return override{path, n}, err
}

// apply sets the value under n, which has been reached by the first depth keys of the path.
// defaults is the same place in the default config, or nil: an index can reach into a default list.
func (o override) apply(n, defaults *Node, depth int) error {
	key := o.path[depth]
	_, notIndex := strconv.Atoi(key)
	switch {
	case n.Kind != yaml.SequenceNode && (notIndex == nil || key == "*"):
		n.Wrap(yaml.SequenceNode)
	case n.Kind == yaml.ScalarNode:
		n.Wrap(yaml.MappingNode)
	}
	if defaults != nil {
		defaults = defaults.Child(key)
	}
	if o.value.Null && n.Kind == yaml.MappingNode && n.Child(key) == nil {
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
		case o.value.Null:
			n.Remove(target)
		default:
			name := target.Key
			*target = *o.value.Clone()
			target.Key = name
		}
	}
	return nil
}

// targets returns the children of n that a key picks, adding one if it is new.
func (o override) targets(n, defaults *Node, depth int) ([]*Node, error) {
	key := o.path[depth]
	if child := n.Child(key); child != nil {
		return []*Node{child}, nil
	}
	added := &Node{Kind: yaml.ScalarNode, Null: true}
	if n.Kind == yaml.SequenceNode {
		if key == "*" && len(n.Children) > 0 {
			return slices.Clone(n.Children), nil
		}
		for _, item := range n.Children {
			if name := item.Child("name"); name != nil && name.Text == key {
				return []*Node{item}, nil
			}
		}
		if key != strconv.Itoa(len(n.Children)) {
			return nil, fault.Inputf("%s: %s has no entry %s; it is a list of %d, reached by a number from 0, by an entry's name or by *",
				o.value.Place, strings.Join(o.path[:depth], "."), key, len(n.Children))
		}
	} else if defaults != nil && defaults.Kind == yaml.SequenceNode {
		added = defaults.Clone()
	}
	added.Key, added.Place = key, o.value.Place
	n.Children = append(n.Children, added)
	return []*Node{added}, nil
}

// Replaces reports whether one key=value, applied to the tree after another, would leave nothing of it.
// The keys need not be spelt alike: one may hold the other, or reach a list's entry by name or by *.
func (n *Node) Replaces(later, earlier string) bool {
	const marker = "the earlier value"
	first, err := parseOverride(earlier, "")
	if err != nil {
		return false
	}
	second, err := parseOverride(later, "")
	if err != nil || slices.Equal(first.path, second.path) && first.value.Flow() == second.value.Flow() {
		return false
	}
	first.value = &Node{Kind: yaml.ScalarNode, Text: marker}
	root := n.Clone()
	if first.apply(root, nil, 0) != nil || second.apply(root, nil, 0) != nil {
		return false
	}
	var holdsMarker func(*Node) bool
	holdsMarker = func(n *Node) bool { return n.Text == marker || slices.ContainsFunc(n.Children, holdsMarker) }
	return !holdsMarker(root)
}

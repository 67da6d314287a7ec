package options

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Node is a YAML value with aliases and merges resolved, which remembers where it was written.
type Node struct {
	Kind     yaml.Kind // ScalarNode, SequenceNode or MappingNode
	Place    string    // "file:line" or "-set key=value"
	Key      string    // in its parent, if that is a map; "" there stands for the shorthand key
	Text     string
	Style    yaml.Style
	Null     bool
	Children []*Node
	Comment  string // the lines above it, and what follows it on its own

	// folder is where the file that holds the node lies, if that is not the file being read, but one that it extends.
	folder string

	decoded *decoded // shared with clones
}

// decoded is what only decoding can tell about a node, and what writing the tree out again needs.
type decoded struct {
	key  string // the one that "" stands for
	path string // the text as a path from the folder of the file being read
}

// Child returns the entry of a map that has a key, or the item of a list that has a number. It is nil if there is none.
func (n *Node) Child(key string) *Node {
	for i, c := range n.Children {
		if n.Kind == yaml.MappingNode && c.Key == key || n.Kind == yaml.SequenceNode && strconv.Itoa(i) == key {
			return c
		}
	}
	return nil
}

// Nearest returns the node at a dotted path or, failing that, the deepest one on the way to it.
func (n *Node) Nearest(path string) (found *Node, exact bool) {
	for key := range strings.SplitSeq(path, ".") {
		next := n.Child(key)
		if next == nil {
			return n, false
		}
		n = next
	}
	return n, true
}

// Remove takes a child away.
func (n *Node) Remove(child *Node) {
	n.Children = slices.DeleteFunc(n.Children, func(c *Node) bool { return c == child })
}

// SetFolder says where the file of a tree that is extended lies. Nodes that came from yet other files keep theirs.
func (n *Node) SetFolder(folder string) {
	n.folder = cmp.Or(n.folder, folder)
	for _, child := range n.Children {
		child.SetFolder(folder)
	}
}

// Clone returns a deep copy of n.
func (n *Node) Clone() *Node {
	c := *n
	c.Children = make([]*Node, len(n.Children))
	for i, child := range n.Children {
		c.Children[i] = child.Clone()
	}
	return &c
}

// describe names n's value in a message.
func (n *Node) describe() string {
	switch n.Kind {
	case yaml.SequenceNode:
		return "a list"
	case yaml.MappingNode:
		return "a map"
	}
	return strconv.Quote(n.Text)
}

// Flow writes n as one line of YAML.
func (n *Node) Flow() string {
	if n.Kind == yaml.ScalarNode {
		switch {
		case n.Null:
			return "null"
		case n.Style == 0 && !strings.ContainsAny(n.Text, ",[]{}\n"):
			return n.Text
		}
		return strconv.Quote(n.Text)
	}
	parts := make([]string, len(n.Children))
	for i, c := range n.Children {
		parts[i] = c.Flow()
		if n.Kind == yaml.MappingNode {
			parts[i] = c.Key + ": " + parts[i]
		}
	}
	if n.Kind == yaml.MappingNode {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// Wrap turns a short form into the list or map that it stands for.
func (n *Node) Wrap(kind yaml.Kind) {
	inner := *n
	inner.Key, inner.Comment = "", ""
	if inner.decoded == nil {
		inner.decoded = &decoded{}
	}
	*n = Node{Kind: kind, Key: n.Key, Place: n.Place, Comment: n.Comment}
	if !inner.Null {
		n.Children = []*Node{&inner}
	}
}

// YAML writes a map out again as it was written, with its comments. It must have been decoded since it was last changed.
func (n *Node) YAML() []byte { return document(n.asYAML()) }

func (n *Node) asYAML() *yaml.Node {
	switch {
	case n.Null:
		return plain("null")
	case n.decoded != nil && n.decoded.path != "":
		return quotable(n.decoded.path)
	case n.Kind == yaml.ScalarNode:
		return &yaml.Node{Kind: n.Kind, Value: n.Text, Style: n.Style}
	}
	out := &yaml.Node{Kind: n.Kind}
	for _, child := range n.Children {
		value := child.asYAML()
		first := value
		if n.Kind == yaml.MappingNode {
			key := child.Key
			if key == "" {
				key = child.decoded.key
			}
			if key == "" { // This is a short form that an override has replaced.
				continue
			}
			first = quotable(key)
			out.Content = append(out.Content, first)
		}
		first.HeadComment = child.Comment
		out.Content = append(out.Content, value)
	}
	return compact(out)
}

// document returns the text of a map, with each of its keys on a line of its own.
func document(root *yaml.Node) []byte {
	root.Style = 0
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		panic("options: " + err.Error()) // The nodes are our own, and the writer is memory.
	}
	return text.Bytes()
}

package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/text"
)

// maxNodes bounds a config after its aliases are expanded.
const maxNodes = 200_000

// node is a YAML value with aliases and merges resolved, which remembers where it was written.
type node struct {
	kind     yaml.Kind // ScalarNode, SequenceNode or MappingNode
	place    string    // "file:line" or "-set key=value"
	key      string    // in its parent, if that is a map; "" there stands for the shorthand key
	text     string
	style    yaml.Style
	null     bool
	children []*node
	meant    *string // for the key "", the key that it stands for, once decoded; shared with clones
}

func (n *node) child(key string) *node {
	for i, c := range n.children {
		if n.kind == yaml.MappingNode && c.key == key || n.kind == yaml.SequenceNode && strconv.Itoa(i) == key {
			return c
		}
	}
	return nil
}

// nearest returns the node at a dotted path or, failing that, the deepest one on the way to it.
func (n *node) nearest(path string) (found *node, exact bool) {
	for key := range strings.SplitSeq(path, ".") {
		next := n.child(key)
		if next == nil {
			return n, false
		}
		n = next
	}
	return n, true
}

func (n *node) remove(child *node) {
	n.children = slices.DeleteFunc(n.children, func(c *node) bool { return c == child })
}

func (n *node) clone() *node {
	c := *n
	c.children = make([]*node, len(n.children))
	for i, child := range n.children {
		c.children[i] = child.clone()
	}
	return &c
}

// describe names n's value in a message.
func (n *node) describe() string {
	switch n.kind {
	case yaml.SequenceNode:
		return "a list"
	case yaml.MappingNode:
		return "a map"
	}
	return strconv.Quote(n.text)
}

// flow writes n as one line of YAML.
func (n *node) flow() string {
	if n.kind == yaml.ScalarNode {
		switch {
		case n.null:
			return "null"
		case n.style == 0 && !strings.ContainsAny(n.text, ",[]{}\n"):
			return n.text
		}
		return strconv.Quote(n.text)
	}
	parts := make([]string, len(n.children))
	for i, c := range n.children {
		parts[i] = c.flow()
		if n.kind == yaml.MappingNode {
			parts[i] = c.key + ": " + parts[i]
		}
	}
	if n.kind == yaml.MappingNode {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// parseTree reads one YAML document. place turns a line number into the start of a message.
func parseTree(content []byte, place func(line int) string) (*node, error) {
	content = text.Decode(content)
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	root := &node{kind: yaml.MappingNode, place: place(1)}
	for seen := false; ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, syntaxError(err, content, place)
		}
		top := document.Content[0]
		if top.Tag == "!!null" && top.Value == "" {
			continue
		}
		if seen {
			return nil, fault.Inputf("%s: a second YAML document starts here; keep one experiment in a file, or use variants", place(document.Line))
		}
		seen = true
		var err error
		if root, err = (&treeBuilder{place: place}).build(top, 0); err != nil {
			return nil, err
		}
	}
}

var yamlLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// pasteMarks are what copying from a page or an editor leaves, and YAML reports only by their consequences.
var pasteMarks = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`(?m)^ *\t`), "YAML cannot be indented with tabs; use spaces"},
	{regexp.MustCompile("(?m)^```"), "this line fences code in Markdown; remove it"},
	{regexp.MustCompile(`(?m)^[^#\n]*\x{a0}`), "this line has a no-break space (U+00A0); replace it with a plain one"},
}

func syntaxError(err error, text []byte, place func(int) string) error {
	message, line := err.Error(), 1
	if m := yamlLine.FindStringSubmatch(message); m != nil {
		message = message[len(m[0]):]
		if n, err := strconv.Atoi(m[1]); err == nil {
			line = n
		}
	}
	for _, mark := range pasteMarks {
		if at := mark.pattern.FindIndex(text); at != nil {
			return fault.Inputf("%s: %s", place(1+bytes.Count(text[:at[0]], []byte("\n"))), mark.advice)
		}
	}
	return fault.Inputf("%s: not valid YAML: %s; check the indentation and brackets near here, and put formulas and odd paths in quotes", place(line), message)
}

type treeBuilder struct {
	place func(line int) string
	count int
}

func (b *treeBuilder) build(y *yaml.Node, depth int) (*node, error) {
	if b.count++; b.count > maxNodes || depth > 100 {
		return nil, fault.Inputf("%s: the config expands past %d values or 100 levels; look for an alias that repeats itself", b.place(y.Line), maxNodes)
	}
	if y.Kind == yaml.AliasNode {
		return b.build(y.Alias, depth+1)
	}
	n := &node{kind: y.Kind, place: b.place(y.Line), text: y.Value, style: y.Style, null: y.Tag == "!!null"}
	if y.Kind == yaml.MappingNode {
		return n, b.entries(n, y, depth)
	}
	for _, item := range y.Content {
		child, err := b.build(item, depth+1)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	return n, nil
}

func (b *treeBuilder) entries(n *node, y *yaml.Node, depth int) error {
	var merged []*node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key := y.Content[i]
		child, err := b.build(y.Content[i+1], depth+1)
		if err != nil {
			return err
		}
		child.key, child.place = key.Value, b.place(key.Line)
		switch first := n.child(key.Value); {
		case key.Tag == "!!merge" && child.kind == yaml.SequenceNode:
			merged = append(merged, child.children...)
		case key.Tag == "!!merge":
			merged = append(merged, child)
		case key.Kind != yaml.ScalarNode || key.Value == "":
			return fault.Inputf("%s: a key must be a plain word", child.place)
		case first != nil:
			return fault.Inputf("%s: %s is given twice, first at %s; keep one", child.place, key.Value, first.place)
		default:
			n.children = append(n.children, child)
		}
	}
	for _, source := range merged {
		if source.kind != yaml.MappingNode {
			return fault.Inputf("%s: << merges maps, and this is %s", source.place, source.describe())
		}
		for _, child := range source.children {
			if n.child(child.key) == nil {
				n.children = append(n.children, child)
			}
		}
	}
	return nil
}

func lineOf(path string) func(int) string {
	return func(line int) string { return fmt.Sprintf("%s:%d", path, line) }
}

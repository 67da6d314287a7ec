package options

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

// versionDirective is refused by the parser, which knows only 1.1. Nothing here depends on the version, since values are
// typed by their options.
var versionDirective = regexp.MustCompile(`(?m)^%YAML[ \t]+1\.[12]\b`)

// plainTags are the tags that say nothing which changes how a value is read here.
var plainTags = []string{"", "!", "!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq", "!!timestamp", "!!merge"}

// Parse reads one YAML document. place turns a line number into the start of a message.
func Parse(content []byte, place func(line int) string) (*Node, error) {
	content = versionDirective.ReplaceAll(text.Decode(content), nil)
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	root := &Node{Kind: yaml.MappingNode, Place: place(1)}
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

func syntaxError(err error, content []byte, place func(int) string) error {
	message, line := err.Error(), 1
	if m := yamlLine.FindStringSubmatch(message); m != nil {
		message = message[len(m[0]):]
		if n, err := strconv.Atoi(m[1]); err == nil {
			line = n
		}
	}
	for _, mark := range pasteMarks {
		if at := mark.pattern.FindIndex(content); at != nil {
			return fault.Inputf("%s: %s", place(1+bytes.Count(content[:at[0]], []byte("\n"))), mark.advice)
		}
	}
	return fault.Inputf("%s: not valid YAML: %s; check the indentation and brackets near here, and put formulas and odd paths in quotes", place(line), message)
}

type treeBuilder struct {
	place func(line int) string
	count int
}

func (b *treeBuilder) build(y *yaml.Node, depth int) (*Node, error) {
	if b.count++; b.count > maxNodes || depth > 100 {
		return nil, fault.Inputf("%s: the config expands past %d values or 100 levels; look for an alias that repeats itself", b.place(y.Line), maxNodes)
	}
	if y.Kind == yaml.AliasNode {
		return b.build(y.Alias, depth+1)
	}
	if !slices.Contains(plainTags, y.Tag) {
		return nil, fault.Inputf("%s: the tag %s means nothing here; remove it, put a value that begins with ! in quotes, or use extends to build on another file", b.place(y.Line), y.Tag)
	}
	n := &Node{Kind: y.Kind, Place: b.place(y.Line), Text: y.Value, Style: y.Style, Null: y.Tag == "!!null", decoded: &decoded{}}
	n.Comment = joinComments(y.HeadComment, y.LineComment)
	if y.Kind == yaml.MappingNode {
		return n, b.entries(n, y, depth)
	}
	for _, item := range y.Content {
		child, err := b.build(item, depth+1)
		if err != nil {
			return nil, err
		}
		n.Children = append(n.Children, child)
	}
	return n, nil
}

func (b *treeBuilder) entries(n *Node, y *yaml.Node, depth int) error {
	var merged []*Node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key := y.Content[i]
		child, err := b.build(y.Content[i+1], depth+1)
		if err != nil {
			return err
		}
		child.Key, child.Place = key.Value, b.place(key.Line)
		child.Comment = joinComments(key.HeadComment, key.LineComment, child.Comment)
		switch first := n.Child(key.Value); {
		case key.Tag == "!!merge" && child.Kind == yaml.SequenceNode:
			merged = append(merged, child.Children...)
		case key.Tag == "!!merge":
			merged = append(merged, child)
		case key.Kind != yaml.ScalarNode || key.Value == "":
			return fault.Inputf("%s: a key must be a plain word", child.Place)
		case first != nil:
			return fault.Inputf("%s: %s is given twice, first at %s; keep one", child.Place, key.Value, first.Place)
		default:
			n.Children = append(n.Children, child)
		}
	}
	for _, source := range merged {
		if source.Kind != yaml.MappingNode {
			return fault.Inputf("%s: << merges maps, and this is %s", source.Place, source.describe())
		}
		for _, child := range source.Children {
			if n.Child(child.Key) == nil {
				n.Children = append(n.Children, child)
			}
		}
	}
	return nil
}

func joinComments(comments ...string) string {
	return strings.Join(slices.DeleteFunc(comments, func(c string) bool { return c == "" }), "\n")
}

// LineOf returns the place argument of Parse for a file.
func LineOf(path string) func(int) string {
	return func(line int) string { return fmt.Sprintf("%s:%d", path, line) }
}

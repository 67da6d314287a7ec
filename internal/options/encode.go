package options

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// flowWidth is the longest that a map or list may be and still go on one line.
const flowWidth = 90

// Encode writes every option of a struct that is set and in use as YAML, which a Decoder reads back to the same values.
func (f Field) Encode() []byte {
	root := f.encodeMap()
	for _, section := range root.Content {
		if section.Kind == yaml.MappingNode {
			section.Style = 0
		}
	}
	return document(root)
}

// Flow writes f's value as one line of YAML, or returns "" if it is not set.
func (f Field) Flow() string {
	n := f.encode()
	if n == nil {
		return ""
	}
	n.Style |= yaml.FlowStyle
	text, _ := yaml.Marshal(n) // The node is our own.
	return strings.Join(strings.Fields(string(text)), " ")
}

// encode returns nil for an option that is not set.
func (f Field) encode() *yaml.Node {
	v := f.Value
	switch {
	case f.Unset():
		return nil
	case v.Type() == DurationType:
		return plain(time.Duration(v.Int()).String())
	case v.Type() == ValueType:
		var document yaml.Node
		if yaml.Unmarshal([]byte(v.String()), &document) == nil && len(document.Content) == 1 {
			return document.Content[0]
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		if n := f.With(v.Elem()).encode(); n != nil || v.Elem().Kind() != reflect.Struct {
			return n
		}
		return &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	case reflect.Slice:
		if v.IsNil() {
			return nil
		}
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for i := range v.Len() {
			if item := f.With(v.Index(i)).encode(); item != nil {
				list.Content = append(list.Content, item)
			}
		}
		return compact(list)
	case reflect.Struct:
		return f.shortest(f.encodeMap())
	case reflect.String:
		return quotable(v.String())
	case reflect.Float32, reflect.Float64:
		return plain(strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()))
	}
	return plain(fmt.Sprint(v.Interface()))
}

func (f Field) encodeMap() *yaml.Node {
	s, m := f.Options(), &yaml.Node{Kind: yaml.MappingNode}
	if s.Choice.Valid() && s.Choice.Name() != "" {
		m.Content = append(m.Content, plain(TypeKey), quotable(s.Choice.Name()))
	}
	for _, option := range s.Fields {
		if owner, ok := option.owner.Addr().Interface().(keyNoter); ok && owner.IsOpen(option.Key) {
			continue
		}
		if value := option.encode(); value != nil && !option.Ignored {
			m.Content = append(m.Content, plain(option.Key), value)
		}
	}
	return m
}

// shortest returns f's map in its shortest form.
func (f Field) shortest(m *yaml.Node) *yaml.Node {
	switch {
	case len(m.Content) == 0:
		return nil
	case len(m.Content) == 2 && m.Content[0].Value == f.Options().Shorthand() && !f.Is("section"):
		return m.Content[1]
	}
	return compact(m)
}

func plain(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func quotable(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func compact(n *yaml.Node) *yaml.Node {
	if width(n) <= flowWidth {
		n.Style = yaml.FlowStyle
	}
	return n
}

// width estimates the length of n on one line. A comment has no place on such a line.
func width(n *yaml.Node) int {
	total := len(n.Value) + 2
	if n.HeadComment != "" {
		total += flowWidth
	}
	for _, child := range n.Content {
		total += width(child)
	}
	return total
}

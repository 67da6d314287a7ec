package config

import (
	"bytes"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"
)

// flowWidth is the longest that a map or list may be and still go on one line.
const flowWidth = 90

// Marshal writes every setting that the model uses as YAML, which Parse reads back to the same config.
func Marshal(c *Config) []byte {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	root := encode(reflect.ValueOf(c).Elem(), c.Model.Type)
	root.Style = 0
	for _, section := range root.Content {
		if section.Kind == yaml.MappingNode {
			section.Style = 0
		}
	}
	if err := encoder.Encode(root); err != nil {
		panic("config: " + err.Error()) // The nodes are our own, and the writer is memory.
	}
	return text.Bytes()
}

// encode returns nil for an option that is not set.
func encode(v reflect.Value, modelType string) *yaml.Node {
	switch {
	case v.Type() == durationType:
		return plain(time.Duration(v.Int()).String())
	case v.Type() == valueType:
		var document yaml.Node
		if yaml.Unmarshal([]byte(v.String()), &document) == nil && len(document.Content) == 1 {
			return document.Content[0]
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		if n := encode(v.Elem(), modelType); n != nil || v.Elem().Kind() != reflect.Struct {
			return n
		}
		return &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	case reflect.Slice:
		if v.IsNil() {
			return nil
		}
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for i := range v.Len() {
			if item := encode(v.Index(i), modelType); item != nil {
				list.Content = append(list.Content, item)
			}
		}
		return compact(list)
	case reflect.Struct:
		return encodeMap(optionsOf(v).withPart(), modelType)
	case reflect.String:
		if v.Len() == 0 {
			return nil
		}
		return quotable(v.String())
	case reflect.Float32, reflect.Float64:
		return plain(strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()))
	}
	return plain(fmt.Sprint(v.Interface()))
}

func encodeMap(o options, modelType string) *yaml.Node {
	m := &yaml.Node{Kind: yaml.MappingNode}
	if o.choice.valid() && o.choice.name() != "" {
		m.Content = append(m.Content, plain(typeKey), quotable(o.choice.name()))
	}
	for _, f := range o.fields {
		if !f.appliesTo(modelType) || isUnset(f) {
			continue
		}
		if value := encode(f.value, modelType); value != nil {
			m.Content = append(m.Content, plain(f.key), value)
		}
	}
	switch {
	case len(m.Content) == 0:
		return nil
	case len(m.Content) == 2 && m.Content[0].Value == o.shorthand():
		return m.Content[1]
	}
	return compact(m)
}

// isUnset reports whether f is a zero that its own bounds refuse, which can only mean "not given".
func isUnset(f field) bool {
	v := f.value
	return (v.CanInt() || v.CanUint() || v.CanFloat()) && v.IsZero() && checkBounds(0, "0", f.tag) != nil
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

func width(n *yaml.Node) int {
	total := len(n.Value) + 2
	for _, child := range n.Content {
		total += width(child)
	}
	return total
}

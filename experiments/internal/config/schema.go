package config

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/harmonium/harmonium/internal/catalog"
)

type object = map[string]any

// Schema returns the JSON Schema of a config, with the parts that are registered in this program.
// It cannot state the rules that join several keys, which only the validator checks.
func Schema() []byte {
	s := &schemaWriter{definitions: object{}}
	root := s.object(sectionFields(""))
	for _, section := range sections {
		inner := s.object(sectionFields(section))
		properties := root["properties"].(object)
		inner["description"] = properties[section].(object)["description"]
		properties[section] = inner
	}
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", "Harmonium config", s.definitions
	text, _ := json.MarshalIndent(root, "", " ") // It holds only maps, lists and scalars.
	return append(text, '\n')
}

type schemaWriter struct{ definitions object }

func (s *schemaWriter) object(fields []field) object {
	properties := object{}
	var required []string
	for _, f := range fields {
		property := s.value(f.value, f.tag)
		if _, isReference := property["$ref"]; isReference { // Draft 7 ignores what stands beside $ref.
			property = object{"allOf": []any{property}}
		}
		property["description"] = f.tag.Get("help")
		var value any
		if inner, _ := element(f.value); inner.Kind() != reflect.Struct && yaml.Unmarshal([]byte(defaultText(f)), &value) == nil && value != nil {
			property["default"] = value
		}
		if properties[f.key] = property; f.is("required") {
			required = append(required, f.key)
		}
	}
	schema := object{"type": "object", "properties": properties, "additionalProperties": false}
	if required != nil {
		schema["required"] = required
	}
	return schema
}

func (s *schemaWriter) value(v reflect.Value, tag reflect.StructTag) object {
	switch v.Type() {
	case valueType:
		return object{}
	case durationType:
		return object{"anyOf": []any{object{"type": "string", "pattern": `^(0|([0-9.]+(ns|us|µs|ms|s|m|h))+)$`}, object{"const": 0}}}
	}
	switch v.Kind() {
	case reflect.Pointer:
		return s.value(fresh(v.Type().Elem()), tag)
	case reflect.Slice:
		item := s.value(fresh(v.Type().Elem()), tag)
		return object{"anyOf": []any{object{"type": "array", "items": item}, item}}
	case reflect.Struct:
		return s.define(v)
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.String:
		if choices := choicesOf(tag); len(choices) > 0 {
			return object{"enum": choices}
		}
		return object{"type": []string{"string", "number", "boolean"}}
	}
	schema := object{"type": "integer"}
	if v.CanFloat() {
		schema["type"] = "number"
	}
	for _, b := range bounds {
		if bound := tag.Get(b.tag); bound != "" {
			schema[b.schema] = json.Number(bound)
		}
	}
	return schema
}

// define returns a reference to the schema of a struct or Choice, which it writes once.
func (s *schemaWriter) define(v reflect.Value) object {
	o := optionsOf(v)
	name := v.Type().String()
	if kind, ok := catalog.Of(v.Type()); ok {
		name = strings.ReplaceAll(kind.Name, " ", "-")
	}
	if _, known := s.definitions[name]; !known {
		s.definitions[name] = nil // A part may hold a Choice of its own kind.
		s.definitions[name] = object{"anyOf": s.forms(o)}
	}
	return object{"$ref": "#/definitions/" + name}
}

// forms lists the ways to write o: a map, or one for each part that it can choose, and the short form.
func (s *schemaWriter) forms(o options) []any {
	var forms []any
	if f, ok := o.find(o.shorthand()); ok {
		forms = append(forms, s.value(f.value, f.tag))
	}
	if !o.choice.valid() {
		return append(forms, s.object(o.fields))
	}
	kind := o.choice.kind
	if o.shorthand() == typeKey {
		forms = append(forms, object{"enum": kind.Names()})
	}
	for _, name := range kind.Names() {
		form := s.object(slices.Concat(partOptions(kind, name).fields, o.fields))
		form["properties"].(object)[typeKey] = object{"const": name, "description": kind.Summary(name)}
		forms = append(forms, form)
	}
	return forms
}

package config

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/harmonium/harmonium/internal/catalog"
	"github.com/harmonium/harmonium/internal/options"
)

type object = map[string]any

// Schema returns the JSON Schema of a config, with the parts that are registered in this program.
// It cannot state the rules that join several keys, which only the validator checks.
func Schema() []byte {
	s := &schemaWriter{definitions: object{}}
	root := s.object(defaults().root().Options().Fields)
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", "Harmonium config", s.definitions
	text, _ := json.MarshalIndent(root, "", " ") // It holds only maps, lists and scalars.
	return append(text, '\n')
}

type schemaWriter struct{ definitions object }

func (s *schemaWriter) object(fields []options.Field) object {
	properties := object{}
	var required []string
	for _, f := range fields {
		if properties[f.Key] != nil { // Of the kinds of model that share a key, the first describes it.
			continue
		}
		property := object{"anyOf": []any{s.value(f), object{"type": "null"}}} // null takes back a key that was extended.
		property["description"] = f.Tag.Get("help")
		var value any
		if inner, _ := element(f); inner.Value.Kind() != reflect.Struct && yaml.Unmarshal([]byte(f.Flow()), &value) == nil && value != nil {
			property["default"] = value
		}
		if properties[f.Key] = property; f.Is("required") && f.Users == nil {
			required = append(required, f.Key)
		}
	}
	schema := object{"type": "object", "properties": properties, "additionalProperties": false}
	if required != nil {
		schema["required"] = required
	}
	return schema
}

func (s *schemaWriter) value(f options.Field) object {
	v := f.Value
	switch v.Type() {
	case options.ValueType:
		return object{}
	case options.DurationType:
		return object{"anyOf": []any{object{"type": "string", "pattern": `^(0|([0-9.]+(ns|us|µs|ms|s|m|h))+)$`}, object{"const": 0}}}
	}
	switch v.Kind() {
	case reflect.Pointer:
		return s.value(f.With(options.Fresh(v.Type().Elem())))
	case reflect.Slice:
		item := s.value(f.With(options.Fresh(v.Type().Elem())))
		return object{"anyOf": []any{object{"type": "array", "items": item}, item}}
	case reflect.Struct:
		if f.Is("section") {
			return s.section(f.Options())
		}
		return s.define(f)
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.String:
		if choices := f.Choices(); len(choices) > 0 {
			return object{"enum": choices}
		}
		return object{"type": []string{"string", "number", "boolean"}}
	}
	schema := object{"type": "integer"}
	if v.CanFloat() {
		schema["type"] = "number"
	}
	for _, b := range options.Bounds {
		if bound := f.Tag.Get(b.Tag); bound != "" {
			schema[b.Schema] = json.Number(bound)
		}
	}
	return schema
}

// section returns the schema of data, model or train, each of which takes the keys of every kind of model.
func (s *schemaWriter) section(o options.Set) object {
	schema := s.object(o.Fields)
	if o.Choice.Valid() {
		names := o.Choice.Table.Names()
		schema["properties"].(object)[options.TypeKey] = object{"enum": names, "default": o.Choice.Name(), "description": "the kind of model"}
		schema["type"], schema["anyOf"] = []string{"object", "string"}, []any{object{"type": "object"}, object{"enum": names}}
	}
	return schema
}

// define returns a reference to the schema of a struct or Choice, which it writes once.
func (s *schemaWriter) define(f options.Field) object {
	name := f.Value.Type().String()
	if table, ok := catalog.Of(f.Value.Type()); ok {
		name = strings.ReplaceAll(table.Name, " ", "-")
	}
	if _, known := s.definitions[name]; !known {
		s.definitions[name] = nil // A part may hold a Choice of its own kind.
		s.definitions[name] = object{"anyOf": s.forms(f.OwnOptions())}
	}
	return object{"$ref": "#/definitions/" + name}
}

// forms lists the ways to write o: a map, or one for each part that it can choose, and the short form.
func (s *schemaWriter) forms(o options.Set) []any {
	var forms []any
	if f, ok := o.Find(o.Shorthand()); ok {
		forms = append(forms, s.value(f))
	}
	if !o.Choice.Valid() {
		return append(forms, s.object(o.Fields))
	}
	table := o.Choice.Table
	if o.Shorthand() == options.TypeKey {
		forms = append(forms, object{"enum": table.Names()})
	}
	for _, name := range table.Names() {
		form := s.object(slices.Concat(options.Chosen(table, name).Options().Fields, o.Fields))
		form["properties"].(object)[options.TypeKey] = object{"const": name, "description": table.Summary(name)}
		forms = append(forms, form)
	}
	return forms
}

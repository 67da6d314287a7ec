package config

import (
	"reflect"
	"strings"

	"github.com/harmonium/harmonium/internal/catalog"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/models"
)

// Kind is the registered parts of one kind.
type Kind struct {
	Name  string
	Parts []Part
}

// Part is one registered part.
type Part struct {
	Name, Summary string
	Options       []Option
}

// Option describes one key.
type Option struct {
	Key     string // dotted, with [] after a list
	Type    string
	Default string // as YAML; "required", or "" if there is none
	Help    string
	Models  []string // the model types that use it; nil for all
}

// Parts describes everything that is registered in this program.
func Parts() []Kind {
	var kinds []Kind
	for _, table := range catalog.All() {
		kind := Kind{Name: table.Name}
		for _, name := range table.Names() {
			kind.Parts = append(kind.Parts, Part{name, table.Summary(name), describe(partOptions(table, name), "")})
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

// partOptions returns a registered part's options at their defaults.
func partOptions(table catalog.Kind, name string) []options.Field {
	if table.Choice != reflect.TypeOf(Config{}.Model) {
		return options.Chosen(table, name).Options().Fields
	}
	// A kind of model has options all over a config, so each is listed under its whole key.
	c := &Config{Model: models.Kinds.Default(name)}
	return spreadOptions(c.root(), "")
}

// spreadOptions returns the options under f that the chosen kind of model owns.
func spreadOptions(f options.Field, path string) (owned []options.Field) {
	inner, lists := element(f)
	if lists > 0 {
		path += "[]"
	}
	for _, option := range inner.Options().Fields {
		option.Key = options.Join(path, option.Key)
		if option.Users == nil && option.HasGuests() {
			owned = append(owned, spreadOptions(option, option.Key)...)
		} else if option.Users != nil && !option.Ignored {
			owned = append(owned, option)
		}
	}
	return owned
}

// describe lists options and, below each, those of the structs that it holds.
func describe(fields []options.Field, path string) []Option {
	var list []Option
	for _, f := range fields {
		key := options.Join(path, f.Key)
		inner, lists := element(f)
		option := Option{Key: key, Type: describeType(f), Help: f.Tag.Get("help"), Models: f.Users}
		own := inner.OwnOptions()
		if lists > 0 { // An entry may hold a model of its own, whose keys are those at the top.
			own = own.WithoutOwnSpread()
		}
		below := describe(own.Fields, key+strings.Repeat("[]", lists))
		switch {
		case f.Is("required"):
			option.Default = "required"
		case len(below) == 0 || lists > 0 || own.Choice.Valid():
			option.Default = f.Flow()
		}
		list = append(append(list, option), below...)
	}
	return list
}

// element returns what lies inside f's pointers and lists, at its defaults, and how many lists it is in.
func element(f options.Field) (inner options.Field, lists int) {
	for f.Value.Kind() == reflect.Pointer || f.Value.Kind() == reflect.Slice {
		if f.Value.Kind() == reflect.Slice {
			lists++
		}
		f = f.With(options.Fresh(f.Value.Type().Elem()))
	}
	return f, lists
}

func describeType(f options.Field) string {
	inner, lists := element(f)
	name := strings.TrimPrefix(options.TypeName(inner.Value.Type()), "a ")
	if choices := f.Choices(); len(choices) > 0 {
		name = strings.Join(choices, ", ")
	}
	if c := inner.OwnOptions().Choice; c.Valid() {
		name = c.Table.Name
	}
	for _, b := range options.Bounds {
		if bound := f.Tag.Get(b.Tag); bound != "" {
			name += " " + b.Sign + " " + bound
		}
	}
	return strings.Repeat("list of ", lists) + name
}

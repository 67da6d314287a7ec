package options

import (
	"reflect"

	"github.com/harmonium/harmonium/internal/fault"
)

// Complete makes a value that Go code has set into one that a config could have given, and that shares no option with
// its source. A Choice gains the name or the part that it lacks, and each Unset option of a part gets its default.
func (f Field) Complete() error {
	switch v := f.Value; v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		v.Set(shallowCopy(v))
		return f.With(v.Elem()).Complete()
	case reflect.Slice:
		if v.IsNil() {
			return nil
		}
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			if err := f.With(v.Index(i)).Complete(); err != nil {
				return err
			}
		}
	case reflect.Map:
		copied := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			entry := reflect.New(value.Type()).Elem()
			entry.Set(value)
			if err := f.With(entry).Complete(); err != nil {
				return err
			}
			copied.SetMapIndex(key, entry)
		}
		v.Set(copied)
	case reflect.Struct:
		return completeStruct(v, Choice{})
	}
	return nil
}

func shallowCopy(pointer reflect.Value) reflect.Value {
	copied := reflect.New(pointer.Type().Elem())
	copied.Elem().Set(pointer.Elem())
	return copied
}

// completeStruct completes v. If v is a Choice, usual is its owner's default, whose options hold for a part of that name.
func completeStruct(v reflect.Value, usual Choice) error {
	var s, defaults Set
	s.add(v, Field{})
	defaults.add(Fresh(v.Type()), Field{})
	if c := s.Choice; c.Valid() {
		if err := c.complete(); err != nil {
			return err
		}
		s.Fields = append(s.Fields, c.options().Fields...)
		switch {
		case c.Name() == "":
		case usual.Valid() && usual.Name() == c.Name():
			defaults.Fields = append(defaults.Fields, usual.options().Fields...)
		default:
			defaults.Fields = append(defaults.Fields, Chosen(c.Table, c.Name()).Options().Fields...)
		}
	}
	for _, option := range s.Fields {
		complete := option.Complete
		if fallback, ok := defaults.Find(option.Key); ok && fallback.Value.Type() == option.Value.Type() {
			if option.Unset() {
				option.Value.Set(fallback.Value)
			}
			if option.Value.Kind() == reflect.Struct {
				complete = func() error { return completeStruct(option.Value, fallback.OwnOptions().Choice) }
			}
		}
		if err := complete(); err != nil {
			return fault.At(option.Key, err)
		}
	}
	return nil
}

// complete gives c a part of its own, and a name if the part's type is that of just one registered part.
func (c Choice) complete() error {
	part := c.part()
	if part.IsNil() {
		if c.Name() == "" {
			return nil
		}
		return c.Pick(c.Name())
	}
	if part.Elem().Kind() == reflect.Pointer && !part.Elem().IsNil() {
		part.Set(shallowCopy(part.Elem()))
	}
	var matches []string
	for _, name := range c.Table.Names() {
		if registered, _ := c.Table.New(name); reflect.TypeOf(registered) == part.Elem().Type() {
			matches = append(matches, name)
		}
	}
	if c.Name() == "" && len(matches) == 1 {
		c.value.FieldByName("Name").SetString(matches[0])
	}
	return nil
}

// MapPaths replaces each option under f that names a file by what change makes of it.
func (f Field) MapPaths(change func(path string) string) {
	switch v := f.Value; v.Kind() {
	case reflect.String:
		if f.IsPath() && v.Len() > 0 {
			v.SetString(change(v.String()))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			f.With(v.Elem()).MapPaths(change)
		}
	case reflect.Slice:
		for i := range v.Len() {
			f.With(v.Index(i)).MapPaths(change)
		}
	case reflect.Struct:
		for _, option := range f.Options().Fields {
			option.MapPaths(change)
		}
	}
}

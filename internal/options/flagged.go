package options

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Placed is an option with the dotted keys by which an override can reach it. The first reads best.
type Placed struct {
	Field
	Keys []string
}

// Flagged lists the options in use under f that have a flag. It does not look inside those.
func (f Field) Flagged(flag string) []Placed { return f.flagged(flag, []string{""}) }

func (f Field) flagged(flag string, paths []string) (found []Placed) {
	under := func(keys ...string) (longer []string) {
		for _, key := range keys {
			for _, path := range paths {
				longer = append(longer, Join(path, key))
			}
		}
		return longer
	}
	switch v := f.Value; {
	case f.Ignored:
	case f.Is(flag):
		return []Placed{{f, paths}}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			entry, keys := f.With(v.Index(i)), []string{strconv.Itoa(i), "*"}
			if name, ok := entry.Options().Find(nameKey); ok && name.Value.Kind() == reflect.String && name.Value.Len() > 0 {
				keys = slices.Insert(keys, 0, name.Value.String())
			}
			found = append(found, entry.flagged(flag, under(keys...))...)
		}
	default:
		for _, option := range f.Options().Fields {
			found = append(found, option.flagged(flag, under(option.Key))...)
		}
	}
	return found
}

// Holds reports whether a key=value sets the option, or something inside it.
func (p Placed) Holds(override string) bool {
	key, _, _ := strings.Cut(override, "=")
	return slices.ContainsFunc(p.Keys, func(own string) bool { return strings.HasPrefix(strings.TrimSpace(key)+".", own+".") })
}

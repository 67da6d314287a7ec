package config

import "reflect"

// MapPaths replaces each option that has the flag path by what f makes of it.
func (c *Config) MapPaths(f func(path string) string) {
	mapPaths(reflect.ValueOf(c).Elem(), false, f)
}

func mapPaths(v reflect.Value, isPath bool, f func(string) string) {
	switch v.Kind() {
	case reflect.String:
		if isPath && v.Len() > 0 {
			v.SetString(f(v.String()))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			mapPaths(v.Elem(), isPath, f)
		}
	case reflect.Slice:
		for i := range v.Len() {
			mapPaths(v.Index(i), isPath, f)
		}
	case reflect.Struct:
		for _, option := range optionsOf(v).withPart().fields {
			mapPaths(option.value, option.is("path") || option.key == "path", f)
		}
	}
}

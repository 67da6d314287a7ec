package config

import (
	"path/filepath"
	"reflect"
)

// completedName stands for a file's name in messages about a config that was written here.
const completedName = "the completed config"

// WithoutFolders returns a copy of c in which each path is only a file's name.
func (c *Config) WithoutFolders() (*Config, error) {
	copied, err := Parse(completedName, Marshal(c))
	if err != nil {
		return nil, err
	}
	copied.MapPaths(filepath.Base)
	return copied.Config, nil
}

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

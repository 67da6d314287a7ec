package config

import (
	"errors"
	"reflect"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/internal/fault"
)

// ParseView reads the argument of -view: NAME=FILE, for which plain is true, or NAME={path: FILE, options...}.
func ParseView(spec string) (name string, source *data.Source, plain bool, err error) {
	name, value, ok := strings.Cut(spec, "=")
	if !ok || name == "" || value == "" {
		return "", nil, false, fault.Inputf("-view %s: expected NAME=FILE, such as -view pix=new.csv", spec)
	}
	if !strings.HasPrefix(value, "{") {
		return name, data.File(value), true, nil
	}
	root, err := parseTree([]byte(value), func(int) string { return "-view " + name })
	if err != nil {
		return "", nil, false, err
	}
	source = new(data.Source)
	d := &decoder{root: root}
	d.decode(root, reflect.ValueOf(source).Elem(), "", "")
	return name, source, false, errors.Join(d.errs...)
}

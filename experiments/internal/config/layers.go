package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"
)

var configType = reflect.TypeFor[Config]()

var sections = []string{"data", "model", "train"}

func isSection(f field) bool { return slices.Contains(sections, f.key) }

// layer has viper lay the tree's settings over the defaults. Each setting reaches viper checked, typed and
// whole, because viper would lower-case the names inside it, drop its empty entries and blend its lists.
func (d *decoder) layer() (*Config, error) {
	given := d.settings(d.root, "")
	if len(d.errs) > 0 {
		return nil, errors.Join(d.errs...)
	}
	v := viper.New()
	setDefaults(v, reflect.ValueOf(Defaults(d.modelType)).Elem(), "")
	c := new(Config)
	err := v.MergeConfigMap(given)
	if err == nil {
		err = v.UnmarshalExact(c, func(o *mapstructure.DecoderConfig) {
			o.TagName, o.SquashTagOption = "option", "inline"
			o.WeaklyTypedInput, o.DecodeHook = false, nil
		})
	}
	if err != nil {
		return nil, fmt.Errorf("layering the config: %w", err)
	}
	for _, section := range append(slices.Clone(sections), "") {
		// The last owner is the section itself, whose Validate could be one promoted from another model's keys.
		owners := sectionOf(c, section).owners
		d.validate(owners[:len(owners)-1], section)
	}
	if err := c.validate(); err != nil {
		d.errs = append(d.errs, locate(d.root, err))
	}
	return c, errors.Join(d.errs...)
}

func sectionOf(c *Config, name string) options {
	o := optionsOf(reflect.ValueOf(c).Elem())
	if f, ok := o.find(name); ok {
		return optionsOf(f.value)
	}
	return o
}

// settings returns the typed values that n gives in a section, or at the root if section is "".
func (d *decoder) settings(n *node, section string) map[string]any {
	given := map[string]any{}
	o := sectionOf(Defaults(d.modelType), section)
	if n = d.longForm(n, o, section); n == nil {
		return given
	}
	for _, entry := range n.children {
		f, ok := d.lookUp(entry, o, section)
		switch {
		case !ok:
		case section == "" && isSection(f):
			given[f.key] = d.settings(entry, f.key)
		case f.appliesTo(d.modelType):
			d.decode(entry, f.value, f.tag, join(section, f.key))
			given[f.key] = f.value.Interface()
		default: // An ignored key is still checked, against the defaults of a model that uses it.
			f, _ = sectionOf(Defaults(f.types[0]), section).find(f.key)
			d.decode(entry, f.value, f.tag, join(section, f.key))
		}
	}
	return given
}

func setDefaults(v *viper.Viper, section reflect.Value, path string) {
	for _, f := range optionsOf(section).fields {
		switch {
		case path == "" && isSection(f):
			setDefaults(v, f.value, f.key)
		case !f.value.IsZero():
			v.SetDefault(join(path, f.key), f.value.Interface())
		}
	}
}

package models

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/registry"
)

// config is the part of an experiment's config that describes a model. A stored model holds it as YAML. One that a run
// has stored holds the whole config, whose other keys are passed over.
type config struct {
	Data struct {
		Views []configView `option:"views,open"`
	} `option:"data,section,open"`
	Model registry.Choice[Kind] `option:"model,section,spread"`
	Train struct{}              `option:"train,section,open"`
}

type configView struct {
	Name  string `option:"name"`
	Shape []int  `option:"shape"`
}

func (c *config) root() options.Field { return options.Root(c, "open") }

// copyOfConfig returns a config that has its own copy of the options, in which what Go code left out has its default.
func (i *Info) copyOfConfig() (*config, error) {
	c := &config{Model: i.Kind}
	for _, v := range i.Views {
		c.Data.Views = append(c.Data.Views, configView{v.Name, v.Shape})
	}
	return c, c.root().Complete()
}

// completeKind replaces the caller's options by a validated copy.
func (i *Info) completeKind() error {
	c, err := i.copyOfConfig()
	if err != nil {
		return err
	}
	if c.Model.Part == nil || c.Model.Name == "" {
		return fault.Inputf("these options are of no registered kind of model; start from a constructor such as harmonium.SAMVH, or from models.Kinds")
	}
	for _, f := range options.Root(&c.Model).Options().Fields {
		if f.Value.Kind() != reflect.Map {
			continue
		}
		for name := range f.Value.Seq() {
			if !slices.Contains(i.Names(), name.String()) {
				return fault.Inputf("there are options for a view %q, but the views are %s", name, strings.Join(i.Names(), ", "))
			}
		}
	}
	i.Kind = c.Model
	return c.root().Validate()
}

// config returns the model's config as YAML. A model gets passed around, so its paths do not tell their folders.
func (i *Info) config() []byte {
	c, _ := i.copyOfConfig() // The options were completed before.
	c.root().MapPaths(filepath.Base)
	return c.root().Encode()
}

// parseConfig reads a config that the file at path holds.
func parseConfig(path, text string, d *options.Decoder) (*config, error) {
	tree, err := options.Parse([]byte(text), options.LineOf(fmt.Sprintf("%s (%s)", path, configKey)))
	if err != nil {
		return nil, err
	}
	c := new(config)
	return c, d.Decode(tree, c.root())
}

// changeFrom describes the first option that differs from those of an earlier config, or returns "".
func (i *Info) changeFrom(path, text string) string {
	now := i.config()
	if text == string(now) {
		return ""
	}
	// Reading the earlier config gives its default to any option that is newer than it.
	then, err := parseConfig(path, text, new(options.Decoder))
	if err != nil {
		return "its options have changed"
	}
	return options.Difference(then.root().Encode(), now)
}

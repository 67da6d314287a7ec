// Package stack holds the model that is made of others, of any kinds. They are fitted in turn, each on views of the data
// or on the features of earlier ones, and are then saved and used as one.
package stack

import (
	"context"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

const kindName = "stack"

func init() {
	models.Kinds.Register(kindName, "models of any kinds, fitted in turn on the views or on each other's features", func() models.Kind { return New() })
}

// Options describes a stack. Start from New, which sets every default.
type Options struct {
	Precision string  `option:"precision" section:"." help:"the type of data and parameters" choices:"float32,float64"`
	Layers    []Layer `option:"layers" help:"fitted in turn; a layer's features are a view under its name, and the last layer's are the model's"`
}

// Layer is one model of a stack. In a config, its keys model, train and precision are like those at the top.
type Layer struct {
	Name  string                       `option:"name,required" help:"an identifier, by which later layers know this one's features"`
	Views []View                       `option:"views" help:"the views and earlier layers that it reads; by default the layer before it, or for the first all the views"`
	Model registry.Choice[models.Kind] `option:"model,section,spread" help:"what the layer learns, with the keys of model"`
	Train Train                        `option:"train,section" help:"how it is learned, with the keys of train"`
}

// View is something that a layer reads. In a config it also takes the keys that the layer's model has for a view, such as unit.
type View struct {
	Name        string `option:"name,shorthand,required" help:"a view of the data, or an earlier layer"`
	Standardize *bool  `option:"standardize" help:"give each column the mean 0 and the variance 1; by default, if the layer's defaults do not suit the view's scale"`
}

// Train holds a layer's keys of train that do not depend on its kind.
type Train struct {
	Monitor *models.Monitor `option:"monitor" help:"score validation rows as the layer is trained, and keep its best parameters"`
}

// New returns the options of a stack of the given layers.
func New(layers ...Layer) *Options { return &Options{Precision: "float32", Layers: layers} }

// NewLayer returns a layer that reads the named views and layers. kind is the options of a model, as harmonium.RBM returns
// them, and typeName is what model.type calls it.
func NewLayer(name, typeName string, kind models.Kind, views ...string) Layer {
	return Layer{Name: name, Views: viewsNamed(views), Model: registry.Choice[models.Kind]{Name: typeName, Part: kind}}
}

func viewsNamed(names []string) (views []View) {
	for _, name := range names {
		views = append(views, View{Name: name})
	}
	return views
}

// Fit is models.Fit for these options.
func (o *Options) Fit(ctx context.Context, data *dataset.Data, stream *random.Stream, options ...models.Option) (*Model, error) {
	fitted, err := models.Fit(ctx, registry.Choice[models.Kind]{Name: kindName, Part: o}, data, stream, options...)
	m, _ := fitted.(*Model)
	return m, err
}

// HasStates reports whether the model of some layer has recurrent states.
func (o *Options) HasStates() bool {
	return slices.ContainsFunc(o.Layers, func(l Layer) bool {
		kind, ok := l.Model.Part.(interface{ HasStates() bool })
		return ok && kind.HasStates()
	})
}

func layerKey(i int) string { return fmt.Sprint("model.layers.", i) }

func (l Layer) reads(name string) bool {
	return slices.ContainsFunc(l.Views, func(v View) bool { return v.Name == name })
}

// connect checks what the layers read, given the views of the data, and fills in the views that they leave out.
func (o *Options) connect(views []string) error {
	if len(o.Layers) == 0 {
		return fault.Atf("model.type", "model.type stack needs model.layers, such as [{name: low, model: rbm}, {name: top, model: pca}]")
	}
	known, below := slices.Clone(views), views
	for i := range o.Layers {
		l := &o.Layers[i]
		if l.Views == nil {
			l.Views = viewsNamed(below)
		}
		if err := l.check(known); err != nil {
			return fault.At(layerKey(i), err)
		}
		known, below = append(known, l.Name), []string{l.Name}
		// A layer's precision always has a value, so the stack's can only raise it.
		if precision, ok := options.Root(l).Options().Find("precision"); ok && o.Precision == "float64" {
			precision.Value.SetString(o.Precision)
		}
	}
	for i, l := range o.Layers[:len(o.Layers)-1] {
		if !o.isRead(l.Name) {
			return fault.Atf(layerKey(i), "no later layer reads %s, so it has no part in the features; add it to a later layer's views, or remove it", l.Name)
		}
	}
	return nil
}

func (o *Options) isRead(name string) bool {
	return slices.ContainsFunc(o.Layers, func(l Layer) bool { return l.reads(name) })
}

// check refuses a layer that does not fit after the known views and layers.
func (l Layer) check(known []string) error {
	switch err := (models.View{Name: l.Name}).Validate(); {
	case err != nil:
		return fault.At("name", err)
	case slices.Contains(known, l.Name):
		return fault.Atf("name", "%s already names a view or a layer; choose another name", l.Name)
	case l.Model.Part == nil:
		return fault.Atf("model", "the layer %s has no model; give it one, such as {type: rbm}", l.Name)
	case len(l.Views) == 0:
		return fault.Atf("views", "the layer %s reads nothing; name a view, or remove this key", l.Name)
	}
	for k, v := range l.Views {
		switch key := fmt.Sprint("views.", k); {
		case !slices.Contains(known, v.Name):
			return fault.Atf(key, "%q is neither a view nor an earlier layer; %s", v.Name, options.Suggest(v.Name, known, "those are"))
		case Layer{Views: l.Views[:k]}.reads(v.Name):
			return fault.Atf(key, "the layer %s reads %s twice; remove one", l.Name, v.Name)
		}
	}
	return nil
}

package models

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/names"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/registry"
)

// Info is what every model knows of itself.
type Info struct {
	Kind  registry.Choice[Kind] // its options, with every default filled in
	Views []View

	// Training is what training had to tell, warnings included. It is nil in a model that was loaded.
	Training *Findings
	// Verdicts say why the model is of no use as it is, if it is not. They are saved with it.
	Verdicts []string
}

// View is the form of one of a model's views.
type View struct {
	Name    string   `json:"name"`
	Width   int      `json:"columns"`         // 0 for pictures of several sizes
	Shape   []int    `json:"shape,omitempty"` // as in dataset.View
	Columns []string `json:"names,omitempty"` // may be nil

	Given bool          `json:"given,omitempty"` // as in dataset.View
	Lags  *dataset.Lags `json:"lags,omitempty"`
}

// About returns i.
func (i *Info) About() *Info { return i }

// Accepts returns the error of Align.
func (i *Info) Accepts(data *dataset.Data) error {
	_, err := i.Align(data)
	return err
}

// Names returns the names of the views.
func (i *Info) Names() []string {
	list := make([]string, len(i.Views))
	for k, v := range i.Views {
		list[k] = v.Name
	}
	return list
}

// Align returns the views of the data in the model's order, each with Rows whose columns are in the model's order.
// Views and columns are matched by name where both sides have names, and otherwise by position.
func (i *Info) Align(data *dataset.Data) ([]dataset.View, error) {
	data, err := i.Derive(data)
	if err != nil {
		return nil, err
	}
	known := i.Names()
	aligned := make([]dataset.View, len(known))
	for _, view := range data.Views {
		k := slices.Index(known, view.Name)
		if k < 0 {
			return nil, fault.Inputf("the model has no view %q; its views are %s", view.Name, strings.Join(known, ", "))
		}
		if aligned[k], err = i.Views[k].align(view); err != nil {
			return nil, fault.At(fmt.Sprint("data.views.", k), err)
		}
	}
	if k := slices.IndexFunc(aligned, func(v dataset.View) bool { return v.Rows == nil }); k >= 0 {
		return nil, fault.Inputf("the view %s was not given, and a model of type %s needs every view", known[k], i.Kind.Name)
	}
	return aligned, nil
}

// Derive returns valid data whose views have names, with any views of lags that they lack and have the means to make.
func (i *Info) Derive(data *dataset.Data) (*dataset.Data, error) {
	if err := data.Validate(); err != nil {
		return nil, err
	}
	if data.Views[0].Name == "" {
		var known []string
		for _, v := range i.Views {
			if v.Lags == nil {
				known = append(known, v.Name)
			}
		}
		if len(data.Views) != len(known) {
			return nil, fault.Inputf("the model has the views %s, but the data have %d without names; give them all in that order, or name those that you have",
				strings.Join(known, ", "), len(data.Views))
		}
		data = data.Named(known...)
	}
	find := func(name string) int {
		return slices.IndexFunc(data.Views, func(v dataset.View) bool { return v.Name == name })
	}
	for _, v := range i.Views {
		if v.Lags == nil || find(v.Name) >= 0 || find(v.Lags.Of) < 0 {
			continue
		}
		// The source's columns may lack names or have another order, so the lags are taken of them as the model has them.
		source, at := data.Views[find(v.Lags.Of)], slices.Index(i.Names(), v.Lags.Of)
		if at >= 0 {
			var err error
			if source, err = i.Views[at].align(source); err != nil {
				return nil, fault.At(fmt.Sprint("data.views.", at), err)
			}
		}
		lagged := (&dataset.Data{Views: []dataset.View{source}, Sequences: data.Sequences}).WithLags(v.Name, *v.Lags)
		if err := lagged.Validate(); err != nil {
			return nil, err
		}
		data = new(*data)
		data.Views = append(slices.Clip(data.Views), lagged.Views[1])
	}
	return data, nil
}

func (v View) align(given dataset.View) (dataset.View, error) {
	if given.Rows == nil || v.Width == 0 {
		return given, fmt.Errorf("the images of %s differ in size, so they have no common columns; add resize or a descriptor to its preprocess", v.Name)
	}
	x := dense.Lazily(given.Rows)
	if v.Columns != nil && given.Columns != nil && !slices.Equal(v.Columns, given.Columns) {
		order, err := names.Match(v.Columns, given.Columns)
		if err != nil {
			return given, fmt.Errorf("the columns of %s are not the model's: %w; give the same columns, or no names to match them by position", v.Name, err)
		}
		x, given.Columns = x.TakeColumns(order), v.Columns
	}
	if x.Cols != v.Width {
		return given, fmt.Errorf("the view %s has %d columns here, and %d in the model; give all rows the same columns, or all pictures the same size", v.Name, x.Cols, v.Width)
	}
	given.Rows = x
	return given, nil
}

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Validate refuses a name that a formula could not use.
func (v View) Validate() error {
	if !identifier.MatchString(v.Name) {
		return fault.Inputf("%q is not an identifier; use letters, digits and _, and start with a letter", v.Name)
	}
	return nil
}

// named returns valid data whose views have names: v1, v2 and so on, if they had none.
func named(data *dataset.Data) (*dataset.Data, error) {
	if err := data.Validate(); err != nil {
		return nil, err
	}
	if data.Len() == 0 {
		return nil, fault.Inputf("the data have no rows")
	}
	copied := *data
	copied.Views = slices.Clone(data.Views)
	for k := range copied.Views {
		v := &copied.Views[k]
		if v.Name == "" {
			v.Name = fmt.Sprint("v", k+1)
		}
		if err := (View{Name: v.Name}).Validate(); err != nil {
			return nil, err
		}
		if v.Rows != nil {
			v.Rows = dense.Lazily(v.Rows) // If that takes a copy, it is the only one.
		}
	}
	return &copied, nil
}

func viewsOf(data *dataset.Data) []View {
	views := make([]View, len(data.Views))
	for k, v := range data.Views {
		views[k] = View{Name: v.Name, Shape: v.Shape, Columns: v.Columns, Given: v.Given, Lags: v.Lags}
		if v.Rows != nil {
			_, views[k].Width = v.Rows.Dims()
		}
	}
	return views
}

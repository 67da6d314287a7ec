// Package start reads the starting values that the option init_from names, and matches their views and columns to a model's.
package start

import (
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/names"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
)

// Key is the option that errors about starting values are blamed on.
const Key = "model.init_from"

// Values is an .npz file of parameters: a model of ours, or anyone's arrays.
type Values struct {
	*store.Archive
	Views    []models.View // of the model that the file holds; nil if it does not say
	Warnings []string
}

// Read opens a file or a run's folder. It returns nil if path is "".
func Read(path string) (*Values, error) {
	if path == "" {
		return nil, nil
	}
	a, err := store.ReadKnown(store.ModelPath(path))
	if err != nil {
		return nil, fault.At(Key, err)
	}
	v := &Values{Archive: a}
	if !a.Has("meta.views") {
		return v, nil
	}
	var inFiles [][]string
	for name, into := range map[string]any{"meta.views": &v.Views, "meta.columns": &inFiles} {
		if err := a.JSON(name, into); err != nil {
			return nil, fault.At(Key, err)
		}
	}
	for k, view := range v.Views { // Format 1 names the columns only as the training file did.
		if view.Columns == nil && k < len(inFiles) && len(inFiles[k]) == view.Width {
			v.Views[k].Columns = inFiles[k]
		}
	}
	return v, nil
}

// Index returns the place of the named view among the file's, or names.Absent.
func (v *Values) Index(view string) int {
	return slices.IndexFunc(v.Views, func(stored models.View) bool { return stored.Name == view })
}

// Columns returns the place in the file of each column of a view, or nil if they are to be taken as they lie.
func (v *Values) Columns(view models.View) ([]int, error) {
	k := v.Index(view.Name)
	if k == names.Absent {
		return nil, nil
	}
	return v.match("columns of "+view.Name, view.Columns, v.Views[k].Columns)
}

// SideBySide is Columns for a matrix that has the columns of all the views, one view after another.
func (v *Values) SideBySide(views []models.View) ([]int, error) {
	if len(v.Views) != len(views) {
		return nil, nil
	}
	stored := v.Views
	viewOrder, err := v.match("views", (&models.Info{Views: views}).Names(), (&models.Info{Views: stored}).Names())
	if err != nil {
		return nil, err
	}
	firsts := []int{0}
	for k, view := range stored {
		firsts = append(firsts, firsts[k]+view.Width)
	}
	var order []int
	for k, view := range views {
		if viewOrder != nil {
			k = viewOrder[k]
		}
		if stored[k].Width != view.Width {
			return nil, fault.Inputf("in %s the view %s has %d columns, and here %s has %d; use a file made for the same views",
				v.Path(), stored[k].Name, stored[k].Width, view.Name, view.Width)
		}
		columns, err := v.match("columns of "+view.Name, view.Columns, stored[k].Columns)
		if err != nil {
			return nil, err
		}
		for j := range view.Width {
			if columns != nil {
				j = columns[j]
			}
			order = append(order, firsts[k]+j)
		}
	}
	return order, nil
}

// match returns the place in the file of each name, or nil if position will do. Names that differ altogether may
// belong to other data, from which the user means to transfer, so that draws only a warning.
func (v *Values) match(what string, here, stored []string) ([]int, error) {
	if here == nil || len(here) != len(stored) || slices.Equal(here, stored) {
		return nil, nil
	}
	order, mismatch := names.Match(here, stored)
	switch {
	case mismatch == nil:
		return order, nil
	case names.Moved(order) != names.Absent:
		return nil, fault.Inputf("the %s in %s are not those here: %w, and others are in another order; use the same names in both", what, v.Path(), mismatch)
	case len(here) > 1:
		v.Warnings = append(v.Warnings, fmt.Sprintf("The %s in %s have other names than those here (%v), so they were matched by position.", what, v.Path(), mismatch))
	}
	return nil, nil
}

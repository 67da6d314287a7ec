package start

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/labelview"
)

// Orders returns the place in the file of each column, under the names of the views whose columns it has in another
// order. labels names the one among them that holds the labels, if any does.
func (v *Values) Orders(views []models.View, labels string) (map[string][]int, error) {
	if classes, err := v.Strings(labelview.ClassesKey); err == nil && v.Views != nil {
		v.Views = append(v.Views, models.View{Name: labels, Columns: classes})
	}
	orders := map[string][]int{}
	for _, view := range views {
		order, err := v.Columns(view)
		if err != nil {
			return nil, err
		}
		if order != nil {
			orders[view.Name] = order
		}
	}
	return orders, nil
}

// FillAll calls fill for each declared parameter that the file has, and returns those. It warns of any that are left over
// on either side.
func (v *Values) FillAll(parameters []*graph.Parameter, declared []layers.Declaration, fill func(*dense.Matrix, layers.Declaration) error) (given []*graph.Parameter, err error) {
	var all, absent []string
	for i, p := range parameters {
		switch all = append(all, p.Name()); {
		case v.Has(p.Name()):
			if err := fill(dense.FromTensor(p.Tensor()), declared[i]); err != nil {
				return nil, err
			}
			given = append(given, p)
		case !declared[i].Fixed:
			absent = append(absent, p.Name())
		}
	}
	if given == nil {
		return nil, fault.Inputf("%s has none of this model's parameters, which are %s; it holds %s", v.Path(), strings.Join(all, ", "), strings.Join(v.Names(), ", "))
	}
	if absent != nil {
		v.Warnings = append(v.Warnings, fmt.Sprintf("%s has no %s, so the usual starting values were used there.", v.Path(), strings.Join(absent, ", ")))
	}
	if unknown := slices.DeleteFunc(v.Names(), func(name string) bool { return strings.Contains(name, ".") || slices.Contains(all, name) }); len(unknown) > 0 {
		v.Warnings = append(v.Warnings, fmt.Sprintf("%s also has %s, which this model has no use for.", v.Path(), strings.Join(unknown, ", ")))
	}
	return given, nil
}

// FillByName copies a parameter from the file, with its rows and columns in this model's order. orders has the names
// that shapes use. If a user wrote the shape, a number in it may stand for a view's columns, and so is in doubt.
func (v *Values) FillByName(dst *dense.Matrix, declared layers.Declaration, orders map[string][]int, byUser bool) error {
	if err := v.FillFinite(dst, declared.Name); err != nil {
		return err
	}
	for symbol, order := range orders {
		if declared.Shape[0] == symbol {
			dst.CopyFrom(dst.Take(order))
		}
		if declared.Shape[1] == symbol {
			dst.CopyFrom(dst.TakeColumns(order))
		}
		if byUser && slices.Contains(declared.Shape, strconv.Itoa(len(order))) {
			return fault.Inputf("%s has the columns of %s in another order, and the shape of %s does not say whether its %d are those columns; "+
				"write the view's name in the shape, or give the columns in the same order", v.Path(), symbol, declared.Name, len(order))
		}
	}
	return nil
}

package harmonium

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/names"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/start"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
)

// start gives the parameters their first values, and sets the centring up.
func (t *trainer) start(stream *random.Stream) error {
	m, e := t.model, t.model.energy
	if err := e.Initialize(stream, m.means); err != nil {
		return fault.At("model", err)
	}
	if t.options.Center {
		if err := e.Center(m.means); err != nil {
			return err
		}
	}
	if unused := e.Unused(); unused != nil {
		t.warn("The energy does not depend on %s. Add a term, or remove what is not needed.", strings.Join(unused, ", "))
	}
	m.applyMasks()
	values, err := start.Read(t.options.InitFrom)
	if values == nil {
		return err
	}
	return fault.At(start.Key, t.startFrom(values))
}

func (t *trainer) warn(format string, args ...any) {
	t.warnings = append(t.warnings, fmt.Sprintf(format, args...))
}

func (t *trainer) startFrom(values *start.Values) error {
	e := t.model.energy
	orders, err := t.model.columnOrders(values)
	if err != nil {
		return err
	}
	var all, absent []string
	t.given = map[string]*tensor.Dense{}
	for i, p := range e.Parameters() {
		all = append(all, p.Name())
		declared := e.Spec().Parameters[i]
		switch {
		case values.Has(p.Name()):
			if err := t.model.fillByName(matrix(p), declared, values, orders); err != nil {
				return err
			}
			t.given[p.Name()] = p.Tensor()
		case !declared.Fixed:
			absent = append(absent, p.Name())
		}
	}
	if len(t.given) == 0 {
		return fault.Inputf("%s has none of this model's parameters, which are %s; it holds %s", values.Path(), strings.Join(all, ", "), strings.Join(values.Names(), ", "))
	}
	if absent != nil {
		t.warn("%s has no %s, so the usual starting values were used there.", values.Path(), strings.Join(absent, ", "))
	}
	if unknown := slices.DeleteFunc(values.Names(), func(name string) bool { return strings.Contains(name, ".") || t.given[name] != nil }); len(unknown) > 0 {
		t.warn("%s also has %s, which this model has no use for.", values.Path(), strings.Join(unknown, ", "))
	}
	t.warnings = append(t.warnings, values.Warnings...)
	t.model.applyMasks()
	for name, value := range t.given {
		t.given[name] = dense.FromTensor(value).Clone().Tensor()
	}
	if !isCentered(e, values.Archive) {
		return e.SetPlain(t.given)
	}
	err = loadCenters(e, values.Archive)
	for _, center := range e.Centers() {
		k := slices.IndexFunc(t.model.views, func(view models.View) bool { return strings.HasPrefix(center.Name()+".", "center."+view.Name+".") })
		if k >= 0 && orders[t.model.symbol(k)] != nil {
			matrix(center).CopyFrom(matrix(center).TakeColumns(orders[t.model.symbol(k)]))
		}
	}
	return err
}

// symbol returns the name by which the formula and the parameters' shapes know a view.
func (m *Model) symbol(k int) string {
	return cmp.Or(m.energy.Spec().Symbols[m.views[k].Name], m.views[k].Name)
}

// columnOrders returns the place in the file of each column, for the views whose columns it has in another order.
func (m *Model) columnOrders(values *start.Values) (map[string][]int, error) {
	if classes, err := values.Strings(classesKey); err == nil && values.Views != nil {
		values.Views = append(values.Views, models.View{Name: m.options.LabelView, Columns: classes})
	}
	orders := map[string][]int{}
	for k, view := range m.views {
		order, err := values.Columns(view)
		if err != nil {
			return nil, err
		}
		if order != nil {
			orders[m.symbol(k)] = order
		}
	}
	return orders, nil
}

// fillByName copies a parameter from the file, with its rows and columns in this model's order.
func (m *Model) fillByName(dst *dense.Matrix, declared layers.Declaration, values *start.Values, orders map[string][]int) error {
	isPreset := m.options.name != energyName
	if isPreset && declared.Name == objectives.SwitchName && values.Views != nil {
		return m.fillSwitches(dst, values)
	}
	if err := values.FillFinite(dst, declared.Name); err != nil {
		return err
	}
	for symbol, order := range orders {
		if declared.Shape[0] == symbol {
			dst.CopyFrom(dst.Take(order))
		}
		if declared.Shape[1] == symbol {
			dst.CopyFrom(dst.TakeColumns(order))
		}
		if !isPreset && slices.Contains(declared.Shape, strconv.Itoa(len(order))) {
			return fault.Inputf("%s has the columns of %s in another order, and the shape of %s does not say whether its %d are those columns; "+
				"write the view's name in the shape, or give the columns in the same order", values.Path(), symbol, declared.Name, len(order))
		}
	}
	return nil
}

// fillSwitches gives each view the row that the file has for it. A view that the file lacks keeps its usual start.
func (m *Model) fillSwitches(s *dense.Matrix, values *start.Values) error {
	stored := dense.New(s.Precision(), len(values.Views), s.Cols)
	if err := values.FillFinite(stored, objectives.SwitchName); err != nil {
		return err
	}
	for k, view := range m.views {
		if at := values.Index(view.Name); at != names.Absent {
			s.Slice(k, k+1).CopyFrom(stored.Slice(at, at+1))
		}
	}
	return nil
}

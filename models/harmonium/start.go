package harmonium

import (
	"cmp"
	"fmt"
	"math"
	"slices"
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
func (t *preparation) start(stream *random.Stream) error {
	m, e := t.model, t.model.energy
	if err := e.Initialize(stream, m.means); err != nil {
		return fault.At("model", err)
	}
	centers := m.means
	if _, isBernoulli := t.options.HiddenUnit.Part.(*layers.Bernoulli); isBernoulli && t.options.name == rbmName {
		on, units := t.options.Activity, t.options.Hidden
		matrix(e.Parameter(objectives.HiddenBiasName)).SetRow(0, slices.Repeat([]float64{math.Log(on / (1 - on))}, units))
		centers = append(slices.Clip(centers), slices.Repeat([]float64{on}, units))
	}
	if t.options.Center {
		if err := e.Center(centers); err != nil {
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

func (t *preparation) warn(format string, args ...any) {
	t.warnings = append(t.warnings, fmt.Sprintf(format, args...))
}

func (t *preparation) startFrom(values *start.Values) error {
	e := t.model.energy
	byView, err := values.Orders(t.model.views, t.options.LabelView)
	if err != nil {
		return err
	}
	orders, isPreset := map[string][]int{}, t.options.name != energyName
	for k, view := range t.model.views {
		if order := byView[view.Name]; order != nil {
			orders[t.model.symbol(k)] = order
		}
	}
	given, err := values.FillAll(e.Parameters(), e.Spec().Parameters, func(dst *dense.Matrix, declared layers.Declaration) error {
		if isPreset && declared.Name == objectives.SwitchName && values.Views != nil {
			return t.model.fillSwitches(dst, values)
		}
		return values.FillByName(dst, declared, orders, !isPreset)
	})
	if err != nil {
		return err
	}
	t.warnings = append(t.warnings, values.Warnings...)
	t.model.applyMasks()
	t.given = map[string]*tensor.Dense{}
	for _, p := range given {
		t.given[p.Name()] = matrix(p).Clone().Tensor()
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

package harmonium

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/labelview"
	"github.com/harmonium/harmonium/objectives"
)

// The names in a stored model, beside those of the parameters.
const (
	formulaKey  = "energy.formula"
	meansPrefix = "mean."
	doubtsKey   = "loadings.doubt"
	// What variance.Split gave for each view.
	sharesPrefix, slopesPrefix = "explained.", "slope."
)

// Load is models.Load for a harmonium.
func Load(path string) (*Model, error) { return models.LoadAs[*Model](path) }

// Save is models.Save.
func (m *Model) Save(path string) error { return models.Save(path, m) }

// Store implements models.Model.
func (m *Model) Store(archive *models.Archive) error {
	a := (*store.Archive)(archive)
	for _, p := range slices.Concat(m.energy.Parameters(), m.energy.Centers()) {
		a.Put(p.Name(), matrix(p))
	}
	for k, view := range m.energy.Views() {
		a.PutFloats(meansPrefix+view.Name, m.means[k])
	}
	if name, classes := m.LabelView(); name != "" {
		a.PutStrings(labelview.ClassesKey, classes)
	}
	a.PutText(formulaKey, m.energy.Spec().Formula)
	if m.doubts != nil {
		a.Put(doubtsKey, m.doubts)
	}
	err := m.explain()
	for k := 0; m.explained != nil && k < len(m.views); k++ {
		a.PutFloats(sharesPrefix+m.views[k].Name, m.explained.shares[k])
		a.PutFloats(slopesPrefix+m.views[k].Name, m.explained.slopes[k])
	}
	return err
}

// Load implements models.Kind.
func (o *Options) Load(info *models.Info, archive *models.Archive) (_ models.Model, err error) {
	a := (*store.Archive)(archive)
	var classes []string
	if o.LabelView != "" {
		if classes, err = a.Strings(labelview.ClassesKey); err != nil {
			return nil, err
		}
	}
	m, err := o.newModel(info, classes, func(views []layers.Block) (objectives.Spec, error) { return o.storedSpec(a, views) })
	if err != nil {
		return nil, err
	}
	for _, view := range m.energy.Views() {
		means := dense.New(dense.Float64, 1, view.Size)
		if err := a.FillFinite(means, meansPrefix+view.Name); err != nil {
			return nil, err
		}
		m.means = append(m.means, means.F64)
	}
	if err := loadCenters(m.energy, a); err != nil {
		return nil, err
	}
	for _, p := range m.energy.Parameters() {
		if err := a.FillFinite(matrix(p), p.Name()); err != nil {
			return nil, err
		}
	}
	if a.Has(doubtsKey) {
		m.doubts = dense.New(dense.Float64, len(m.views), m.hiddenUnits())
		if err := a.FillFinite(m.doubts, doubtsKey); err != nil {
			return nil, err
		}
	}
	if a.Has(sharesPrefix + m.views[0].Name) {
		m.explained = &explanation{}
		for _, view := range m.views {
			shares, slopes := dense.New(dense.Float64, 1, m.hiddenUnits()), dense.New(dense.Float64, 1, view.Width)
			if err := cmp.Or(a.FillFinite(shares, sharesPrefix+view.Name), a.FillFinite(slopes, slopesPrefix+view.Name)); err != nil {
				return nil, err
			}
			m.explained.shares, m.explained.slopes = append(m.explained.shares, shares.F64), append(m.explained.slopes, slopes.F64)
		}
	}
	return m, m.chooseUnits()
}

// storedSpec takes a preset's model from the formula and the arrays that the file holds, whatever the preset would
// write today.
func (o *Options) storedSpec(a *store.Archive, views []layers.Block) (objectives.Spec, error) {
	if o.name == energyName {
		return o.formulaSpec(views)
	}
	spec := objectives.Spec{Views: views, Hidden: &layers.Block{Family: o.HiddenUnit.Part, Size: o.Hidden}, Symbols: map[string]string{}}
	if o.Recurrent {
		spec.States = []objectives.Recurrence{{Name: objectives.RecurrentName, Size: o.Hidden, Next: objectives.HiddenName}}
	}
	var err error
	if spec.Formula, err = a.Text(formulaKey); err != nil {
		return spec, err
	}
	parsed, err := formula.Parse(spec.Formula)
	if err != nil {
		return spec, err
	}
	var symbols []string
	for _, name := range parsed.Names() {
		if !a.Has(name) {
			symbols = append(symbols, name)
			continue
		}
		values, err := a.Matrix(name)
		if err != nil {
			return spec, err
		}
		spec.Parameters = append(spec.Parameters, layers.Declaration{Name: name, Shape: []string{strconv.Itoa(values.Rows), strconv.Itoa(values.Cols)}})
	}
	for _, view := range views {
		// A view whose name the formula needs for something else is known there as view_NAME, with as many _ after
		// that as set it apart from the other views.
		symbol := "view_" + view.Name
		for slices.ContainsFunc(views, func(other layers.Block) bool { return other.Name == symbol }) {
			symbol += "_"
		}
		if slices.Contains(symbols, symbol) {
			spec.Symbols[view.Name] = symbol
		}
	}
	return spec, nil
}

// isCentered reports whether a holds a model whose centring could not be folded into its biases.
func isCentered(e *objectives.Energy, a *store.Archive) bool {
	return a.Has("center." + e.Views()[0].Name)
}

func loadCenters(e *objectives.Energy, a *store.Archive) error {
	if !isCentered(e, a) {
		return nil
	}
	var zeros [][]float64
	for _, block := range e.Blocks() {
		zeros = append(zeros, make([]float64, block.Size))
	}
	if err := e.Center(zeros); err != nil {
		return err
	}
	err := loadSquareCenters(e, a)
	for _, center := range e.Centers()[:len(e.Blocks())] {
		err = cmp.Or(err, a.FillFinite(matrix(center), center.Name()))
	}
	return err
}

// squareCenters returns the centres of the blocks' second statistics.
func squareCenters(e *objectives.Energy) []*graph.Parameter {
	centers := e.Centers()
	return centers[min(len(e.Blocks()), len(centers)):]
}

// loadSquareCenters takes one that a file lacks as 0, since its parameters were then trained on squares that were not centred.
func loadSquareCenters(e *objectives.Energy, a *store.Archive) (err error) {
	for _, center := range squareCenters(e) {
		if a.Has(center.Name()) {
			err = cmp.Or(err, a.FillFinite(matrix(center), center.Name()))
		} else {
			center.Tensor().Zero()
		}
	}
	return err
}

package harmonium

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/registry"
)

// An energy's views are those of the data, any label view, the latent blocks, the states, and the totals of multinomial views.
// Whatever is applied to rows takes a matrix for each. This file makes those that the data do not have.

// Latent is a hidden block beside h. It is inferred in every row, as Missing says.
type Latent struct {
	Name string                         `option:"name,required" help:"what formulas and model.features call it"`
	Size int                            `option:"size,required" help:"its units" min:"1" max:"1000000"`
	Unit registry.Choice[layers.Family] `option:"unit" help:"their family"`
}

// SetDefaults gives l Bernoulli units.
func (l *Latent) SetDefaults() { l.Unit = layers.Families.Default("bernoulli") }

func (o *Options) latentBlocks() (blocks []layers.Block, err error) {
	for i, l := range o.Latent {
		block := layers.Block{Name: l.Name, Family: l.Unit.Part, Size: l.Size, Role: layers.Latent}
		if err = block.Validate(); err == nil && block.Conditional() == nil {
			err = fault.Inputf("%s units have no distribution of their own to be inferred in; use gaussian", l.Unit.Name)
		}
		if err != nil {
			return nil, fault.At(fmt.Sprintf("model.latent.%d.unit", i), err)
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

// isConditional reports whether a model of some views would have a given block.
func (o *Options) isConditional(views []models.View) bool {
	return o.HasStates() || slices.ContainsFunc(views, func(view models.View) bool {
		own := o.Views[view.Name]
		return view.Given || own != nil && isMultinomial(own.Unit.Part)
	})
}

func isMultinomial(family layers.Family) bool {
	_, ok := family.(*layers.Multinomial)
	return ok
}

// aligned returns a matrix for each of the energy's views, in the model's precision. Those that the data lack are missing.
func (m *Model) aligned(data *dataset.Data) (rows []*dense.Matrix, err error) {
	if data, err = m.Derive(data); err != nil {
		return nil, err
	}
	whole := &dataset.Data{Views: slices.Clone(data.Views)}
	for _, view := range m.Views {
		switch {
		case slices.ContainsFunc(data.Views, func(own dataset.View) bool { return own.Name == view.Name }):
		case view.Given && view.Lags == nil:
			return nil, fault.Inputf("the model is conditioned on the view %s, and cannot infer it; give that view too", view.Name)
		default:
			whole.Views = append(whole.Views, dataset.View{Name: view.Name, Rows: dense.Missing(data.Len(), view.Width)})
		}
	}
	views, err := m.Align(whole)
	if err != nil {
		return nil, err
	}
	for k, view := range views {
		rows = append(rows, m.options.rowsOf(view))
		if err := checkValues(m.energy.Views()[k], rows[k]); err != nil {
			return nil, err
		}
	}
	return m.padded(rows), nil
}

// padded adds a missing matrix for each view of the energy after those that rows has.
func (m *Model) padded(rows []*dense.Matrix) []*dense.Matrix {
	for _, view := range m.energy.Views()[len(rows):] {
		rows = append(rows, dense.Missing(rows[0].Rows, view.Size).As(m.options.precision()))
	}
	return rows
}

// checkGiven refuses a missing cell in a view that the model is conditioned on, or that a state follows.
func (m *Model) checkGiven(rows []*dense.Matrix) error {
	for k, view := range m.Views {
		if !view.Given && !m.energy.NextReads(k) || !rows[k].HasMissing() {
			continue
		}
		const remedy = "; add fill to the preprocess of %s, or drop such %s"
		row, _, _ := rows[k].Find(math.IsNaN)
		row++
		switch {
		case view.Lags != nil:
			return fault.Atf(viewKey(k), "%s holds earlier rows of %s, which is missing or has a missing cell before row %d"+remedy, view.Name, view.Lags.Of, row, view.Lags.Of, "sequences")
		case view.Given:
			return fault.Atf(viewKey(k), "the model is conditioned on %s, and so cannot infer what that lacks in row %d"+remedy, view.Name, row, view.Name, "rows")
		}
		return fault.Atf(viewKey(k), "the states follow from %s, which is missing or has a missing cell in row %d"+remedy, view.Name, row, view.Name, "sequences")
	}
	return nil
}

// fillTotals adds up each row of every multinomial view. Where the view is missing, its total is the usual one of training.
func (m *Model) fillTotals(rows []*dense.Matrix) error {
	for k, view := range m.energy.Views() {
		if !isMultinomial(view.Family) {
			continue
		}
		totals, counts := rows[m.energy.Index(objectives.TotalName(view.Name))], make([]float64, view.Size)
		for i := range totals.Rows {
			total := floats.Sum(rows[k].ReadRow(counts, i))
			if math.IsNaN(total) {
				if floats.Count(math.IsNaN, counts) < view.Size {
					return fault.Atf(viewKey(k), "row %d of %s has a missing cell, and so no total for its multinomial units; make it 0, leave the whole row out of the view, or use poisson units", i+1, view.Name)
				}
				total = math.Round(floats.Sum(m.means[k]))
			}
			totals.Set(i, 0, total)
		}
	}
	return nil
}

// prepareFurther makes the training rows and the means of the energy's views that are not the data's. The states stay at 0
// until there are parameters to follow them by.
func (t *preparation) prepareFurther() (err error) {
	m := t.model
	if labels := len(m.views) - 1; t.options.LabelView != "" && m.energy.NextReads(labels) {
		return fault.Atf("model.label_view", "the states would follow from %s, if only by way of h, and new rows have no labels; write model.states in the other views alone, or remove this key", t.options.LabelView)
	}
	t.data = m.padded(t.data)
	for _, k := range m.energy.States() {
		t.data[k].Clear()
	}
	if err := cmp.Or(m.checkGiven(t.data), m.fillTotals(t.data)); err != nil {
		return err
	}
	for k := len(m.views); k < len(t.data); k++ {
		s := summarize(t.data[k])
		switch view := m.energy.Views()[k]; {
		case view.Role == layers.Latent:
			s.means, err = view.Rest()
		case t.options.Recurrent && view.Name == objectives.RecurrentName:
			s.means, err = m.energy.Blocks()[m.energy.Hidden()].Rest()
		}
		if err != nil {
			return err
		}
		t.summaries, m.means, t.incomplete = append(t.summaries, s), append(m.means, s.means), t.incomplete || s.missing
	}
	return nil
}

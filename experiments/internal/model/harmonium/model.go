package harmonium

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

// Model is an energy with its options. Once trained, its parameters are those of the plain equations.
type Model struct {
	cfg      *config.Config
	views    []learn.View
	energy   *objectives.Energy
	samplers []samplers.Sampler // for each view; nil where the choice is automatic
	units    []int              // the features that are kept; nil for all
	means    [][]float64        // of each view's columns in training: where missing cells and chains start
	classes  []string           // of the label view, which is the last; nil without one
}

var (
	_ model.Fitted    = (*Model)(nil)
	_ model.Describer = (*Model)(nil)
)

// Energy returns the model's energy.
func (m *Model) Energy() *objectives.Energy { return m.energy }

// Save implements model.Fitted.
func (m *Model) Save(a *store.Archive) error {
	for _, p := range slices.Concat(m.energy.Parameters(), m.energy.Centers()) {
		a.Put(p.Name(), matrix(p))
	}
	for k, view := range m.views {
		a.PutFloats(meansKey+view.Name, m.means[k])
	}
	if m.classes != nil {
		a.PutStrings(classesKey, m.classes)
	}
	a.PutText("energy.formula", m.energy.Spec().Formula)
	return nil
}

// Encode implements model.Fitted.
func (m *Model) Encode(ctx context.Context, blocks []dataset.Block) (*dense.Matrix, error) {
	data, err := m.accept(blocks)
	if err != nil {
		return nil, err
	}
	if hasMissing(data) {
		return m.encodeIncomplete(ctx, data)
	}
	p, err := m.newPass(passRows, false, func(c *samplers.Chain, data objectives.State) []*gorgonia.Node {
		features, _ := m.features(c.Field, data) // checkFeatures has built them before.
		return []*gorgonia.Node{features}
	})
	if err != nil {
		return nil, err
	}
	batch, width := p.outputs[0], p.outputs[0].Cols
	if m.units != nil {
		width = len(m.units)
	}
	if err := memory.Need(memory.Bytes(batch.Precision().Size(), data[0].Rows, width), "the matrix of features"); err != nil {
		return nil, err
	}
	features := dense.New(batch.Precision(), data[0].Rows, width)
	var broken error
	err = p.over(ctx, data, func(first, count int) {
		if broken == nil && notFinite(largest(batch)) {
			broken = p.explain(fmt.Sprintf("a feature of rows %d to %d", first+1, first+count))
		}
		if m.units == nil {
			features.Slice(first, first+count).CopyFrom(batch.Slice(0, count))
		}
		for j, unit := range m.units {
			for i := range count {
				features.Set(first+i, j, batch.At(i, unit))
			}
		}
	})
	return features, cmp.Or(err, broken)
}

// namedFeatures are the values of model.features that are not formulas.
var namedFeatures = []string{"means", "pre-activations"}

// features builds what model.features asks for. Without hidden units, the named ones give way to the free energy.
func (m *Model) features(f *objectives.Field, data objectives.State) (*gorgonia.Node, error) {
	choice, h := m.cfg.Model.Features, m.energy.Hidden()
	if h >= 0 {
		data = data.With(h, f.Mean(data, h))
	}
	switch {
	case !slices.Contains(namedFeatures, choice):
		expression, err := formula.Parse(choice)
		if err != nil {
			return nil, err
		}
		return f.Build(expression, data)
	case h < 0:
		return f.FreeEnergy(data), nil
	case choice == "means":
		return data[h][0], nil
	}
	return f.Natural(data, h)[0], nil
}

func (m *Model) checkFeatures() error {
	named := slices.Contains(namedFeatures, m.cfg.Model.Features)
	if m.cfg.Model.SharedOnly && (!named || !m.hasStructure() || len(m.views) < 2) {
		return fault.Atf("model.shared_only", "this needs two or more views, hidden units as the features, and an energy with no term in three blocks")
	}
	if named {
		return nil
	}
	f := m.energy.On(graph.NewBuilder(m.energy.Dtype()))
	features, err := m.features(f, f.Observe(f.Inputs("data", passRows)...))
	if err != nil {
		return fault.Atf("model.features", "features are %s, or a formula: %w", strings.Join(namedFeatures, " or "), err)
	}
	if rows, _ := graph.Shape(features); rows != passRows {
		return fault.Atf("model.features", "a formula for the features must give a row for each row of the data")
	}
	return nil
}

// chooseUnits applies model.shared_only. If no unit is shared, all are kept, and training warns of it.
func (m *Model) chooseUnits() error {
	if !m.cfg.Model.SharedOnly {
		return nil
	}
	structure, _, err := m.structure()
	if err != nil {
		return err
	}
	for j, links := range structure.Links {
		if len(reach(links)) > 1 {
			m.units = append(m.units, j)
		}
	}
	return nil
}

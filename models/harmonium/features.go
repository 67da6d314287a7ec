package harmonium

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

// Encode returns the features that the options ask for: by default, the mean of each hidden unit given the row.
func (m *Model) Encode(ctx context.Context, data *dataset.Data) (_ mat.Matrix, err error) {
	defer memory.Recover(&err)
	rows, err := m.matrices(data, "")
	if err != nil {
		return nil, err
	}
	if err := m.checkRowsAlone(); err != nil {
		return nil, fault.Inputf("to give this model other features, run its config with model.init_from and train.epochs: 0; %w", fault.Keyed(err))
	}
	quantity := func(c *samplers.Chain, s objectives.State) *gorgonia.Node {
		if k := m.latentFeatures(); k >= 0 && m.energy.Conjugate(k) == nil && (m.hiddenUnits() == 0 || s[m.energy.Hidden()] != nil) {
			return c.Field.Mean(s, k)[0] // It has a draw's expectation, and less noise.
		}
		features, _ := m.features(c.Field, s) // checkFeatures has built them before.
		return features
	}
	features, err := m.encode(ctx, rows, quantity)
	if err != nil {
		return nil, err
	}
	if m.units != nil {
		features = features.TakeColumns(m.units)
	}
	return features.As(m.options.precision()), nil
}

func (m *Model) encode(ctx context.Context, rows []*dense.Matrix, quantity inference.Quantity) (*dense.Matrix, error) {
	isFactorModel, block := m.options.isFactorModel(), inference.NoBlock
	if !isFactorModel && !inference.Incomplete(rows) {
		return m.joint().Apply(ctx, rows, quantity)
	}
	if isFactorModel || m.options.Features == meanFeatures && m.hiddenUnits() > 0 {
		block = m.energy.Hidden()
		if f, err := m.factors(); err != nil {
			return nil, err
		} else if f != nil {
			return inferred(ctx, f, rows, m.hiddenUnits(), posteriorMean)
		}
	}
	if k := m.latentFeatures(); k >= 0 {
		block = k
	}
	expected, err := m.joint().Expect(ctx, rows, quantity, block)
	return expected.Matrix, err
}

// latentFeatures returns the index of the latent block that model.features names, or −1.
func (m *Model) latentFeatures() int {
	return slices.IndexFunc(m.energy.Views(), func(view layers.Block) bool { return view.Role == layers.Latent && view.Name == m.options.Features })
}

const meanFeatures = "means"

// namedFeatures are the values of model.features that are not formulas.
var namedFeatures = []string{meanFeatures, "pre-activations"}

// features builds what model.features asks for. Without hidden units, the named ones give way to the free energy.
func (m *Model) features(f *objectives.Field, data objectives.State) (*gorgonia.Node, error) {
	choice, h := m.options.Features, m.energy.Hidden()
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
	case choice == meanFeatures:
		return data[h][0], nil
	}
	return f.Natural(data, h)[0], nil
}

func (m *Model) checkFeatures() error {
	named := slices.Contains(namedFeatures, m.options.Features)
	if m.options.SharedOnly && (!named || !m.hasStructure() || len(m.views) < 2) {
		return fault.Atf("model.shared_only", "this needs two or more views, hidden units as the features, and an energy with no term in three blocks")
	}
	if named {
		return nil
	}
	f := m.energy.On(graph.NewBuilder(m.energy.Dtype()))
	features, err := m.features(f, f.Observe(f.Inputs("data", inference.PassRows)...))
	if err != nil {
		return fault.Atf("model.features", "features are %s, or a formula: %w", strings.Join(namedFeatures, " or "), err)
	}
	if rows, _ := graph.Shape(features); rows != inference.PassRows {
		return fault.Atf("model.features", "a formula for the features must give a row for each row of the data")
	}
	return nil
}

// checkRowsAlone refuses features that would depend on which rows are encoded together. It is apart from checkFeatures
// so that a model that was saved with such features still opens, to predict and to sample.
func (m *Model) checkRowsAlone() error {
	if slices.Contains(namedFeatures, m.options.Features) {
		return nil
	}
	// A second size of batch also exposes a parameter that was matched to the rows by their position.
	b := graph.NewBuilder(m.energy.Dtype())
	f := m.energy.On(b)
	views := f.Inputs("data", inference.PassRows+1)
	features, err := m.features(f, f.Observe(views...))
	if mixer := graph.MixesRows(features, views...); mixer != nil {
		err = fmt.Errorf("a row's features come from that row alone, so reduce along axis 1, as in sum(..., 1); "+
			"the rows of a batch are mixed by %s", b.Describe(mixer))
	}
	return fault.At("model.features", err)
}

// FeatureUnits returns the hidden unit behind each feature. It is nil if the features are a formula's, or there are no such units.
func (m *Model) FeatureUnits() []int {
	if m.energy.Hidden() < 0 || !slices.Contains(namedFeatures, m.options.Features) {
		return nil
	}
	units := slices.Clone(m.units)
	if units == nil {
		for j := range m.energy.Blocks()[m.energy.Hidden()].Size {
			units = append(units, j)
		}
	}
	return units
}

// chooseUnits applies model.shared_only. If no unit is shared, all are kept, and training warns of it.
func (m *Model) chooseUnits() error {
	if !m.options.SharedOnly {
		return nil
	}
	structure, _, err := m.readStructure()
	if err != nil {
		return err
	}
	for j := range structure.Links {
		if len(structure.Reach(j)) > 1 {
			m.units = append(m.units, j)
		}
	}
	return nil
}

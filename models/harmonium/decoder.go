package harmonium

import (
	"context"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/design"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/objectives"
)

var _ models.Decoder = (*Model)(nil)

// Decode returns a view's means given the hidden units. The features must be the means or the pre-activations of all
// those, and the view must depend on nothing else.
func (m *Model) Decode(ctx context.Context, features mat.Matrix, view string) (_ dataset.View, err error) {
	defer memory.Recover(&err)
	target := slices.Index(m.Names(), view)
	if target < 0 {
		return dataset.View{}, fault.Inputf("there is no view %q; the views are %s", view, strings.Join(m.Names(), ", "))
	}
	b := graph.NewBuilder(m.energy.Dtype())
	input, mean, err := m.decoder(b, target)
	if err != nil {
		return dataset.View{}, err
	}
	given, err := design.Features(features, m.hiddenUnits())
	if err != nil {
		return dataset.View{}, err
	}
	program, err := b.Compile(setting.Engine(m.options.Engine), []*gorgonia.Node{mean})
	if err != nil {
		return dataset.View{}, err
	}
	own, batch := m.Views[target], dense.FromTensor(program.Value(input))
	x := dense.New(batch.Precision(), given.Rows, own.Width)
	err = dense.Windows(ctx, []*dense.Matrix{batch}, []*dense.Matrix{given.As(batch.Precision())}, func(first, count int) error {
		err := program.RunAll()
		x.Slice(first, first+count).CopyFrom(dense.FromTensor(program.Value(mean)).Slice(0, count))
		return err
	})
	if err == nil && notFinite(x.Largest()) {
		err = fault.Inputf("the features are so large that %s overflows; give those that the model encodes", view)
	}
	return dataset.View{Name: view, Rows: x.As(m.options.precision()), Columns: own.Columns, Shape: own.Shape}, err
}

// decoder builds a view's means from an input for a batch of features.
func (m *Model) decoder(b *graph.Builder, view int) (features, mean *gorgonia.Node, err error) {
	h, name := m.energy.Hidden(), m.Views[view].Name
	switch {
	case h < 0 || m.energy.Conjugate(view) != nil:
		return nil, nil, fault.Inputf("decoding %s needs hidden units, and an energy that is affine in that view; try predict or sample", name)
	case m.units != nil || !slices.Contains(namedFeatures, m.options.Features):
		return nil, nil, fault.Inputf("with model.shared_only or a formula in model.features, the features do not determine the hidden units; try reconstruct")
	}
	f, block := m.energy.On(b), m.energy.Blocks()[h]
	features = b.Input("features", inference.PassRows, block.Size)

	// Whatever the features do not determine is an input of its own, on which the result must not depend.
	var unknown []*gorgonia.Node
	state := make(objectives.State, len(m.energy.Blocks()))
	for k, other := range m.energy.Blocks() {
		for range other.NumStatistics() {
			state[k] = append(state[k], b.Input("unknown."+other.Name, inference.PassRows, other.Size))
		}
		unknown = append(unknown, state[k]...)
	}
	state[h] = append(layers.Stats{features}, state[h][1:]...)
	if m.options.Features != meanFeatures {
		state[h] = block.Conditional().Mean(b, append(layers.Stats{features}, f.Natural(state, h)[1:]...))
	}
	if mean = f.Mean(state, view)[0]; b.Err() == nil && graph.DependsOn(mean, unknown...) {
		return nil, nil, fault.Inputf("in this energy %s depends on more than the features, such as another view; try reconstruct", name)
	}
	return features, mean, b.Err()
}

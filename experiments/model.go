package experiments

import (
	"context"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// Model is a saved model with its preprocessing. It is not safe for concurrent use.
//
// Views are float32 or float64 matrices by name, with a row for each sample, in the units of the
// training files. To a harmonium, NaN is a missing cell and a view left out is a missing view.
type Model struct{ saved *runner.Saved }

// Open loads a run's folder, or a model.npz by itself.
func Open(path string) (*Model, error) {
	saved, err := runner.Open(path)
	if err != nil {
		return nil, err
	}
	return &Model{saved}, nil
}

// Views returns the names of the model's views.
func (m *Model) Views() []string { return m.saved.Names() }

// Encode returns the features of each row.
func (m *Model) Encode(ctx context.Context, views map[string]*tensor.Dense) (*tensor.Dense, error) {
	given, err := m.blocks(views)
	if err != nil {
		return nil, err
	}
	x, err := m.saved.Encode(ctx, given)
	if err != nil {
		return nil, err
	}
	return x.Tensor(), nil
}

// Warnings tells what fell short in the calls of Encode so far, such as a sparse code that did not converge.
func (m *Model) Warnings() []string { return m.saved.Warnings() }

// Predict returns a harmonium's expected value of the target view given the others,
// with its preprocessing undone as far as that has an inverse.
func (m *Model) Predict(ctx context.Context, views map[string]*tensor.Dense, target string) (*tensor.Dense, error) {
	given, err := m.blocks(views)
	if err != nil {
		return nil, err
	}
	x, _, err := m.saved.Predict(ctx, given, target)
	if err != nil {
		return nil, err
	}
	return x.Tensor(), nil
}

func (m *Model) blocks(views map[string]*tensor.Dense) (map[string]dataset.Block, error) {
	given := map[string]dataset.Block{}
	for name, t := range views {
		if t == nil || t.Dims() != 2 || t.Dtype() != tensor.Float32 && t.Dtype() != tensor.Float64 {
			return nil, fault.Inputf("view %s: give a float32 or float64 matrix, with a row for each sample", name)
		}
		if t.IsMaterializable() { // A slice or a transpose, whose memory is not row by row.
			t = t.Materialize().(*tensor.Dense)
		}
		if t.DataOrder().IsColMajor() {
			return nil, fault.Inputf("view %s: give a row-major matrix", name)
		}
		given[name] = dataset.Block{Matrix: dense.FromTensor(t).As(m.saved.Config.Elements())}
	}
	return given, nil
}

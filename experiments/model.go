package experiments

import (
	"context"
	"fmt"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

// Model is a saved model with its preprocessing. It is not safe for concurrent use.
//
// Views are float32 or float64 matrices by name, with a row for each sample, in the units of the
// training files. To a harmonium, NaN is a missing cell and a view left out is a missing view.
type Model struct{ saved *runner.Saved }

// Open loads a run's folder, or a model.npz by itself.
func Open(path string) (*Model, error) { return OpenWith(path) }

// OpenWith is Open with some options of inference changed, each by a key=value as -set takes it, such as
// "model.missing.sweeps=1000". Any other key is an error that lists them.
func OpenWith(path string, set ...string) (_ *Model, err error) {
	defer memory.Recover(&err)
	saved, err := runner.Open(path, set...)
	if err != nil {
		return nil, err
	}
	return &Model{saved}, nil
}

// Views returns the names of the model's views.
func (m *Model) Views() []string { return m.saved.Names() }

// Encode returns the features of each row.
func (m *Model) Encode(ctx context.Context, views map[string]*tensor.Dense) (_ *tensor.Dense, err error) {
	defer memory.Recover(&err)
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
func (m *Model) Predict(ctx context.Context, views map[string]*tensor.Dense, target string) (_ *tensor.Dense, err error) {
	defer memory.Recover(&err)
	given, err := m.blocks(views)
	if err != nil {
		return nil, err
	}
	x, err := m.saved.Predict(ctx, given, target)
	if err != nil {
		return nil, err
	}
	return x.Matrix.Tensor(), nil
}

// Decode returns the expected value of the target view given some features, in the same units as Predict.
// The target may be "" if there is one view.
func (m *Model) Decode(ctx context.Context, features *tensor.Dense, target string) (_ *tensor.Dense, err error) {
	defer memory.Recover(&err)
	given := dataset.Of(features)
	if err := given.Validate(); err != nil {
		return nil, err
	}
	x, err := m.saved.Decode(ctx, given.Views[0].Rows, target)
	if err != nil {
		return nil, err
	}
	return x.Matrix.Tensor(), nil
}

// Reconstruct takes rows to the model's features and back to the target view, which may be "" if there is only one.
// A model of patches takes a tensor of pictures of any size, and gives one.
func (m *Model) Reconstruct(ctx context.Context, views map[string]*tensor.Dense, target string) (_ *tensor.Dense, err error) {
	defer memory.Recover(&err)
	given, err := m.blocks(views)
	if err != nil {
		return nil, err
	}
	x, err := m.saved.Reconstruct(ctx, given, target)
	if err != nil {
		return nil, err
	}
	rebuilt := x.Matrix.Tensor()
	if axes := x.Axes(); axes != nil {
		err = rebuilt.Reshape(append([]int{x.Len()}, axes...)...)
	}
	return rebuilt, err
}

// Classification is a classifier's answer for some rows.
type Classification struct {
	Labels  []string // each row's class, which is that of its first largest score
	Classes []string
	Scores  *tensor.Dense // rows × classes
}

// Classify labels rows with a classifier that the model's run has kept. using names its evaluator, or a variant such as
// "knn.10"; "" asks for the first that uses the model's features.
func (m *Model) Classify(ctx context.Context, views map[string]*tensor.Dense, using string) (_ *Classification, err error) {
	defer memory.Recover(&err)
	given, err := m.blocks(views)
	if err != nil {
		return nil, err
	}
	classifier, err := m.saved.Classifier(using)
	if err != nil {
		return nil, err
	}
	labeled, err := classifier.Classify(ctx, given)
	if err != nil {
		return nil, err
	}
	c := &Classification{Classes: labeled.Classes, Scores: labeled.Matrix.Tensor()}
	for _, label := range labeled.Labels {
		c.Labels = append(c.Labels, labeled.Classes[label])
	}
	return c, nil
}

// Fitted returns the model itself, for whatever else it can do: a *harmonium.Model, for instance, has a structure and
// a likelihood. It takes rows as Preprocess returns them.
func (m *Model) Fitted() models.Model { return m.saved.Model }

// Preprocess takes rows through the steps that the model's training rows went through.
func (m *Model) Preprocess(ctx context.Context, views map[string]*tensor.Dense) (_ *dataset.Data, err error) {
	defer memory.Recover(&err)
	given, err := m.blocks(views)
	if err != nil {
		return nil, err
	}
	return m.saved.Preprocess(ctx, given)
}

func (m *Model) blocks(views map[string]*tensor.Dense) (map[string]splits.Block, error) {
	given := map[string]splits.Block{}
	for name, t := range views {
		data := dataset.Of(t)
		if err := data.Validate(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		given[name] = splits.Block{Matrix: dense.From(data.Views[0].Rows).As(m.saved.Precision(name)), Shape: data.Views[0].Shape}
	}
	return given, nil
}

package models_test

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/harmonium"
	"github.com/harmonium/harmonium/models/sparsecoding"
	"github.com/harmonium/harmonium/registry"
)

// stack is a kind of model that holds others, written against the exported names alone: a harmonium on the views, and
// a dictionary on its features. It shows that one model can train, store and load another.
type stack struct {
	Lower int `option:"lower" min:"1"`
	Upper int `option:"upper" min:"1"`
}

func init() {
	models.Kinds.Register("test-stack", "a dictionary on a harmonium", func() models.Kind { return &stack{Lower: 4, Upper: 3} })
}

var layerNames = []string{"lower", "upper"}

func (s *stack) Prepare(job *models.Job) (models.Trainer, error) {
	return &stacked{Info: job.Info, options: s, job: job}, nil
}

func (s *stack) Load(info *models.Info, a *models.Archive) (models.Model, error) {
	m := &stacked{Info: info}
	return m, m.Restore(a)
}

// stacked is both the model and its trainer, each of whose epochs fits one layer.
type stacked struct {
	*models.Info
	options *stack
	job     *models.Job
	layers  []models.Model
}

func (*stacked) Schedule() models.Schedule          { return models.Schedule{Epochs: len(layerNames)} }
func (*stacked) EndEpoch(int) (models.Epoch, error) { return models.Epoch{}, nil }
func (m *stacked) Model() (models.Model, error)     { return m, nil }

func (m *stacked) Step(ctx context.Context, batch models.Batch) error {
	lower := harmonium.DWH(m.options.Lower)
	lower.Epochs = new(3)
	kinds := []registry.Choice[models.Kind]{{Name: "dwh", Part: lower}, {Part: sparsecoding.New(m.options.Upper)}}
	data, err := m.through(ctx, m.job.Data)
	if err != nil {
		return err
	}
	layer, err := models.Fit(ctx, kinds[batch.Epoch], data, m.job.Stream.Fork(layerNames[batch.Epoch]))
	if err == nil {
		m.layers = append(m.layers, layer)
	}
	return err
}

func (m *stacked) through(ctx context.Context, data *dataset.Data) (*dataset.Data, error) {
	for _, layer := range m.layers {
		features, err := layer.Encode(ctx, data)
		if err != nil {
			return nil, err
		}
		data = dataset.Of(features)
	}
	return data, nil
}

func (m *stacked) Encode(ctx context.Context, data *dataset.Data) (mat.Matrix, error) {
	data, err := m.through(ctx, data)
	if err != nil {
		return nil, err
	}
	return data.Views[0].Rows, nil
}

func (m *stacked) Store(a *models.Archive) error {
	err := a.PutJSON("stack.layers", len(m.layers))
	for i, layer := range m.layers {
		err = errors.Join(err, a.Under(layerNames[i]).PutModel(layer))
	}
	return err
}

func (m *stacked) Restore(a *models.Archive) error {
	var count int
	err := a.JSON("stack.layers", &count)
	for i := 0; i < count && err == nil; i++ {
		var layer models.Model
		layer, err = a.Under(layerNames[i]).Model()
		m.layers = append(m.layers, layer)
	}
	return err
}

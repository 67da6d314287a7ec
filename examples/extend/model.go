package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

// kMeans is a kind of model: mini-batch k-means (Sculley, 2010), whose features say how much nearer than average a row
// is to each centroid (Coates, Lee and Ng, 2011). It takes the first view.
type kMeans struct {
	Hidden int `option:"hidden" help:"centroids" min:"1"`
	Epochs int `option:"epochs" section:"train" help:"passes over the data" min:"0"`
	Batch  int `option:"batch" section:"train" help:"rows in a step" min:"1"`
}

// Prepare starts the centroids at random rows.
func (k *kMeans) Prepare(job *models.Job) (models.Trainer, error) {
	views, err := job.Info.Align(job.Data)
	if err != nil {
		return nil, err
	}
	if job.Data.Len() < k.Hidden || math.IsNaN(mat.Sum(views[0].Rows)) {
		return nil, fmt.Errorf("%w: k-means needs a row for each of its %d centroids, and no missing cells", models.ErrInput, k.Hidden)
	}
	t := &kMeansTrainer{options: k, rows: views[0].Rows, model: k.newModel(job.Info), counts: mat.NewDense(k.Hidden, 1, nil)}
	for j, i := range job.Stream.Rand().Perm(job.Data.Len())[:k.Hidden] {
		t.model.centroids.SetRow(j, mat.Row(nil, i, t.rows))
	}
	return t, nil
}

// Load rebuilds a saved model.
func (k *kMeans) Load(info *models.Info, a *models.Archive) (models.Model, error) {
	m := k.newModel(info)
	return m, a.Fill(m.centroids, "centroids")
}

func (k *kMeans) newModel(info *models.Info) *codebook {
	return &codebook{Info: info, centroids: mat.NewDense(k.Hidden, info.Views[0].Width, nil)}
}

// codebook is the trained model.
type codebook struct {
	*models.Info
	centroids *mat.Dense
}

func (c *codebook) distances(row []float64) []float64 {
	count, _ := c.centroids.Dims()
	distances := make([]float64, count)
	for j := range distances {
		distances[j] = floats.Distance(row, c.centroids.RawRowView(j), 2)
	}
	return distances
}

func (c *codebook) Encode(_ context.Context, data *dataset.Data) (mat.Matrix, error) {
	views, err := c.Align(data)
	if err != nil {
		return nil, err
	}
	count, _ := c.centroids.Dims()
	features := mat.NewDense(data.Len(), count, nil)
	for i := range data.Len() {
		distances := c.distances(mat.Row(nil, i, views[0].Rows))
		mean := stat.Mean(distances, nil)
		for j, distance := range distances {
			features.Set(i, j, max(0, mean-distance))
		}
	}
	return features, nil
}

func (c *codebook) Store(a *models.Archive) error {
	a.Put("centroids", c.centroids)
	return nil
}

// Describe is optional. With it, the report shows the centroids as pictures.
func (c *codebook) Describe() (*models.Findings, error) {
	view := c.Views[0]
	return &models.Findings{Noun: "centroid", Filters: []models.Filters{{View: view.Name, Shape: view.Shape, Weights: c.centroids}}}, nil
}

// kMeansTrainer does the steps. The library's loop shuffles the rows, keeps the history and saves checkpoints.
type kMeansTrainer struct {
	options *kMeans
	rows    mat.Matrix
	model   *codebook
	counts  *mat.Dense // of the rows that each centroid has been given
	squares float64    // the sum of the squared distances in this epoch
}

func (t *kMeansTrainer) Schedule() models.Schedule {
	rows, _ := t.rows.Dims()
	return models.Schedule{Epochs: t.options.Epochs, Rows: rows, Batch: t.options.Batch, Shuffle: true}
}

// Step keeps each centroid at the mean of all the rows that it has been nearest to.
func (t *kMeansTrainer) Step(_ context.Context, batch models.Batch) error {
	for _, i := range batch.Rows {
		row := mat.Row(nil, i, t.rows)
		distances := t.model.distances(row)
		j := floats.MinIdx(distances)
		t.squares += distances[j] * distances[j]
		t.counts.Set(j, 0, t.counts.At(j, 0)+1)
		centroid := t.model.centroids.RawRowView(j)
		floats.Sub(row, centroid)
		floats.AddScaled(centroid, 1/t.counts.At(j, 0), row)
	}
	return nil
}

func (t *kMeansTrainer) EndEpoch(int) (models.Epoch, error) {
	rows, _ := t.rows.Dims()
	figure := models.Figure{Name: "squared_distance", Value: t.squares / float64(rows)}
	t.squares = 0
	return models.Epoch{Figures: []models.Figure{figure}}, nil
}

func (t *kMeansTrainer) Model() (models.Model, error) { return t.model, nil }

func (t *kMeansTrainer) Store(a *models.Archive) error {
	a.Put("counts", t.counts)
	return errors.Join(t.model.Store(a), a.PutJSON("squares", t.squares))
}

func (t *kMeansTrainer) Restore(a *models.Archive) error {
	return errors.Join(a.Fill(t.counts, "counts"), a.Fill(t.model.centroids, "centroids"), a.JSON("squares", &t.squares))
}

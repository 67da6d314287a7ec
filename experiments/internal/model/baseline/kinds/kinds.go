// Package kinds registers the baselines as types of model. It stands apart from them because the
// evaluators use the baselines, and the config, which this package reads, holds the evaluators.
package kinds

import (
	"context"
	"fmt"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/experiments/internal/model/baseline"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

const defaultHidden = 100

func init() {
	learn.Kinds.Register("raw", "the preprocessed views, side by side", func() learn.Kind { return &raw{} })
	learn.Kinds.Register("pca", "principal components of the views, or of patches", func() learn.Kind { return &pca{} })
	learn.Kinds.Register("cca", "regularised multi-view canonical correlation analysis", func() learn.Kind { return &cca{} })
	learn.Kinds.Register("sparse-filtering", "sparse filtering, by L-BFGS", func() learn.Kind { return &filtering{} })
}

type raw struct{}

func (raw) Prepare(job *learn.Job) (learn.Trainer, error) {
	// An unlabeled source teaches this model nothing, and need not be as wide as the rows that it encodes.
	m, err := baseline.FitRaw(job.Data.Train.Views)
	if err != nil {
		return nil, fault.At("model.type", err)
	}
	return &direct{fit: func(context.Context, *model.Findings) (model.Fitted, error) { return m, nil }}, nil
}

func (raw) Load(_ *config.Config, _ []learn.View, a *store.Archive) (model.Fitted, error) {
	return baseline.LoadRaw(a)
}

// projected loads any model that is a baseline.Projection.
type projected struct{}

func (projected) Load(cfg *config.Config, _ []learn.View, a *store.Archive) (model.Fitted, error) {
	return baseline.LoadProjection(a, cfg.Model.Patches != nil, cfg.Elements())
}

func learningRows(job *learn.Job) (*baseline.Rows, error) {
	rows, err := baseline.NewRows(job.Data.Names, job.Data.Learning().Views, job.Config.Model.Patches, job.Config.Elements(), job.Stream)
	if err != nil {
		return nil, fault.At("model", err)
	}
	if rows.X.Rows < 2 {
		return nil, fault.Atf("data", "%s needs at least 2 rows to learn from", job.Config.Model.Type)
	}
	return rows, nil
}

// components returns the learning rows, and how many components to find in them.
func components(job *learn.Job) (*baseline.Rows, int, error) {
	rows, err := learningRows(job)
	if err != nil {
		return nil, 0, err
	}
	most := rows.MostComponents()
	k := job.Config.Model.HiddenOr(min(defaultHidden, most))
	if k < 1 || k > most {
		return nil, 0, fault.Atf("model.hidden", "%d rows of %d columns have from 1 to %d components, not %d", rows.X.Rows, rows.X.Cols, most, k)
	}
	return rows, k, nil
}

type pca struct{ projected }

func (pca) Prepare(job *learn.Job) (learn.Trainer, error) {
	rows, k, err := components(job)
	if err != nil {
		return nil, err
	}
	return &direct{fit: func(_ context.Context, found *model.Findings) (model.Fitted, error) {
		m, explained, err := baseline.PCA(rows, k)
		found.Metrics["explained"] = explained
		found.Summary = []string{fmt.Sprintf("%d principal components hold %.1f%% of the variance.", k, 100*explained)}
		return m, err
	}}, nil
}

type cca struct{ projected }

func (cca) Prepare(job *learn.Job) (learn.Trainer, error) {
	if len(job.Views) < 2 {
		return nil, fault.Atf("model.type", "cca relates two or more views, and there is one; use pca")
	}
	rows, k, err := components(job)
	if err != nil {
		return nil, err
	}
	return &direct{fit: func(ctx context.Context, _ *model.Findings) (model.Fitted, error) {
		return baseline.CCA(ctx, rows, k, job.Config.Model.Shrinkage)
	}}, nil
}

// direct trains a model that has a closed form. It has no state to checkpoint, since it takes one step.
type direct struct {
	fit    func(context.Context, *model.Findings) (model.Fitted, error)
	fitted model.Fitted
	found  *model.Findings
}

func (d *direct) Step(ctx context.Context) (learn.Progress, error) {
	found := &model.Findings{Metrics: map[string]float64{"steps": 0}}
	fitted, err := d.fit(ctx, found)
	if err != nil {
		return learn.Progress{}, err
	}
	d.fitted, d.found = fitted, found
	return learn.Progress{Done: 1, Total: 1, Stopped: "solved directly"}, nil
}

func (*direct) Save(*store.Archive) error    { return nil }
func (*direct) Restore(*store.Archive) error { return nil }

func (d *direct) Finish() (model.Fitted, *model.Findings, error) {
	if d.fitted == nil { // after a checkpoint that was taken once training was over
		if _, err := d.Step(context.Background()); err != nil {
			return nil, nil, err
		}
	}
	return d.fitted, d.found, nil
}

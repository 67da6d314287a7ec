package kinds

import (
	"context"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/experiments/internal/model/baseline"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/optim"
)

const filteringEpochs = 100

type filtering struct{ projected }

func (filtering) Prepare(job *learn.Job) (learn.Trainer, error) {
	rows, err := learningRows(job)
	if err != nil {
		return nil, err
	}
	k := job.Config.Model.HiddenOr(defaultHidden)
	if k < 2 {
		return nil, fault.Atf("model.hidden", "sparse filtering sets features against each other, so it needs at least 2")
	}
	engine := graph.Fast
	if job.Config.Train.Engine == "tape" {
		engine = graph.Tape
	}
	f, err := baseline.NewFiltering(rows, k, engine, job.Stream)
	if err != nil {
		return nil, err
	}
	if job.Start != nil {
		if err := f.SetWeights(job.Start); err != nil {
			return nil, fault.At("model.init_from", err)
		}
	}
	return &filteringTrainer{Filtering: f, total: config.Settle(&job.Config.Train.Epochs, filteringEpochs)}, nil
}

// filteringTrainer counts a step of L-BFGS as an epoch.
type filteringTrainer struct {
	*baseline.Filtering
	done, total int
}

func (t *filteringTrainer) Step(ctx context.Context) (learn.Progress, error) {
	var epoch []learn.Figure
	if t.stopped() == "" {
		if err := t.Filtering.Step(ctx); err != nil {
			return learn.Progress{Done: t.done, Total: t.total}, err
		}
		t.done++
		epoch = []learn.Figure{{Name: "objective", Value: t.Solver.Loss()}}
	}
	return learn.Progress{Done: t.done, Total: t.total, Epoch: epoch, Stopped: t.stopped()}, nil
}

func (t *filteringTrainer) stopped() string {
	if status := t.Solver.Status(); status != optim.OutOfSteps || t.done >= t.total {
		return status.String()
	}
	return ""
}

func (t *filteringTrainer) Save(a *store.Archive) error {
	a.PutInt("solver.steps", t.done)
	return t.Filtering.Save(a)
}

func (t *filteringTrainer) Restore(a *store.Archive) (err error) {
	if t.done, err = a.Int("solver.steps"); err != nil {
		return err
	}
	return t.Filtering.Restore(a)
}

func (t *filteringTrainer) Finish() (model.Fitted, *model.Findings, error) {
	m, loss, err := t.Projection()
	if err != nil {
		return nil, nil, err
	}
	return m, &model.Findings{
		Metrics:   map[string]float64{"steps": float64(t.done), "objective": loss},
		Objective: "mean(sum(g, 1) / norm2(g, 1)), with g = f / norm2(f, 0) and f = sqrt((x @ W)^2 + 1e-8)",
	}, nil
}

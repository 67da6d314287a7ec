package models_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// scripted is a kind whose only parameter counts its epochs, and whose validation score is read from a list.
type scripted struct {
	*models.Info
	scores, checks []float64
	doubt          float64
	isLoss         bool
	epochs         int
	learned, met   *dataset.Data
}

func (s *scripted) Prepare(job *models.Job) (models.Trainer, error) {
	s.Info, s.learned = job.Info, job.Data
	return s, nil
}
func (*scripted) Load(*models.Info, *models.Archive) (models.Model, error) {
	return nil, errors.ErrUnsupported
}
func (s *scripted) Schedule() models.Schedule                { return models.Schedule{Epochs: len(s.scores)} }
func (s *scripted) Step(context.Context, models.Batch) error { s.epochs++; return nil }
func (*scripted) EndEpoch(int) (models.Epoch, error)         { return models.Epoch{}, nil }
func (s *scripted) Model() (models.Model, error)             { return s, nil }
func (s *scripted) Store(a *models.Archive) error            { return a.PutJSON("epochs", s.epochs) }
func (s *scripted) Restore(a *models.Archive) error          { return a.JSON("epochs", &s.epochs) }
func (*scripted) Encode(context.Context, *dataset.Data) (mat.Matrix, error) {
	return nil, errors.ErrUnsupported
}

func (s *scripted) Measure(_ string, rows *dataset.Data) (*models.Measure, error) {
	s.met = rows
	measure := &models.Measure{Metric: "score", IsLoss: s.isLoss, Score: func() (float64, error) { return s.scores[s.epochs-1], nil }}
	if s.checks != nil {
		measure.Check = func() (float64, float64, error) { return s.checks[s.epochs-1], s.checks[s.epochs-1] + s.doubt, nil }
	}
	return measure, nil
}

func (s scripted) fit(t *testing.T, data *dataset.Data, options ...models.Option) (*scripted, error) {
	m, err := models.Fit(t.Context(), registry.Choice[models.Kind]{Name: "scripted", Part: &s}, data, random.New(1), options...)
	fitted, _ := m.(*scripted)
	return fitted, err
}

// stopAt ends training with a checkpoint after a step.
func stopAt(step int, path string) models.Option {
	return models.WithHook(func(t *models.Training) error {
		if t.Progress().Step < step {
			return nil
		}
		return errors.Join(errEnough, t.Checkpoint(path))
	})
}

func TestTheMonitorKeepsTheBestEpochAndStopsWithPatience(t *testing.T) {
	nan := math.NaN()
	for name, c := range map[string]struct {
		kind        scripted
		monitor     models.Monitor
		best, steps int
	}{
		"patience runs out":     {scripted{scores: []float64{1, 3, 2, 2, 9}}, models.Monitor{Patience: 2}, 2, 4},
		"patience is enough":    {scripted{scores: []float64{1, 3, 2, 2, 9, 1}}, models.Monitor{Patience: 3}, 5, 6},
		"never stop":            {scripted{scores: []float64{5, 3, 2, 2, 4}}, models.Monitor{}, 1, 5},
		"a loss":                {scripted{scores: []float64{5, 3, 4, 4, 1}, isLoss: true}, models.Monitor{Patience: 2}, 2, 4},
		"a tie is no better":    {scripted{scores: []float64{1, 1, 1, 1}}, models.Monitor{Patience: 2}, 1, 3},
		"no score is no best":   {scripted{scores: []float64{nan, -4, math.Inf(1), -5}}, models.Monitor{}, 2, 4},
		"a peak that stands":    {scripted{scores: []float64{1, 5, 2, 2, 3}, checks: []float64{1, 4.5, 2, 2, 3}}, models.Monitor{Patience: 2}, 2, 4},
		"a peak in doubt":       {scripted{scores: []float64{1, 5, 2, 2, 3, 1}, checks: []float64{1, 5, 2, 2, 3, 3}, doubt: 4}, models.Monitor{Patience: 2}, 6, 6},
		"a false peak":          {scripted{scores: []float64{1, 9, 2, 2, 3, 1}, checks: []float64{1, 3, 2, 2, 3, 1}}, models.Monitor{Patience: 2}, 5, 6},
		"every third, and last": {scripted{scores: []float64{1, 9, 2, 9, 3}}, models.Monitor{Every: 3}, 5, 5},
	} {
		t.Run(name, func(t *testing.T) {
			path, monitor := filepath.Join(t.TempDir(), "checkpoint.npz"), models.WithMonitor(&c.monitor)
			check := func(m *scripted, err error) {
				t.Helper()
				if got := modeltest.Must(m, err).Training.Metrics; m.epochs != c.best || got["best_epoch"] != float64(c.best) ||
					got["steps"] != float64(c.steps) || got["monitor.score"] != c.kind.scores[c.best-1] {
					t.Errorf("the parameters are of epoch %d, with %v; want epoch %d of %d", m.epochs, got, c.best, c.steps)
				}
			}
			check(c.kind.fit(t, twoViews(40), monitor))
			for step := 1; step <= c.steps; step++ {
				if _, err := c.kind.fit(t, twoViews(40), monitor, stopAt(step, path)); !errors.Is(err, errEnough) {
					t.Fatal(err)
				}
				check(c.kind.fit(t, twoViews(40), monitor, models.FromCheckpoint(path)))
			}
		})
	}
}

func TestValidationRowsAreNeverLearnedFrom(t *testing.T) {
	kind, monitor := scripted{scores: []float64{1}}, models.WithMonitor(&models.Monitor{})
	firstColumn := func(d *dataset.Data) []float64 { return mat.Col(nil, 0, d.Views[0].Rows) }

	m := modeltest.Must(kind.fit(t, twoViews(50), monitor, models.WithTest(twoViews(3))))
	both := slices.Sorted(slices.Values(slices.Concat(firstColumn(m.learned), firstColumn(m.met))))
	if m.met.Len() != 10 || !slices.Equal(both, slices.Sorted(slices.Values(firstColumn(twoViews(50))))) {
		t.Errorf("%d rows to learn from and %d set aside are not the 50, each once", m.learned.Len(), m.met.Len())
	}
	if m = modeltest.Must(kind.fit(t, twoViews(50), monitor, models.WithValidation(twoViews(7)))); m.learned.Len() != 50 || m.met.Len() != 7 {
		t.Errorf("with 7 validation rows, it learns from %d and is scored on %d", m.learned.Len(), m.met.Len())
	}
	if m = modeltest.Must(kind.fit(t, twoViews(50), models.WithValidation(twoViews(7)))); m.learned.Len() != 50 || m.met != nil {
		t.Error("rows were set aside or scored without a monitor")
	}
	_, err := kind.fit(t, twoViews(4), monitor)
	modeltest.Mentions(t, err, "train.monitor", "too few")
}

func TestMonitoringLeavesTheCourseOfTrainingAlone(t *testing.T) {
	data, held := twoViews(40), models.WithValidation(twoViews(60))
	for _, name := range []string{"rbm", "sa-mvh", "energy", "sparse-coding", "sparse-filtering"} {
		t.Run(name, func(t *testing.T) {
			var history models.History
			record := models.WithHook(func(t *models.Training) error { history = t.Progress().History; return nil })
			modeltest.Must(models.Fit(t.Context(), quick(name), data, random.New(1), held, record))
			plain := history
			monitor, path := models.WithMonitor(&models.Monitor{}), filepath.Join(t.TempDir(), "checkpoint.npz")
			whole := modeltest.Must(models.Fit(t.Context(), quick(name), data, random.New(1), held, record, monitor))
			for i, row := range history.Rows {
				if last := len(row) - 1; !slices.Equal(row[:last], plain.Rows[i]) || math.IsNaN(row[last]) {
					t.Fatalf("the history %v has %v with a monitor, and %v without", history.Columns, row, plain.Rows[i])
				}
			}
			if _, err := models.Fit(t.Context(), quick(name), data, random.New(1), held, monitor, stopAt(4, path)); !errors.Is(err, errEnough) {
				t.Fatal(err)
			}
			resumed := modeltest.Must(models.Fit(t.Context(), quick(name), data, random.New(1), held, monitor, models.FromCheckpoint(path)))
			if !mat.Equal(features(t, resumed, data), features(t, whole, data)) {
				t.Error("the resumed run ends elsewhere")
			}
			_, err := models.Fit(t.Context(), quick(name), data, random.New(1), held, models.FromCheckpoint(path))
			modeltest.Mentions(t, err, "train.monitor has changed")
			_, err = models.Fit(t.Context(), quick(name), data, random.New(1), models.WithMonitor(&models.Monitor{Metric: "auc"}))
			modeltest.Mentions(t, err, "train.monitor.metric", "auc")
		})
	}
	_, err := models.Fit(t.Context(), quick("pca"), data, random.New(1), models.WithMonitor(&models.Monitor{}))
	modeltest.Mentions(t, err, "solved in one step")
}

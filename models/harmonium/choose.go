package harmonium

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

// tryFunc runs trials on held-out rows, as in models.Chooser.
type tryFunc = func(trials ...models.Trial) ([]models.Outcome, error)

const (
	// A preset's length is put to the test unless the data have this many rows for each hidden unit, or fewer than this in all.
	ampleRowsPerUnit, fewestRowsToChoose = 50, 20
	// Training is too long if its end gives up this share of the gain over the columns' means that its best epoch had.
	mostGainLost = 0.1
	// Errors of imputation that differ by less than this share of the trivial one are taken as equal.
	imputeNoise = 0.02
)

// mayOverfit reports whether the default length of a preset's training needs a trial.
func (t *trainer) mayOverfit() bool {
	o := t.options
	return o.name != energyName && o.InitFrom == "" && t.data[0].Rows >= fewestRowsToChoose && !t.hasAmpleRows() && t.model.canImpute() &&
		!o.HasStates() && o.discriminative() == nil
}

func (t *trainer) hasAmpleRows() bool { return t.data[0].Rows >= ampleRowsPerUnit*t.options.Hidden }

// Choose implements models.Chooser. It keeps the usual length, which features and switches need, unless it plainly overfits. Stopping at the best
// epoch would not do: schedules and penalties go by the share of training that is done, so a shorter run is planned anew.
func (t *trainer) Choose(try tryFunc) (models.Kind, *models.Findings, error) {
	usual := *t.options.Epochs
	trial := func(epochs int, judge func(errors []float64, best int) float64) models.Trial {
		o := *t.options
		o.Epochs = &epochs
		return models.Trial{Options: &o, Monitor: &models.Monitor{Metric: imputeMetric},
			Judge: func(_ context.Context, _ models.Model, _ *dataset.Data, p models.Progress) (models.Outcome, error) {
				if p.BestEpoch == 0 {
					return models.Outcome{}, errors.New("no epoch had a score")
				}
				var curve []float64
				for _, row := range p.History.Rows {
					curve = append(curve, row[len(row)-1])
				}
				score := judge(curve, p.BestEpoch)
				return models.Outcome{Low: score, High: score}, nil
			}}
	}
	found, err := try(trial(usual, func(errors []float64, best int) float64 {
		lowest, last := errors[best-1], errors[len(errors)-1]
		if gain := 1 - lowest; gain > imputeNoise && last-lowest > max(mostGainLost*gain, imputeNoise) {
			return float64(best)
		}
		return float64(usual)
	}))
	if err != nil || !(found[0].Low < float64(usual)) {
		return t.options, nil, err
	}
	last := func(errors []float64, _ int) float64 { return -errors[len(errors)-1] }
	shorter := []models.Trial{trial(int(found[0].Low), last), trial(min(2*int(found[0].Low), usual), last)}
	scores, err := try(shorter...)
	if err != nil {
		return nil, nil, err
	}
	chosen := shorter[0].Options.(*Options)
	if cmp.Less(scores[0].Low, scores[1].Low) { // NaN is the lowest.
		chosen = shorter[1].Options.(*Options)
	}
	chosen.shortened = true
	return chosen, &models.Findings{
		Metrics: map[string]float64{"chosen.epochs": float64(*chosen.Epochs)},
		Summary: []string{fmt.Sprintf("In a trial on held-out rows the usual %d epochs overfitted, so train.epochs is %d.", usual, *chosen.Epochs)},
	}, nil
}

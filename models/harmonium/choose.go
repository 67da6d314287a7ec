package harmonium

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

// tryFunc runs trials on held-out rows, as in models.Chooser.
type tryFunc = func(trials ...models.Trial) ([]float64, error)

// Choose implements models.Chooser.
func (t *trainer) Choose(try tryFunc) (models.Kind, *models.Findings, error) {
	if t.options.name == rbmName {
		return t.choosePenalty(try)
	}
	return t.chooseEpochs(try)
}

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
	o, rows := t.options, t.data[0].Rows
	return o.name != energyName && o.InitFrom == "" && rows >= fewestRowsToChoose && rows < ampleRowsPerUnit*o.Hidden && t.model.canImpute()
}

// chooseEpochs keeps the usual length, which features and switches need, unless it plainly overfits. Stopping at the best
// epoch would not do: schedules and penalties go by the share of training that is done, so a shorter run is planned anew.
func (t *trainer) chooseEpochs(try tryFunc) (models.Kind, *models.Findings, error) {
	usual := *t.options.Epochs
	trial := func(epochs int, judge func(errors []float64, best int) float64) models.Trial {
		o := *t.options
		o.Epochs = &epochs
		return models.Trial{Options: &o, Monitor: &models.Monitor{Metric: imputeMetric},
			Judge: func(_ context.Context, _ models.Model, _ *dataset.Data, p models.Progress) (float64, error) {
				if p.BestEpoch == 0 {
					return math.NaN(), nil
				}
				var errors []float64
				for _, row := range p.History.Rows {
					errors = append(errors, row[len(row)-1])
				}
				return judge(errors, p.BestEpoch), nil
			}}
	}
	found, err := try(trial(usual, func(errors []float64, best int) float64 {
		lowest, last := errors[best-1], errors[len(errors)-1]
		if gain := 1 - lowest; gain > imputeNoise && last-lowest > max(mostGainLost*gain, imputeNoise) {
			return float64(best)
		}
		return float64(usual)
	}))
	if err != nil || !(found[0] < float64(usual)) {
		return t.options, nil, err
	}
	last := func(errors []float64, _ int) float64 { return -errors[len(errors)-1] }
	shorter := []models.Trial{trial(int(found[0]), last), trial(min(2*int(found[0]), usual), last)}
	scores, err := try(shorter...)
	if err != nil {
		return nil, nil, err
	}
	chosen := shorter[bestOf(scores)].Options.(*Options)
	chosen.shortened = true
	return chosen, &models.Findings{
		Metrics: map[string]float64{"chosen.epochs": float64(*chosen.Epochs)},
		Summary: []string{fmt.Sprintf("In a trial on held-out rows the usual %d epochs overfitted, so train.epochs is %d.", usual, *chosen.Epochs)},
	}, nil
}

// bestOf returns the index of the highest score. NaN is the lowest.
func bestOf(scores []float64) (best int) {
	for i, score := range scores {
		if cmp.Less(scores[best], score) {
			best = i
		}
	}
	return best
}

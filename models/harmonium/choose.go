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

// canBeTried reports whether a preset's defaults can be judged by how well it fills in held-out cells.
func (t *trainer) canBeTried() bool {
	o := t.options
	return o.name != energyName && o.InitFrom == "" && t.data[0].Rows >= fewestRowsToChoose && t.model.canImpute() && !o.HasStates() && o.discriminative() == nil
}

// mayOverfit reports whether the default length of training needs a trial.
func (t *trainer) mayOverfit() bool { return t.canBeTried() && !t.hasAmpleRows() }

// mayStayClosed reports whether the default start of the switches needs one. A few binary columns can give so weak a
// signal that hardly any gate opens before the penalty holds it.
func (t *trainer) mayStayClosed() bool {
	d := t.model.demandOf(t.summaries)
	return t.canBeTried() && t.model.switches() != nil && t.options.SwitchStart == defaultSwitchStart && d.binary && d.variance < weakLoad
}

func (t *trainer) hasAmpleRows() bool { return t.data[0].Rows >= ampleRowsPerUnit*t.options.Hidden }

// Choose implements models.Chooser.
func (t *trainer) Choose(try tryFunc) (_ models.Kind, found *models.Findings, err error) {
	chosen := *t.options
	found = &models.Findings{}
	if t.mayStayClosed() {
		err = chosen.chooseSwitchStart(try, found)
	}
	if err == nil && t.mayOverfit() {
		err = chosen.chooseLength(try, found)
	}
	return &chosen, found, err
}

// imputationTrial returns a trial whose score judge gives, from the error after each epoch and the number of the best one.
func imputationTrial(o Options, judge func(errors []float64, best int) float64) models.Trial {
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

// chooseSwitchStart keeps the closed start, which finds the sparser structure, unless gates that start half open plainly learn more.
func (o *Options) chooseSwitchStart(try tryFunc, found *models.Findings) error {
	gain := func(errors []float64, best int) float64 { return 1 - errors[best-1] }
	opened := *o
	opened.SwitchStart = 0
	gains, err := try(imputationTrial(*o, gain), imputationTrial(opened, gain))
	if err == nil && gains[1].Low-gains[0].Low > max(mostGainLost*gains[1].Low, imputeNoise) {
		*o = opened
		found.Add(&models.Findings{
			Metrics: map[string]float64{"chosen.switch_start": o.SwitchStart},
			Summary: []string{"In a trial on held-out rows too few gates opened in time, so model.switch_start is 0."},
		})
	}
	return err
}

// chooseLength keeps the usual length, which features and switches need, unless it plainly overfits. Stopping at the best
// epoch would not do: schedules and penalties go by the share of training that is done, so a shorter run is planned anew.
func (o *Options) chooseLength(try tryFunc, found *models.Findings) error {
	usual := *o.Epochs
	trial := func(epochs int, judge func(errors []float64, best int) float64) models.Trial {
		shorter := *o
		shorter.Epochs = &epochs
		return imputationTrial(shorter, judge)
	}
	enough, err := try(trial(usual, func(errors []float64, best int) float64 {
		lowest, last := errors[best-1], errors[len(errors)-1]
		if gain := 1 - lowest; gain > imputeNoise && last-lowest > max(mostGainLost*gain, imputeNoise) {
			return float64(best)
		}
		return float64(usual)
	}))
	if err != nil || !(enough[0].Low < float64(usual)) {
		return err
	}
	last := func(errors []float64, _ int) float64 { return -errors[len(errors)-1] }
	lengths := []int{int(enough[0].Low), min(2*int(enough[0].Low), usual)}
	scores, err := try(trial(lengths[0], last), trial(lengths[1], last))
	if err != nil {
		return err
	}
	if o.Epochs, o.shortened = &lengths[0], true; cmp.Less(scores[0].Low, scores[1].Low) { // NaN is the lowest.
		o.Epochs = &lengths[1]
	}
	found.Add(&models.Findings{
		Metrics: map[string]float64{"chosen.epochs": float64(*o.Epochs)},
		Summary: []string{fmt.Sprintf("In a trial on held-out rows the usual %d epochs overfitted, so train.epochs is %d.", usual, *o.Epochs)},
	})
	return nil
}

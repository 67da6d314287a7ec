package models

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models/dataset"
)

// Monitor has training score validation rows after each epoch, stop once that score no longer improves, and keep the
// parameters that scored best.
type Monitor struct {
	Metric   string `option:"metric,shorthand" help:"what the validation rows are scored by: loglik, impute or target for a harmonium, loss for a loss, and objective for sparse coding or filtering; by default the model's own choice"`
	Patience int    `option:"patience" help:"stop after this many epochs without a better score; 0 never stops" min:"0"`
	Every    int    `option:"every" help:"the epochs between scores; by default few enough to see the curve, and enough that scoring is cheap" min:"0"`
}

// SetDefaults gives every option its default.
func (m *Monitor) SetDefaults() { *m = Monitor{Patience: 10} }

// Measurer is a Trainer that can score held-out rows cheaply enough to do so after every epoch. One that is not can
// still be monitored by loglik, if its model is a Scorer.
type Measurer interface {
	// Measure prepares a metric on some rows, or refuses it. "" asks for the trainer's own choice.
	// Measuring must not change the course of training.
	Measure(metric string, rows *dataset.Data) (*Measure, error)
}

// Measure is a metric that is bound to some rows.
type Measure struct {
	Metric string
	IsLoss bool                    // lower is better
	Score  func() (float64, error) // of the model as it stands
	Cost   float64                 // of a Score, roughly, in epochs of training

	// Check is for a Score that is an estimate, and may stray. It scores the model by other means, at greater cost, and
	// returns the worst and the best that the score may be.
	Check func() (worst, best float64, err error)
}

const (
	validationPrefix = "validation."
	bestEpochMetric  = "best_epoch"
	monitorKey       = "train.monitor"
)

// Watch has the loop monitor training, unless the caller has asked for a monitor already. A Kind may call it at the
// start of Prepare. If there are no validation rows, it takes some out of j.Data.
func (j *Job) Watch(m *Monitor) (err error) {
	if j.Monitor == nil {
		j.Monitor = m
	}
	if j.validation == nil {
		j.Data, j.validation, err = j.heldOut()
		j.Unseen, j.setAside = cmp.Or(j.Unseen, j.validation), true
	}
	return fault.At(monitorKey, err)
}

// A tenth of the rows is set aside, but at least fewAside if a fifth comes to that many, and never more than mostAside.
const usualAside, scarceAside, fewAside, mostAside = 10, 5, 100, 5000

// heldOut returns rows to learn from and rows to be scored on: the validation rows, or else a share of j.Data.
func (j *Job) heldOut() (learning, held *dataset.Data, err error) {
	if j.validation != nil {
		return j.Data, j.validation, nil
	}
	n := j.Data.Len()
	count := min(max(n/usualAside, min(n/scarceAside, fewAside)), mostAside)
	if count == 0 {
		// scikit-learn's checks of an estimator look for the words "1 sample".
		return nil, nil, fault.Inputf("%d sample(s) are too few to set some aside for validation, which takes %d; "+
			"give validation rows, or train.epochs and no monitor", n, scarceAside)
	}
	order := j.Stream.Fork("aside").Rand().Perm(n)
	if j.Data.Sequences != nil {
		order, count = j.sequencesAside(count)
	}
	slices.Sort(order[:count])
	slices.Sort(order[count:])
	return j.Data.Take(order[count:]), j.Data.Take(order[:count]), nil
}

// sequencesAside orders the rows so that the first count are whole sequences, with about as many rows as are wanted.
// Of a lone sequence they are the end.
func (j *Job) sequencesAside(wanted int) (order []int, count int) {
	n := j.Data.Len()
	bounds := dataset.Bounds(j.Data.Sequences, n)
	pieces := j.Stream.Fork("aside").Rand().Perm(len(bounds) - 1)
	if len(pieces) == 1 {
		bounds, pieces = []int{0, n - wanted, n}, []int{1, 0}
	}
	for _, piece := range pieces {
		if count < wanted {
			count = len(order) // The last piece is never taken.
		}
		for row := bounds[piece]; row < bounds[piece+1]; row++ {
			order = append(order, row)
		}
	}
	return order, count
}

// watch is the monitor's state.
type watch struct {
	measure   *Measure // nil if there is no monitor
	best      guard
	Epoch     int     `json:"epoch"`     // of the best score, counted from 1; 0 while there is none
	Score     float64 `json:"score"`     // the best
	Overruled int     `json:"overruled"` // the latest best epoch that did not stand its check
	Failure   string  `json:"failure"`   // the first, in measuring
}

// Monitor returns a copy of the monitor that is in use, with every option filled in, or nil.
func (t *Training) Monitor() *Monitor {
	if t.job.Monitor == nil {
		return nil
	}
	return new(*t.job.Monitor)
}

func (t *Training) startWatching() (err error) {
	t.watch = watch{}
	m := t.job.Monitor
	if m == nil {
		return nil
	}
	measurer, ok := t.trainer.(Measurer)
	if !ok {
		measurer = likelihoodMeasurer{t}
	}
	if t.watch.measure, err = measurer.Measure(strings.TrimPrefix(m.Metric, validationPrefix), t.job.validation); err != nil {
		return fault.At(monitorKey, err)
	}
	if m.Metric = t.watch.measure.Metric; m.Every == 0 {
		every := min(int(math.Ceil(t.watch.measure.Cost/measuringShare)), t.schedule.Epochs/fewestScores)
		if m.Patience > 0 {
			every = min(every, m.Patience/fewestTries)
		}
		m.Every = max(every, 1)
	}
	return nil
}

// Scoring may cost this share of training, unless a run would then have fewer scores than this, or patience would run
// out after fewer than this.
const measuringShare, fewestScores, fewestTries = 0.2, 20, 2

// likelihoodMeasurer measures a Trainer through its model.
type likelihoodMeasurer struct{ *Training }

func (t likelihoodMeasurer) Measure(metric string, rows *dataset.Data) (*Measure, error) {
	const loglik = "loglik"
	untrained, err := t.trainer.Model()
	if err != nil {
		return nil, err
	}
	if _, ok := untrained.(Scorer); !ok || metric != "" && metric != loglik {
		return nil, fault.Inputf("a model of type %s has no such score of validation rows; remove train.monitor", t.job.Info.Kind.Name)
	}
	return &Measure{Metric: loglik, Score: func() (float64, error) {
		model, err := t.trainer.Model()
		if err != nil {
			return 0, err
		}
		l, err := model.(Scorer).LogLikelihood(context.Background(), rows, nil, t.job.Stream.Fork("monitor"))
		if err != nil {
			return 0, err
		}
		return l.Mean, nil
	}}, untrained.Accepts(rows)
}

// validate scores the validation rows after the given number of epochs, and keeps the state if that is the best so far.
// A model may have no score for a while, as when it is not normalisable, so that is NaN and no reason to fail.
func (t *Training) validate(epoch int, last bool) (Figure, error) {
	w := &t.watch
	figure := Figure{Name: validationPrefix + w.measure.Metric, Value: math.NaN()}
	if epoch > 1 && epoch%t.job.Monitor.Every != 0 && !last {
		return figure, nil
	}
	score, err := w.measure.Score()
	if err == nil && (math.IsNaN(score) || math.IsInf(score, 0)) {
		err = fmt.Errorf("it came out as %v", score)
	}
	if err != nil {
		w.Failure = cmp.Or(w.Failure, fmt.Sprintf("After epoch %d, %s could not be measured: %v.", epoch, figure.Name, err))
		return figure, nil
	}
	figure.Value = score
	if w.Epoch > 0 && w.measure.gain(score, w.Score) <= 0 {
		if w.measure.Check == nil || !last && t.outOfPatience(epoch) == "" {
			return figure, nil
		}
		if stands, err := t.bestStands(); stands || err != nil {
			return figure, err
		}
		w.Overruled = w.Epoch
	}
	w.Epoch, w.Score = epoch, score
	return figure, t.capture(&w.best)
}

// gain returns by how much a score is better than another.
func (m *Measure) gain(score, other float64) float64 {
	if m.IsLoss {
		return other - score
	}
	return score - other
}

// bestStands checks the best epoch before it is acted on. At its worst, it must lead the present one at its best, by
// more than its own score was out.
func (t *Training) bestStands() (bool, error) {
	w, present := &t.watch, guard{}
	if err := t.capture(&present); err != nil {
		return false, err
	}
	_, now, nowErr := w.measure.Check()
	if err := t.trainer.Restore((*Archive)(w.best.state)); err != nil {
		return false, err
	}
	best, _, bestErr := w.measure.Check()
	stands := nowErr != nil || bestErr == nil && w.measure.gain(best, now) > math.Abs(best-w.Score)
	return stands, t.trainer.Restore((*Archive)(present.state))
}

// outOfPatience says why the monitor ends training after the given number of epochs, or returns "".
func (t *Training) outOfPatience(epoch int) string {
	m := t.job.Monitor
	if m == nil || m.Patience == 0 || epoch%m.Every != 0 || epoch-t.watch.Epoch < m.Patience {
		return ""
	}
	return fmt.Sprintf("%s%s has not improved for %d epochs", validationPrefix, m.Metric, m.Patience)
}

// bestModel returns the model with the parameters that scored best, or the last if none was scored.
func (t *Training) bestModel() (Model, error) {
	if t.watch.Epoch > 0 {
		if err := t.trainer.Restore((*Archive)(t.watch.best.state)); err != nil {
			return nil, err
		}
	}
	return t.trainer.Model()
}

// strayShare is how far an estimated score may lie from its check, as a share of that.
const strayShare = 0.1

// watchFindings tells what the monitor did. The trainer must be in its best state.
func (t *Training) watchFindings() *Findings {
	w, found := t.watch, &Findings{}
	if w.Failure != "" {
		found.Warnings = []string{w.Failure}
	}
	if w.Epoch == 0 {
		return found
	}
	rows := "validation rows"
	if t.job.setAside {
		rows = "rows that were set aside from training"
	}
	found.Metrics = map[string]float64{bestEpochMetric: float64(w.Epoch), "monitor." + w.measure.Metric: w.Score}
	found.Summary = []string{fmt.Sprintf("The parameters are those of epoch %d of %d, where %s was best on the %d %s: %.5g.",
		w.Epoch, t.step/t.perEpoch, w.measure.Metric, t.job.validation.Len(), rows, w.Score)}
	if w.Overruled > 0 {
		found.Summary = append(found.Summary, fmt.Sprintf("The curve is an estimate, whose peak at epoch %d did not stand a closer look.", w.Overruled))
	}
	if w.measure.Check != nil {
		if _, checked, err := w.measure.Check(); err == nil && math.Abs(checked-w.Score) > strayShare*math.Abs(checked) {
			found.Warnings = append(found.Warnings, fmt.Sprintf("The running estimate of %s has strayed: it is %.5g, where a closer look gives %.5g. "+
				"That happens where chains mix slowly. Judge the model by an evaluator, and not by the curve.", w.measure.Metric, w.Score, checked))
		}
	}
	if from := t.schedule.SteadyFrom; from > 1 && w.Epoch < from {
		found.Warnings = append(found.Warnings, fmt.Sprintf("The best epoch, %d, came before a penalty began, at epoch %d, so that penalty had no effect. "+
			"Lower its start, or set train.epochs to %d.", w.Epoch, from, w.Epoch))
	}
	return found
}

package harmonium

import (
	"math"
	"reflect"

	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/registry"
)

// These defaults were set on the validation rows of the density benchmarks.
const (
	// Units stay about as active as they start. Those that are seldom on learn parts, and gain nats on pictures and words
	// over those that are on half the time.
	rbmActivity = 0.125
	// Adam's rate is rbmRateScale / √(the views' total variance × hidden units), but at most rbmFastest. Beyond rbmFastSteps it
	// also falls as 1 / √steps, or the weights would have time to grow until no chain can move.
	rbmRateScale, rbmFastest, rbmFastSteps = 1.6, 0.025, 10000
	// Adam's epsilon is near the noise of a batch's gradient, so that the weights of rare columns do not drift on noise alone.
	rbmEpsilon = 0.01
	// The rate falls along a cosine to rbmFinalFactor of itself, and is low enough for trajectory tempering by
	// rbmTemperingStart.
	rbmFinalFactor, rbmTemperingStart = 0.0125, 0.9
	rbmAverage                        = 0.02
	// With given blocks no chain can outlast its row, so contrastive divergence makes this many sweeps.
	conditionalSweeps = 10

	// There are unitsPerColumn hidden units for each column, within these bounds.
	unitsPerColumn, fewestUnits, mostUnits = 4, 200, 500
	// Training makes weightSteps updates of single weights, which take a minute or two, in a number of steps within these
	// bounds. Few rows are learned sooner, in rbmEpochs.
	weightSteps, fewestSteps, mostSteps, rbmEpochs = 1.9e9, 5000, 30000, 700

	// The default monitor scores the validation rows rbmScores times. Its patience is patienceShare of the epochs, since
	// the rate falls all along, and a score may rise again late.
	rbmScores, patienceShare = 40, 0.5
)

// RBM returns the options of a restricted Boltzmann machine: the energy of EFH, trained for its likelihood. 0 hidden units
// asks for a number that suits the data. If Penalties is left nil, held-out rows choose one. If Epochs is, they decide
// when to stop.
func RBM(hidden int) *Options {
	o := newOptions(rbmName, hidden)
	o.Activity = rbmActivity
	adam := optim.NewAdam(0)
	adam.Rate, adam.Epsilon = nil, rbmEpsilon // See rbmRate.
	adam.Schedule = registry.Choice[optim.Schedule]{Name: "cosine", Part: &optim.Cosine{Final: rbmFinalFactor}}
	o.Optimizer = registry.Choice[optim.Optimizer]{Name: "adam", Part: adam}
	o.Solver, o.Average = optim.Solvers.Default("trajectory-tempering"), rbmAverage
	o.Solver.Part.(*optim.TrajectoryTempering).Start = rbmTemperingStart
	return o
}

// rbmTrainer is the presets' trainer, with an RBM's own plan and trials.
type rbmTrainer struct {
	*trainer
	isSizeOpen, isLengthOpen bool            // no hidden units, and no epochs, were given
	isRateOpen               bool            // nor was a rate for Adam
	monitor                  *models.Monitor // the default one, which a caller's own may have displaced
}

func (o *Options) prepareRBM(job *models.Job) (_ models.Trainer, err error) {
	columns := 0
	for _, view := range job.Info.Views {
		if !view.Given {
			columns += view.Width
		}
	}
	t := &rbmTrainer{isSizeOpen: o.Hidden == 0, isLengthOpen: o.Epochs == nil, monitor: &models.Monitor{Metric: loglikMetric}}
	if o.isConditional(job.Info.Views) && reflect.DeepEqual(o.Solver, RBM(0).Solver) {
		o.Solver = registry.Choice[optim.Solver]{Name: "cd", Part: &optim.CD{K: conditionalSweeps, Visible: "sample"}}
	}
	if adam, ok := o.Optimizer.Part.(*optim.Adam); ok {
		t.isRateOpen = adam.Rate == nil
	}
	if t.isSizeOpen {
		o.Hidden = min(max(unitsPerColumn*columns, fewestUnits), mostUnits)
	}
	if t.isLengthOpen {
		if err := job.Watch(t.monitor); err != nil {
			return nil, err
		}
		steps := min(max(weightSteps/(o.Hidden*max(columns, 1)), fewestSteps), mostSteps)
		o.Epochs = new(min(o.epochsFor(steps, job.Data.Len()), rbmEpochs))
		t.planMonitor(*o.Epochs)
	}
	t.trainer, err = o.newTrainer(job)
	return t, err
}

// rbmRate returns the rate of an RBM's Adam.
func (t *trainer) rbmRate() float64 {
	variance, steps := 0.0, float64(*t.options.Epochs*t.perEpoch)
	for k, view := range t.model.energy.Views() {
		if view.Role != layers.Latent {
			variance += float64(view.Size) * t.summaries[k].variance
		}
	}
	return min(rbmRateScale/math.Sqrt(variance*float64(t.options.Hidden)), rbmFastest) * min(1, math.Sqrt(rbmFastSteps/steps))
}

// reopened returns the options without a rate that was chosen for them, since a trial has another size and length.
func (t *rbmTrainer) reopened() Options {
	o := *t.options
	if t.isRateOpen {
		adam := *o.Optimizer.Part.(*optim.Adam)
		adam.Rate, o.Optimizer.Part = nil, &adam
	}
	return o
}

// planMonitor fits the default monitor to a length of training.
func (t *rbmTrainer) planMonitor(epochs int) {
	t.monitor.Patience, t.monitor.Every = int(math.Ceil(patienceShare*float64(epochs))), (epochs+rbmScores-1)/rbmScores
}

// Schedule implements models.Trainer.
func (t *rbmTrainer) Schedule() models.Schedule {
	s := t.trainer.Schedule()
	s.Provisional = t.options.Penalties == nil && s.Epochs > 0 && s.Rows >= fewestRowsToChoose
	if s.Tolerance == 0 { // The penalty is only a means, which a best epoch may well do without.
		s.SteadyFrom = 0
	}
	return s
}

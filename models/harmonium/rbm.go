package harmonium

import (
	"math"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/registry"
)

// These defaults were set on the validation rows of the density benchmarks.
const (
	// The rate falls along a cosine to rbmFinalFactor of itself, and is low enough for trajectory tempering by
	// rbmTemperingStart.
	rbmRate, rbmFinalFactor, rbmTemperingStart = 0.008, 0.0125, 0.9
	rbmAverage                                 = 0.02

	// There are unitsPerColumn hidden units for each column, within these bounds.
	unitsPerColumn, fewestUnits, mostUnits = 4, 200, 500
	// Training makes weightSteps updates of single weights, which take a minute or two, in a number of steps within these
	// bounds. Few rows are learned sooner, in rbmEpochs.
	weightSteps, fewestSteps, mostSteps, rbmEpochs = 1.9e9, 5000, 30000, 700

	// The default monitor scores the validation rows rbmScores times. Its patience is patienceShare of the epochs, since
	// the rate falls all along, and a score may rise again late.
	rbmScores, patienceShare = 40, 0.5
	// patienceToPlan marks the default monitor until the epochs are known.
	patienceToPlan = math.MaxInt
)

// RBM returns the options of a restricted Boltzmann machine: the energy of EFH, trained for its likelihood. 0 hidden units
// asks for a number that suits the data. If Penalties is left nil, held-out rows choose one. If Epochs is, they decide
// when to stop.
func RBM(hidden int) *Options {
	o := newOptions(rbmName, hidden)
	adam := optim.NewAdam(rbmRate)
	adam.Schedule = registry.Choice[optim.Schedule]{Name: "cosine", Part: &optim.Cosine{Final: rbmFinalFactor}}
	o.Optimizer = registry.Choice[optim.Optimizer]{Name: "adam", Part: adam}
	o.Solver, o.Average = optim.Solvers.Default("trajectory-tempering"), rbmAverage
	o.Solver.Part.(*optim.TrajectoryTempering).Start = rbmTemperingStart
	return o
}

// planRows settles what an RBM must know before it reads its rows: which they are, and how many units suit them.
func (o *Options) planRows(job *models.Job) error {
	if o.Hidden == 0 {
		o.Hidden = min(max(unitsPerColumn*columnsOf(job.Info.Views), fewestUnits), mostUnits)
	}
	if o.Epochs != nil {
		return nil
	}
	return job.Watch(&models.Monitor{Metric: loglikMetric, Patience: patienceToPlan})
}

func columnsOf(views []models.View) (columns int) {
	for _, view := range views {
		columns += view.Width
	}
	return columns
}

// planLength settles the length of an RBM's training.
func (t *trainer) planLength(monitor *models.Monitor) {
	o := t.options
	if t.isLengthOpen = o.Epochs == nil; t.isLengthOpen {
		steps := min(max(weightSteps/(o.Hidden*columnsOf(t.model.views)), fewestSteps), mostSteps)
		o.Epochs = new(min(t.epochsFor(steps), rbmEpochs))
	}
	if monitor != nil && monitor.Patience == patienceToPlan {
		t.ownMonitor = monitor
		t.planMonitor(*o.Epochs)
	}
	t.open = o.Penalties == nil && *o.Epochs > 0 && t.data[0].Rows >= fewestRowsToChoose
}

// planMonitor fits the default monitor, if that is in use, to a length of training.
func (t *trainer) planMonitor(epochs int) {
	if m := t.ownMonitor; m != nil {
		m.Patience, m.Every = int(math.Ceil(patienceShare*float64(epochs))), (epochs+rbmScores-1)/rbmScores
	}
}

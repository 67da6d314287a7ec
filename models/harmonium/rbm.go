package harmonium

import (
	"context"
	"fmt"
	"math"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/objectives"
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
	if o.Epochs == nil {
		steps := min(max(weightSteps/(o.Hidden*columnsOf(t.model.views)), fewestSteps), mostSteps)
		o.Epochs = new(min(t.epochsFor(steps), rbmEpochs))
	}
	if monitor != nil && monitor.Patience == patienceToPlan {
		monitor.Patience, monitor.Every = int(math.Ceil(patienceShare*float64(*o.Epochs))), (*o.Epochs+rbmScores-1)/rbmScores
	}
	t.open = o.Penalties == nil && *o.Epochs > 0 && t.data[0].Rows >= fewestRowsToChoose
}

// priors are the penalties on W that are tried. A prior is paid once, and the loss is a mean over the rows, so a penalty's
// weight is its strength over their number. The first suits most data, and another must beat it clearly: short trials
// say little where chains mix slowly, and there a weak penalty lets modes form far from the data.
var priors = []struct {
	penalty  string
	strength float64
}{{"l1", 1.5}, {"l1", 0.4}, {"l1", 3}, {"l2", 5}, {"l2", 15}, {"l2", 45}}

const (
	// priorStart is the share of training before the penalty. From the first step, l1 can hold every weight at 0.
	priorStart = 0.1
	// A trial has at most this many hidden units, steps and sweeps, and no trajectory tempering.
	trialUnits, trialSteps, trialSweeps = 200, 2500, 5
)

// choosePenalty trains briefly under each prior, and keeps the one with the best likelihood on held-out rows.
func (t *trainer) choosePenalty(try tryFunc) (models.Kind, *models.Findings, error) {
	brief := *t.options
	if brief.Epochs = new(min(*brief.Epochs, t.epochsFor(trialSteps))); brief.InitFrom == "" {
		brief.Hidden = min(brief.Hidden, trialUnits)
	}
	if tt, ok := brief.Solver.Part.(*optim.TrajectoryTempering); ok {
		brief.Solver = registry.Choice[optim.Solver]{Part: &optim.CD{K: min(tt.K, trialSweeps), Persistent: true}}
	}
	brief.Average = 0 // The rate ends low, and where chains mix slowly a mean is worse than the last parameters.
	var trials []models.Trial
	var terms []objectives.Term
	for i, prior := range priors {
		weight, o := setting.TwoDigits(prior.strength/float64(t.data[0].Rows)), brief
		terms = append(terms, objectives.Term{Penalty: objectives.Penalties.Default(prior.penalty), Of: "W", Weight: weight, Start: priorStart})
		o.Penalties = []objectives.Term{terms[i]}
		trials = append(trials, models.Trial{Options: &o, Judge: func(ctx context.Context, fitted models.Model, held *dataset.Data, _ models.Progress) (float64, error) {
			low, high, err := fitted.(*Model).roughLikelihood(ctx, held)
			if i == 0 {
				return high + (high - low), err
			}
			return low - (high - low), err
		}})
	}
	scores, err := try(trials...)
	if err != nil {
		return nil, nil, err
	}
	table := models.Table{Name: "penalties", Title: "The penalties that were tried", Header: []string{"penalty", "weight", "score"}}
	for i, term := range terms {
		table.Rows = append(table.Rows, []any{term.Penalty.Name, term.Weight, scores[i]})
	}
	best, chosen := bestOf(scores), *t.options
	chosen.Penalties = []objectives.Term{terms[best]}
	name, weight := terms[best].Penalty.Name, terms[best].Weight
	found := &models.Findings{Metrics: map[string]float64{"chosen." + name: weight}, Tables: []models.Table{table}}
	if math.IsNaN(scores[best]) {
		found.Warnings = []string{"No trial of a penalty had a likelihood on held-out rows, so the usual one is used. Give model.penalties."}
	} else {
		found.Summary = []string{fmt.Sprintf("Of %d penalties on W, %s with the weight %g did best on held-out rows.", len(trials), name, weight)}
	}
	return &chosen, found, nil
}

package harmonium

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

// priors are the penalties on W that an RBM tries. A prior is paid once, and the loss is a mean over the rows, so a
// penalty's weight is its strength over their number. The first strength of each suits most data.
var priors = []struct {
	penalty   string
	strengths []float64
}{{"l1", []float64{1.5, 0.4, 3}}, {"l2", []float64{5, 15, 45}}}

const (
	// priorStart is the share of training before the penalty. From the first step, l1 can hold every weight at 0.
	priorStart = 0.1
	// A trial has at most this many hidden units and sweeps. It has no trajectory tempering unless chains restart.
	trialUnits, trialSweeps = 200, 5
	// The trials of the first round and of the second have at most this many steps.
	heatSteps, finalSteps = 2500, 7500
	// If the second round gains less than this share of the likelihood, still longer training would only overfit.
	// That is believed only if every trial's two estimates lie within trustedGap.
	leastGainOfLength, trustedGap = 0.005, 0.02
	// Where chains restart, a short AIS is unfair to the sharper model, so it has this many steps.
	// Even then its reverse errs low, while AIS itself can flatter without bound. So the score is midway between the two, but at most
	// mostBenefit of itself above the lower.
	stuckSteps, mostBenefit = 8 * roughSteps, 0.1
	// A short trial has no time to overfit, so a prior that is weaker than the usual one must lead by this share.
	weakHandicap = 0.01
)

// contest is the trials of an RBM's priors.
type contest struct {
	try   tryFunc
	table models.Table
	gap   float64 // the widest between a trial's two estimates, as a share of them
}

// entry is a prior, with the score of its latest trial.
type entry struct {
	term      objectives.Term
	score     float64
	isFavored bool
	handicap  float64 // a share of the score
}

// Choose implements models.Chooser. It finds the best strength of each penalty in short trials, and the better penalty in longer ones. Those
// also show whether more training pays.
func (t *rbmTrainer) Choose(try tryFunc) (models.Kind, *models.Findings, error) {
	c := &contest{try: try, table: models.Table{Name: "penalties", Title: "The penalties that were tried", Header: []string{"penalty", "weight", "epochs", "score", "low", "high"}}}
	var entries []entry
	rows := t.data[0].Rows
	for _, prior := range priors {
		for i, strength := range prior.strengths {
			weight := setting.TwoDigits(strength / float64(rows))
			e := entry{term: objectives.Term{Penalty: objectives.Penalties.Default(prior.penalty), Of: "W", Weight: weight, Start: priorStart}, isFavored: i == 0}
			if strength < prior.strengths[0] {
				e.handicap = weakHandicap
			}
			entries = append(entries, e)
		}
	}
	short, long := min(*t.options.Epochs, t.options.epochsFor(heatSteps, rows)), min(*t.options.Epochs, t.options.epochsFor(finalSteps, rows))
	chosen := t.reopened()
	isStuck, err := chosen.unstick(try, chosen.brief(entries[0].term, short), *chosen.Epochs*t.perEpoch)
	if err != nil {
		return nil, nil, err
	}
	finalists, err := c.heats(chosen, entries, short, isStuck)
	if err != nil {
		return nil, nil, err
	}
	before := winner(finalists) // with no score if chains are stuck, so that any length gains
	if long > short || isStuck {
		if err := c.run(chosen, finalists, long); err != nil {
			return nil, nil, err
		}
	}
	best := winner(finalists)
	chosen.Penalties = []objectives.Term{best.term}
	found := &models.Findings{Metrics: map[string]float64{"chosen." + best.term.Penalty.Name: best.term.Weight}, Tables: []models.Table{c.table}}
	if math.IsNaN(best.score) {
		found.Warnings = []string{"No trial of a penalty had a likelihood on held-out rows, so the usual one is used. Give model.penalties."}
		return &chosen, found, nil
	}
	found.Summary = []string{fmt.Sprintf("Of the penalties on W that were tried, %s with the weight %g did best on held-out rows.", best.term.Penalty.Name, best.term.Weight)}
	if isStuck { // What a trial shows of such a model does not hold for a larger one.
		if t.isSizeOpen {
			chosen.Hidden = min(chosen.Hidden, trialUnits)
		}
		found.Metrics["chosen.restart"] = stuckRestart
		found.Summary = append(found.Summary, fmt.Sprintf("The trials' chains hardly mixed, so they restart from the data now and then, and model.hidden is %d.", chosen.Hidden))
	}
	if t.isLengthOpen && c.gap < trustedGap && !t.hasAmpleRows() && long < *chosen.Epochs && best.score-before.score < leastGainOfLength*math.Abs(before.score) {
		chosen.Epochs, found.Metrics["chosen.epochs"] = &long, float64(long)
		found.Summary = append(found.Summary, fmt.Sprintf("Longer trials gained next to nothing, so train.epochs is %d.", long))
		t.planMonitor(long)
	}
	return &chosen, found, nil
}

// heats returns the best entry of each prior. Where chains are stuck, a short trial only favours the smoothest model, so
// all but the weak ones go on, without a score.
func (c *contest) heats(o Options, entries []entry, epochs int, isStuck bool) (finalists []entry, _ error) {
	if isStuck {
		for _, e := range entries {
			if e.handicap == 0 {
				finalists = append(finalists, entry{term: e.term, score: math.Inf(-1)})
			}
		}
		return finalists, nil
	}
	err := c.run(o, entries, epochs)
	for _, prior := range priors {
		best := winner(entries[:len(prior.strengths)])
		finalists, entries = append(finalists, entry{term: best.term, score: best.score}), entries[len(prior.strengths):]
	}
	return finalists, err
}

// brief returns the options of a trial of one penalty.
func (o *Options) brief(term objectives.Term, epochs int) *Options {
	o = new(*o)
	o.Penalties = []objectives.Term{term}
	o.Epochs, o.Average = &epochs, 0 // The rate ends low, and where chains mix slowly a mean is worse than the last parameters.
	if o.InitFrom == "" {
		o.Hidden = min(o.Hidden, trialUnits)
	}
	if tt, ok := o.Solver.Part.(*optim.TrajectoryTempering); ok {
		plain := *tt
		if plain.K = min(tt.K, trialSweeps); tt.Restart == 0 {
			plain.Start = 1
		}
		o.Solver.Part = &plain
	}
	return o
}

// run scores each entry by its likelihood on held-out rows after some epochs. Where chains mix slowly, a trial says little
// and its two estimates part. That doubt counts for an entry that is favoured, and against any other.
func (c *contest) run(o Options, entries []entry, epochs int) error {
	steps, benefit := roughSteps, 0.0
	if tt, ok := o.Solver.Part.(*optim.TrajectoryTempering); ok && tt.Restart > 0 {
		steps, benefit = stuckSteps, mostBenefit
	}
	var trials []models.Trial
	for _, e := range entries {
		trials = append(trials, models.Trial{Options: o.brief(e.term, epochs), Judge: func(ctx context.Context, fitted models.Model, held *dataset.Data, _ models.Progress) (models.Outcome, error) {
			low, high, err := fitted.(*Model).roughLikelihood(ctx, held, steps)
			return models.Outcome{Low: low, High: high}, err
		}})
	}
	outcomes, err := c.try(trials...)
	for i, o := range outcomes {
		e := &entries[i]
		if e.score = min((o.Low+o.High)/2, o.Low+benefit*math.Abs(o.Low)) - e.handicap*math.Abs(o.Low); e.isFavored {
			e.score = o.High
		}
		if gap := (o.High - o.Low) / math.Abs(o.Low); gap > c.gap {
			c.gap = gap
		}
		c.table.Rows = append(c.table.Rows, []any{e.term.Penalty.Name, e.term.Weight, epochs, e.score, o.Low, o.High})
	}
	return err
}

// winner returns the first entry with the highest score. NaN is the lowest.
func winner(entries []entry) entry {
	return slices.MaxFunc(entries, func(a, b entry) int { return cmp.Compare(a.score, b.score) })
}

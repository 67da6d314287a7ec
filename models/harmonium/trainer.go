package harmonium

import (
	"context"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

// trainer feeds batches to an optim.Trainer.
type trainer struct {
	model        *Model // with the energy as it is trained, centred if need be
	options      *Options
	data         []*dense.Matrix
	incomplete   bool                     // some cell of data is missing
	given        map[string]*tensor.Dense // what init_from held
	warnings     []string
	stream       *random.Stream
	unseen       *dataset.Data   // see models.Job
	open         bool            // held-out rows have yet to settle some option
	isLengthOpen bool            // an RBM was given no epochs
	ownMonitor   *models.Monitor // the default one of an RBM, or nil
	follower     layers.Memory   // of the monitor's estimate of log Z

	batch    int // the rows in a full one
	perEpoch int // steps
	step     int // the latest, counted from 0
	steps    *optim.Trainer
	full     *optim.Batch // the step for a full batch
	inputs   map[*optim.Batch][]*dense.Matrix
	required int // the cells that every checkpoint has; a short batch may add others

	tracker       *tracker
	startingError float64   // the history's first figure before training
	reports       []float64 // the samplers' and the solver's figures, summed over this epoch
	latest        []float64 // their means in the last epoch

	optimizerRestarted bool // at a checkpoint, since it cannot save its state
	divergence
}

// compile settles the length and the rates of training, and builds its step.
func (t *trainer) compile(summaries []summary, monitor *models.Monitor) error {
	o, rows := t.options, t.data[0].Rows
	t.batch = min(o.Batch, rows)
	t.perEpoch = (rows + t.batch - 1) / t.batch
	switch {
	case o.name == rbmName:
		t.planLength(monitor)
	case o.Epochs == nil:
		o.Epochs = new(max(leastEpochs, t.epochsFor(leastSteps)))
		t.open = monitor == nil && t.mayOverfit()
	}
	t.chooseRates(summaries)

	var err error
	t.steps, err = optim.NewTrainer(optim.Problem{
		Energy: t.model.energy, Samplers: t.model.samplers, Penalties: o.Penalties, Constraints: o.Constraints,
		Solver: o.Solver.Part, Optimizer: o.Optimizer.Part, Batch: t.batch, Average: o.Average, Engine: setting.Engine(o.Engine),
		Infer: func(s *optim.Step, views []*gorgonia.Node) (objectives.State, error) {
			return t.model.joint().Observe(s.Chain, views, t.incomplete), nil
		},
	})
	if err != nil {
		return blame(err)
	}
	if err := t.checkConstraints(); err != nil {
		return err
	}
	t.full, _ = t.steps.Batch(t.batch) // NewTrainer has made it.
	t.required = len(t.cells())
	t.reports = make([]float64, len(t.full.Machine().Reports()))
	t.latest = slices.Clone(t.reports)
	if t.tracker, err = t.newTracker(); err != nil {
		return err
	}
	figures, err := t.tracker.measure()
	if err != nil {
		return fault.Atf("model", "at the starting values, %w", err)
	}
	t.startingError = figures[0].Value
	t.setLimits()
	return nil
}

func (t *trainer) epochsFor(steps int) int { return (steps + t.perEpoch - 1) / t.perEpoch }

// blame puts an error of optim's under its section of the config.
func blame(err error) error {
	switch key := fault.Key(err); {
	case key == "":
		return err
	case strings.HasPrefix(key, "penalties"), strings.HasPrefix(key, "constraints"):
		return fault.At("model", err)
	}
	return fault.At("train", err)
}

// Schedule implements models.Trainer.
func (t *trainer) Schedule() models.Schedule {
	o := t.options
	s := models.Schedule{
		Epochs: *o.Epochs, Rows: t.data[0].Rows, Batch: t.batch, Shuffle: o.Shuffle,
		Tolerance: o.Convergence.Tolerance, Patience: o.Convergence.Patience, Provisional: t.open,
	}
	if o.name == rbmName && s.Tolerance == 0 { // Its penalty is only a means, which a best epoch may well do without.
		return s
	}
	for _, term := range o.Penalties {
		s.SteadyFrom = max(s.SteadyFrom, setting.EpochsBefore(term, s.Epochs))
	}
	return s
}

// Step implements models.Trainer.
func (t *trainer) Step(_ context.Context, batch models.Batch) error {
	step, err := t.steps.Batch(len(batch.Rows))
	if err != nil {
		return blame(err)
	}
	if t.inputs[step] == nil {
		for _, view := range step.Views {
			t.inputs[step] = append(t.inputs[step], dense.FromTensor(view))
		}
	}
	for k, input := range t.inputs[step] {
		input.Gather(t.data[k], batch.Rows)
	}
	t.last, t.stepped, t.step = step, true, batch.Step
	if err := step.Step(batch.Progress, t.stream); err != nil {
		return err
	}
	for i := range t.reports {
		t.reports[i] += step.Machine().Report(i)
	}
	return t.quickCheck()
}

// EndEpoch implements models.Trainer.
func (t *trainer) EndEpoch(int) (models.Epoch, error) {
	figures, err := t.tracker.measure()
	for i, name := range t.full.Machine().Reports() {
		t.latest[i], t.reports[i] = t.reports[i]/float64(t.perEpoch), 0
		figures = append(figures, models.Figure{Name: name, Value: t.latest[i]})
	}
	return models.Epoch{Figures: figures}, err
}

// Model implements models.Trainer.
func (t *trainer) Model() (models.Model, error) {
	plain, err := t.steps.Energy().Plain()
	if err != nil {
		return nil, err
	}
	if *t.options.Epochs == 0 && plain.Centers() == nil {
		// Going into the centred form and back would cost the given values their last bits.
		if err := plain.SetPlain(t.given); err != nil {
			return nil, err
		}
	}
	m := *t.model
	m.energy = plain
	return &m, m.chooseUnits()
}

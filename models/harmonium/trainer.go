package harmonium

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/models/internal/stepper"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

// trainer feeds batches to an optim.Trainer.
type trainer struct {
	*stepper.Stepper
	*preparation
	stream   *random.Stream
	open     bool          // held-out rows have yet to settle some option
	follower layers.Memory // of the monitor's estimate of log Z

	batch    int // the rows in a full one
	perEpoch int // steps
	steps    *optim.Trainer
	windows  *windows // nil without states

	tracker       *tracker
	startingError float64 // the history's first figure before training
}

func (o *Options) newTrainer(job *models.Job) (*trainer, error) {
	s, err := o.newPreparation(job)
	if err != nil {
		return nil, err
	}
	t := &trainer{preparation: s, stream: job.Stream.Fork("steps")}
	t.windows = t.planWindows(job.Stream.Fork("windows"))
	return t, t.compile(job.Monitor)
}

// compile settles the length and the rates of training, and builds its step.
func (t *trainer) compile(monitor *models.Monitor) error {
	o, rows := t.options, t.data[0].Rows
	if t.batch = min(o.Batch, rows); t.windows != nil {
		t.batch = len(t.windows.rows)
	}
	t.perEpoch = (rows + t.batch - 1) / t.batch
	if o.Epochs == nil {
		o.Epochs = new(stepper.UsualEpochs(t.perEpoch))
		t.open = monitor == nil && (t.mayOverfit() || t.mayStayClosed())
	}
	t.chooseRates()

	joint := t.model.joint().For(t.data)
	incomplete := slices.DeleteFunc(t.model.energy.Having(layers.Observed), func(k int) bool { return !t.summaries[k].missing })
	var err error
	t.steps, err = optim.NewTrainer(optim.Problem{
		Energy: t.model.energy, Samplers: t.model.samplers, Penalties: o.Penalties, Constraints: o.Constraints,
		Solver: o.Solver.Part, Optimizer: o.Optimizer.Part, Batch: t.batch, Average: o.Average, Engine: setting.Engine(o.Engine),
		Infer: func(s *optim.Step, views []*gorgonia.Node) (objectives.State, error) {
			if t.windows != nil {
				views = t.windows.unroll(s, views)
			}
			return joint.Observe(s.Chain, views, t.incomplete), nil
		},
		Incomplete: incomplete,
	})
	if err != nil {
		return stepper.Blame(err)
	}
	if err := t.checkConstraints(); err != nil {
		return err
	}
	t.Stepper = stepper.New(stepper.Setup{
		Descent: &t.steps.Descent, Optimizer: o.Optimizer, Parameters: t.model.energy.Parameters(), Data: t.data, Batch: t.batch, Stream: t.stream, Minimised: "energy",
	})
	if t.tracker, err = t.newTracker(); err != nil {
		return err
	}
	figures, err := t.tracker.measure()
	if err != nil {
		return fault.Atf("model", "at the starting values, %w", err)
	}
	t.startingError = figures[0].Value
	return nil
}

// epochsFor returns the passes over some rows that take at least the given steps.
func (o *Options) epochsFor(steps, rows int) int {
	perEpoch := (rows + o.Batch - 1) / o.Batch
	return (steps + perEpoch - 1) / perEpoch
}

// Schedule implements models.Trainer.
func (t *trainer) Schedule() models.Schedule {
	o := t.options
	s := models.Schedule{
		Epochs: *o.Epochs, Rows: t.data[0].Rows, Batch: t.batch, Shuffle: o.Shuffle,
		Tolerance: o.Convergence.Tolerance, Patience: o.Convergence.Patience, Provisional: t.open,
	}
	for _, term := range o.Penalties {
		s.SteadyFrom = max(s.SteadyFrom, setting.EpochsBefore(term, s.Epochs))
	}
	return s
}

// EndEpoch implements models.Trainer.
func (t *trainer) EndEpoch(int) (models.Epoch, error) {
	figures, err := t.tracker.measure()
	return models.Epoch{Figures: append(figures, t.CloseEpoch()...)}, err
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
	m.energy, m.learned = plain, t.data
	if states, err := m.newScanner(); err != nil || states.fill(t.data, t.sequences) != nil {
		m.learned = nil // Training has run away, and says so itself.
	}
	return &m, m.chooseUnits()
}

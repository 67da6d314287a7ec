package harmonium

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

// trainer feeds batches to an optim.Trainer, and keeps the history and the last good state.
type trainer struct {
	model      *Model // with the energy as it is trained, centred if need be
	cfg        *config.Config
	data       []*dense.Matrix
	incomplete bool                     // some cell of data is missing
	given      map[string]*tensor.Dense // what model.init_from held
	warnings   []string

	steps           *optim.Trainer
	inputs          map[*optim.Batch][]*dense.Matrix
	probe           *probe
	startingError   float64 // the probe's first figure before training
	batch           int     // rows in a full one
	perEpoch, total int     // steps

	root    *random.Stream
	order   []int // of the rows in the epoch orderOf
	orderOf int

	position
	stream *random.Stream
	guard  guard
}

// position is how far training has come.
type position struct {
	step    int
	reports []float64 // the samplers' and solver's figures, summed over this epoch
	latest  []float64 // their means in the last epoch
	curve   []float64 // the first figure of each epoch
	stopped string
}

// compile settles the length of training, and builds its step.
func (t *trainer) compile(surveys []survey) error {
	rows, train := t.data[0].Rows, &t.cfg.Train
	t.batch = min(config.Settle(&train.Batch, defaultBatch), rows)
	t.perEpoch = (rows + t.batch - 1) / t.batch
	t.total = t.perEpoch * config.Settle(&train.Epochs, max(leastEpochs, (leastSteps+t.perEpoch-1)/t.perEpoch))
	t.order, t.inputs = make([]int, rows), map[*optim.Batch][]*dense.Matrix{}
	t.chooseRates(surveys)

	var err error
	if t.steps, err = optim.NewTrainer(t.problem()); err != nil {
		return t.blame(err)
	}
	full, _ := t.steps.Batch(t.batch)
	t.reports = make([]float64, len(full.Machine().Reports()))
	t.latest = slices.Clone(t.reports)
	if t.probe, err = t.newProbe(); err != nil {
		return err
	}
	figures, err := t.probe.measure()
	if err != nil {
		return fault.Atf("model", "at the starting values, %w", err)
	}
	t.startingError = figures[0].Value
	return t.startGuard()
}

func (t *trainer) problem() optim.Problem {
	return optim.Problem{
		Energy:    t.model.energy,
		Solver:    t.cfg.Train.Solver.Part,
		Optimizer: t.cfg.Train.Optimizer.Part,
		Penalties: t.cfg.Model.Penalties,
		Samplers:  t.model.samplers,
		Batch:     t.batch,
		Engine:    t.model.engine(),
		Infer: func(s *optim.Step, views []*gorgonia.Node) (objectives.State, error) {
			return t.model.observe(s.Chain, views, t.incomplete), nil
		},
	}
}

// blame puts an error of optim's under its section of the config.
func (t *trainer) blame(err error) error {
	switch key := fault.Key(err); {
	case key == "":
		return err
	case strings.HasPrefix(key, "penalties"):
		return fault.At("model", err)
	}
	return fault.At("train", err)
}

// Step implements learn.Trainer.
func (t *trainer) Step(context.Context) (progress learn.Progress, err error) {
	if t.total == 0 {
		t.stopped = "train.epochs is 0"
	}
	if t.stopped == "" {
		progress.Epoch, err = t.guardedStep()
	}
	progress.Done, progress.Total, progress.Stopped = t.step, t.total, t.stopped
	return progress, err
}

// advance trains on the next batch.
func (t *trainer) advance() (*optim.Batch, error) {
	if epoch := t.step / t.perEpoch; epoch != t.orderOf {
		t.arrange(epoch)
	}
	rows := t.order[t.step%t.perEpoch*t.batch:]
	rows = rows[:min(t.batch, len(rows))]
	batch, err := t.steps.Batch(len(rows))
	if err != nil {
		return nil, t.blame(err)
	}
	if t.inputs[batch] == nil {
		for _, view := range batch.Views {
			t.inputs[batch] = append(t.inputs[batch], dense.FromTensor(view))
		}
	}
	for k, input := range t.inputs[batch] {
		input.Gather(t.data[k], rows)
	}
	if err := batch.Step(t.share(t.step), t.stream); err != nil {
		return nil, err
	}
	t.step++
	for i := range t.reports {
		t.reports[i] += batch.Machine().Report(i)
	}
	return batch, nil
}

func (t *trainer) share(step int) float64 { return float64(step) / float64(t.total) }

// arrange sets the order of an epoch's rows. It depends on the epoch alone, so a checkpoint need not hold it.
func (t *trainer) arrange(epoch int) {
	for i := range t.order {
		t.order[i] = i
	}
	if t.orderOf = epoch; t.cfg.Train.Shuffle {
		t.root.Fork(fmt.Sprint("order ", epoch)).Rand().Shuffle(len(t.order), func(i, j int) { t.order[i], t.order[j] = t.order[j], t.order[i] })
	}
}

// endEpoch returns a row of the history, and decides whether to stop.
func (t *trainer) endEpoch() ([]learn.Figure, error) {
	figures, err := t.probe.measure()
	if err != nil {
		return nil, err
	}
	for i, name := range t.reportNames() {
		t.latest[i], t.reports[i] = t.reports[i]/float64(t.perEpoch), 0
		figures = append(figures, learn.Figure{Name: name, Value: t.latest[i]})
	}
	t.curve = append(t.curve, figures[0].Value)
	switch rule := t.cfg.Train.Convergence; {
	case t.converged():
		t.stopped = fmt.Sprintf("converged: %s varied by less than %g of itself over %d epochs", figures[0].Name, rule.Tolerance, rule.Patience)
	case t.step == t.total:
		t.stopped = "all epochs are done"
	}
	return figures, nil
}

func (t *trainer) reportNames() []string {
	full, _ := t.steps.Batch(t.batch) // compile made it.
	return full.Machine().Reports()
}

// converged looks only at epochs that every penalty was part of.
func (t *trainer) converged() bool {
	rule := t.cfg.Train.Convergence
	if rule.Tolerance == 0 || len(t.curve) <= rule.Patience {
		return false
	}
	since := t.share(t.step - rule.Patience*t.perEpoch)
	if slices.ContainsFunc(t.cfg.Model.Penalties, func(term objectives.Term) bool { return since < term.Start }) {
		return false
	}
	recent := t.curve[len(t.curve)-rule.Patience-1:]
	return slices.Max(recent)-slices.Min(recent) <= rule.Tolerance*math.Abs(recent[rule.Patience])
}

// Finish implements learn.Trainer.
func (t *trainer) Finish() (model.Fitted, *model.Findings, error) {
	plain, err := t.model.energy.Plain()
	if err != nil {
		return nil, nil, err
	}
	if t.step == 0 && plain.Centers() == nil {
		// Going into the centred form and back would cost the given values their last bits.
		if err := plain.SetPlain(t.given); err != nil {
			return nil, nil, err
		}
	}
	m := *t.model
	m.energy = plain
	if err := m.chooseUnits(); err != nil {
		return nil, nil, err
	}
	findings, err := t.review(&m)
	return &m, findings, err
}

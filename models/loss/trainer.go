package loss

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/labelview"
	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/models/internal/start"
	"github.com/harmonium/harmonium/models/internal/stepper"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

// lossMetric names the mean loss in the history, and for the monitor.
const lossMetric = "loss"

// trainer feeds batches to an optim.Descent.
type trainer struct {
	*stepper.Stepper
	model    *Model // with the latest parameters
	descent  *optim.Descent
	data     []*dense.Matrix // of each view
	batch    int             // the rows in a full one
	warnings []string
}

// Prepare implements models.Kind.
func (o *Options) Prepare(job *models.Job) (models.Trainer, error) {
	t := &trainer{batch: min(o.Batch, job.Data.Len())}
	views, err := job.Info.Align(job.Data)
	if err != nil {
		return nil, err
	}
	for k, view := range views {
		x, err := o.complete(k, view)
		if err != nil {
			return nil, err
		}
		t.data = append(t.data, x)
	}
	var classes []string
	if o.LabelView != "" {
		labels, err := labelview.Learn(job, o.LabelView, o.precision())
		if err = cmp.Or(err, checkLabeled(job.Data)); err != nil {
			return nil, fault.At("model.label_view", err)
		}
		classes, t.data = job.Data.Classes, append(t.data, labels)
	}
	if t.model, err = o.newModel(job.Info, classes); err != nil {
		return nil, err
	}
	if err := t.start(job.Stream.Fork("start")); err != nil {
		return nil, err
	}
	if o.Epochs == nil {
		o.Epochs = new(stepper.UsualEpochs((job.Data.Len() + t.batch - 1) / t.batch))
	}
	if rule, ok := o.Optimizer.Part.(optim.Rule); ok && rule.Pacing().Rate == nil {
		rule.Pacing().Rate = new(rule.Pacing().RateOf("")) // The completed config then shows it.
	}
	return t, t.compile(job.Stream.Fork("steps"))
}

// start gives the parameters their first values.
func (t *trainer) start(stream *random.Stream) error {
	m, means := t.model, make([][]float64, len(t.data))
	for k, x := range t.data {
		means[k] = x.Statistics().Means
	}
	if err := m.loss.Initialize(stream, means); err != nil {
		return fault.At("model", err)
	}
	values, err := start.Read(m.options.InitFrom)
	if values == nil {
		return err
	}
	orders, err := values.Orders(m.views, m.options.LabelView)
	if err == nil {
		_, err = values.FillAll(m.loss.Parameters(), m.options.Parameters, func(dst *dense.Matrix, d layers.Declaration) error {
			return values.FillByName(dst, d, orders, true)
		})
	}
	t.warnings = values.Warnings
	return fault.At(start.Key, err)
}

func (t *trainer) compile(stream *random.Stream) (err error) {
	l, o := t.model.loss, t.model.options
	t.descent, err = optim.NewDescent(optim.Task{
		Dtype: l.Dtype(), Parameters: l.Trainable(), Loss: t.objective, Optimizer: o.Optimizer.Part,
		Penalties: o.Penalties, Constraints: o.Constraints, Batch: t.batch, Engine: setting.Engine(o.Engine), Average: o.Average,
	})
	if err != nil {
		return stepper.Blame(err)
	}
	t.Stepper = stepper.New(stepper.Setup{
		Descent: t.descent, Optimizer: o.Optimizer, Parameters: l.Parameters(), Data: t.data, Batch: t.batch, Stream: stream, Minimised: lossMetric,
	})
	// A formula of the wrong size for a short batch, or that is not finite from the start, is no failure of training.
	if short := t.data[0].Rows % t.batch; short > 0 {
		if _, err := t.descent.Batch(short); err != nil {
			return stepper.Blame(err)
		}
	}
	s, err := t.model.sample(t.data, t.batch)
	if err != nil {
		return err
	}
	s.circuit.SetProgress(0)
	if err := s.circuit.CheckFinite(s.terms...); err != nil {
		return fault.Atf("model", "at the starting values, the loss is not finite: %w", err)
	}
	t.noteUnused(s)
	return nil
}

func (t *trainer) objective(c *layers.Circuit, rows int) (optim.Objective, error) {
	inputs := t.model.loss.Inputs(c.Builder, rows)
	value, scope, err := t.model.loss.Build(c, inputs)
	c.Report(lossMetric, value)
	return optim.Objective{Inputs: inputs, Loss: c.Mean(value, graph.All), Scope: scope}, err
}

// noteUnused warns of the parameters that would keep their starting values.
func (t *trainer) noteUnused(s *sample) {
	var unused []string
	for _, p := range t.model.loss.Trainable() {
		if !slices.ContainsFunc(s.terms, func(term *gorgonia.Node) bool { return graph.DependsOn(term, s.circuit.Param(p)) }) {
			unused = append(unused, p.Name())
		}
	}
	if unused != nil {
		t.warnings = append(t.warnings, fmt.Sprintf("The loss does not depend on %s. Add a term, or remove what is not needed.", strings.Join(unused, ", ")))
	}
}

// Schedule implements models.Trainer.
func (t *trainer) Schedule() models.Schedule {
	o := t.model.options
	s := models.Schedule{Epochs: *o.Epochs, Rows: t.data[0].Rows, Batch: t.batch, Shuffle: o.Shuffle}
	for _, term := range o.Penalties {
		s.SteadyFrom = max(s.SteadyFrom, setting.EpochsBefore(term, s.Epochs))
	}
	return s
}

// EndEpoch implements models.Trainer.
func (t *trainer) EndEpoch(int) (models.Epoch, error) {
	return models.Epoch{Figures: t.CloseEpoch()}, nil
}

// Model implements models.Trainer.
func (t *trainer) Model() (models.Model, error) { return t.result(), nil }

// result returns a copy of the model that training has come to.
func (t *trainer) result() *Model {
	m := *t.model
	m.loss = m.loss.Copy(m.loss.Dtype())
	t.descent.CopyResult(m.loss.Trainable())
	return &m
}

// forwardShare is about what a row's loss costs, as a share of a step on that row.
const forwardShare = 1.0 / 3

// Measure implements models.Measurer. Every score has the same noise, so that only the parameters change it.
func (t *trainer) Measure(metric string, data *dataset.Data) (*models.Measure, error) {
	if metric != "" && metric != lossMetric {
		return nil, fault.Atf("metric", "a model of type loss is monitored by %s, not by %q", lossMetric, metric)
	}
	m := t.result()
	p, err := m.lossPass()
	if err == nil {
		_, _, err = p.read(data)
	}
	if err != nil {
		return nil, fault.Inputf("in the validation rows, %w", err)
	}
	return &models.Measure{Metric: lossMetric, IsLoss: true, Cost: forwardShare * float64(data.Len()) / float64(t.data[0].Rows), Score: func() (float64, error) {
		t.descent.CopyResult(m.loss.Trainable())
		values, err := p.over(context.Background(), data, random.New(0))
		if err != nil {
			return 0, err
		}
		return stat.Mean(dense.Values[float64](values), nil), nil
	}}, nil
}

// Training has not converged if its last tenth brought more than a twentieth of the whole fall in the loss.
const lastStretch, stillFalling = 10, 0.05

// Review implements models.Reviewer.
func (t *trainer) Review(_ context.Context, _ models.Model, progress models.Progress) (*models.Findings, error) {
	f := &models.Findings{Metrics: map[string]float64{"epochs": float64(progress.Epoch)}, Warnings: slices.Concat(t.warnings, t.Warnings())}
	rows, column := progress.History.Rows, slices.Index(progress.History.Columns, lossMetric)
	n := len(rows)
	if n < lastStretch || progress.Step < progress.Steps || progress.BestEpoch > 0 && progress.BestEpoch < n {
		return f, nil
	}
	first, earlier, last := rows[0][column], rows[n-1-n/lastStretch][column], rows[n-1][column]
	f.Summary = []string{fmt.Sprintf("The loss went from %.5g in the first epoch to %.5g in the last.", first, last)}
	if last < first && earlier-last > stillFalling*(first-last) {
		f.Warnings = append(f.Warnings, fmt.Sprintf("Training has not converged: the loss was still falling at the end, from %.4g to %.4g. Raise train.epochs or train.optimizer.rate.", earlier, last))
	}
	return f, nil
}

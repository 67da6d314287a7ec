package stack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/internal/checkup"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
)

// An epoch of the stack trains one layer, in this many steps. Between them, the loop reports progress and takes checkpoints.
const stepsPerLayer = 100

var errPaused = errors.New("the step of the stack is over")

// trainer runs each layer's own training in turn.
type trainer struct {
	job     *models.Job
	options *Options
	trial   []*layer // untrained; see try

	fitted []*layer
	ended  []*store.Archive                // the last checkpoint of each of those
	found  models.Findings                 // what their trainings told
	rows   map[*dataset.Data]*dataset.Data // each of the job's sets of rows, with the features of those layers

	next     *layer           // the one in training, or nil between two
	training *models.Training // its own
	until    int              // the step of this epoch at whose end that pauses, counted from 1
}

// Prepare implements models.Kind.
func (o *Options) Prepare(job *models.Job) (models.Trainer, error) {
	if err := o.connect(job.Info.Names()); err != nil {
		return nil, err
	}
	t := &trainer{job: job, options: o}
	t.forget()
	for _, name := range job.Info.Names() {
		if !o.isRead(name) {
			t.found.Warnings = append(t.found.Warnings, fmt.Sprintf("No layer reads the view %s.", name))
		}
	}
	return t, t.try(func(l *layer, _ models.Trainer) error {
		t.trial = append(t.trial, l)
		return nil
	})
}

// forget puts the trainer before its first layer.
func (t *trainer) forget() {
	t.fitted, t.ended, t.rows, t.next, t.training = nil, nil, map[*dataset.Data]*dataset.Data{}, nil, nil
}

// inLayer blames an error about the options of a layer's model on that layer's keys.
func inLayer(i int, err error) error {
	if rest, ok := strings.CutPrefix(fault.Key(err), "data."); ok {
		err = fault.Atf(rest, "%s", err.Error())
	}
	return fault.Under(layerKey(i), err)
}

// prepare sets up the training of layer i. extended adds the features of the layers before it to some rows of the job.
func (t *trainer) prepare(i int, extended func(*dataset.Data) (*dataset.Data, error)) (*layer, *models.Training, error) {
	l := &layer{Layer: t.options.Layers[i], scales: map[string]scale{}}
	learning, err := extended(t.job.Data)
	if err != nil {
		return nil, nil, err
	}
	if err := l.standardize(learning, t.job.Info.Names()); err != nil {
		return nil, nil, inLayer(i, err)
	}
	input := func(data *dataset.Data) (*dataset.Data, error) {
		all, err := extended(data)
		if err != nil {
			return nil, err
		}
		return l.input(all), nil
	}
	training, err := t.job.Nest(l.Model, input, t.job.Stream.Fork(layerPrefix+l.Name), models.WithMonitor(l.Train.Monitor), models.WithHook(t.pause))
	return l, training, inLayer(i, err)
}

// areProbabilities reports whether features lie from 0 to 1. Such hidden means make a better Bernoulli view than a Gaussian one.
func areProbabilities(features dataset.View) bool {
	s := dense.From(features.Rows).Statistics()
	return slices.Min(s.Low) >= 0 && slices.Max(s.High) <= 1
}

// standardize settles which of its views the layer scales, and learns how. views names those of the data.
func (l *layer) standardize(learning *dataset.Data, views []string) error {
	kind, isSensitive := l.Model.Part.(interface{ NeedsStandardizing(dataset.View) bool })
	l.Views = slices.Clone(l.Views)
	for k := range l.Views {
		v := &l.Views[k]
		at := indexOf(learning, v.Name)
		if at < 0 {
			return fault.Inputf("the rows to learn from lack the view %s", v.Name)
		}
		view := learning.Views[at]
		if v.Standardize == nil && isSensitive && kind.NeedsStandardizing(view) && (slices.Contains(views, v.Name) || !areProbabilities(view)) {
			v.Standardize = new(true)
		}
		switch {
		case v.Standardize == nil || !*v.Standardize:
		case view.Rows == nil:
			return fault.Atf(fmt.Sprint("views.", k), "the images of %s differ in size, so they have no columns to standardise", v.Name)
		default:
			l.scales[v.Name] = scaleOf(view)
		}
	}
	return nil
}

// extended returns some rows of the job with the features of the fitted layers.
func (t *trainer) extended(ctx context.Context, data *dataset.Data) (all *dataset.Data, err error) {
	if all = t.rows[data]; all == nil {
		if all, err = align(t.job.Info, data); err != nil {
			return nil, err
		}
	}
	for _, l := range t.fitted {
		if indexOf(all, l.Name) >= 0 {
			continue
		}
		if all, err = l.extend(ctx, all); err != nil {
			return nil, l.blame(err)
		}
	}
	t.rows[data] = all
	return all, nil
}

// begin sets up the training of the next layer.
func (t *trainer) begin(ctx context.Context) (err error) {
	l, training, err := t.prepare(len(t.fitted), func(data *dataset.Data) (*dataset.Data, error) { return t.extended(ctx, data) })
	if err == nil {
		t.next, t.training = l, training
	}
	return err
}

// pause is the hook of a layer's training.
func (t *trainer) pause(training *models.Training) error {
	if p := training.Progress(); !p.Choosing && p.Stopped == "" && t.hasReached(p) {
		return errPaused
	}
	return nil
}

func (t *trainer) hasReached(p models.Progress) bool { return p.Step*stepsPerLayer >= t.until*p.Steps }

// Schedule implements models.Trainer.
func (t *trainer) Schedule() models.Schedule {
	return models.Schedule{Epochs: len(t.options.Layers), Rows: stepsPerLayer, Batch: 1}
}

// Step implements models.Trainer. If it is interrupted, the layer keeps what it has done, which changes no result.
func (t *trainer) Step(ctx context.Context, batch models.Batch) error {
	if t.training == nil {
		if err := t.begin(ctx); err != nil {
			return err
		}
	}
	t.until = batch.Step%stepsPerLayer + 1
	if p := t.training.Progress(); p.Steps == 0 || !t.hasReached(p) {
		if err := t.training.Run(ctx); err != nil && !errors.Is(err, errPaused) {
			return t.failure(err)
		}
	}
	if t.until < stepsPerLayer {
		return nil
	}
	return t.end(ctx)
}

func (t *trainer) failure(err error) error {
	if fault.IsInput(err) {
		return inLayer(len(t.fitted), err)
	}
	return t.next.blame(err)
}

// end takes the model of the layer whose training is over.
func (t *trainer) end(ctx context.Context) (err error) {
	l, last := t.next, store.New()
	if err := t.training.Store((*models.Archive)(last)); err != nil {
		return t.failure(err)
	}
	last = last.Snapshot(nil)
	if l.model, err = t.training.Finish(ctx); err != nil {
		return t.failure(err)
	}
	l.Model, l.Train.Monitor = l.model.About().Kind, t.training.Monitor()
	t.found.Add(l.labeled(l.model.About().Training))
	t.found.Add(l.labeled(historyOf(t.training.Progress().History)))
	t.fitted, t.ended, t.next, t.training = append(t.fitted, l), append(t.ended, last), nil, nil
	return nil
}

// historyOf returns a learning curve as a table, or nil if it is empty.
func historyOf(history models.History) *models.Findings {
	if history.Rows == nil {
		return nil
	}
	table := models.Table{Name: "history", Title: "Learning curve", Header: history.Columns}
	for _, figures := range history.Rows {
		row := []any{int(figures[0]), int(figures[1])} // The epoch and the step.
		for _, figure := range figures[len(row):] {
			row = append(row, figure)
		}
		table.Rows = append(table.Rows, row)
	}
	return &models.Findings{Tables: []models.Table{table}}
}

// EndEpoch implements models.Trainer.
func (*trainer) EndEpoch(int) (models.Epoch, error) { return models.Epoch{}, nil }

// Measure refuses a monitor of the whole.
func (*trainer) Measure(string, *dataset.Data) (*models.Measure, error) {
	return nil, fault.Inputf("the layers of a stack are trained one by one; move this key to a layer's own train")
}

// Model implements models.Trainer. Until the last layer is trained, there is only the untrained model of the start.
func (t *trainer) Model() (models.Model, error) {
	switch {
	case t.fitted == nil && t.training == nil:
		return &Model{Info: t.job.Info, layers: t.trial}, nil
	case len(t.fitted) < len(t.options.Layers):
		return nil, fmt.Errorf("only %d of the stack's %d layers are trained", len(t.fitted), len(t.options.Layers))
	}
	// The job keeps the options as they were given, since a checkpoint is compared with those.
	info, completed := *t.job.Info, &Options{Precision: t.options.Precision}
	for _, l := range t.fitted {
		completed.Layers = append(completed.Layers, l.Layer)
	}
	info.Kind.Part = completed
	return &Model{Info: &info, layers: t.fitted}, nil
}

// Review implements models.Reviewer.
func (t *trainer) Review(context.Context, models.Model, models.Progress) (*models.Findings, error) {
	return &t.found, nil
}

// endedKey counts the layers of a checkpoint whose training is over.
const endedKey = "stack.ended"

// Store implements models.Trainer.
func (t *trainer) Store(archive *models.Archive) error {
	a := (*store.Archive)(archive)
	a.PutInt(endedKey, len(t.ended))
	for i, last := range t.ended {
		a.Under(layerPrefix + t.fitted[i].Name).Include(last)
	}
	if t.training == nil {
		return nil
	}
	return t.training.Store(archive.Under(layerPrefix + t.next.Name))
}

// Restore implements models.Trainer. The layers that were done are finished again from their last checkpoints.
func (t *trainer) Restore(archive *models.Archive) error {
	ctx, a := context.Background(), (*store.Archive)(archive)
	ended, err := a.Int(endedKey)
	t.forget()
	for i := 0; i < len(t.options.Layers) && err == nil; i++ {
		own := a.Under(layerPrefix + t.options.Layers[i].Name)
		if i >= ended && own.Names() == nil {
			break
		}
		if err = t.begin(ctx); err == nil {
			err = t.training.Restore((*models.Archive)(own))
		}
		if err == nil && i < ended {
			err = t.end(ctx)
		}
	}
	return err
}

// try sets up each layer's training without running it, and shows that to visit. A layer that reads features is given
// noise of their width, so what is wrong with its options is found before any is trained.
func (t *trainer) try(visit func(*layer, models.Trainer) error) error {
	var standIns []models.View
	withNoise := func(data *dataset.Data) (*dataset.Data, error) {
		all, err := align(t.job.Info, data)
		for k := 0; k < len(standIns) && err == nil; k++ {
			noise := dense.New(dense.Float32, data.Len(), standIns[k].Width)
			random.New(uint64(k)).Uniform(noise.Tensor())
			all = withView(all, dataset.View{Name: standIns[k].Name, Rows: noise})
		}
		return all, err
	}
	for i := range t.options.Layers {
		l, training, err := t.prepare(i, withNoise)
		if err != nil && i > 0 && strings.HasPrefix(fault.Key(err), layerKey(i)+".views.") {
			return nil // The noise may be at fault, as it is under categorical units.
		}
		if err == nil {
			l.model, err = training.Trainer().Model()
		}
		if err == nil {
			err = visit(l, training.Trainer())
		}
		if err != nil {
			return err
		}
		target, err := withNoise(t.job.Target)
		if err != nil {
			return err
		}
		width := widthOf(l.model, l.input(target.Take([]int{0})))
		if width == 0 {
			return nil
		}
		standIns = append(standIns, models.View{Name: l.Name, Width: width})
	}
	return nil
}

// widthOf returns the number of an untrained model's features, or 0 if it cannot yet encode a row, which no kind need do.
func widthOf(untrained models.Model, row *dataset.Data) (width int) {
	defer func() { _ = recover() }()
	if features, err := untrained.Encode(context.Background(), row); err == nil {
		_, width = features.Dims()
	}
	return width
}

// Check implements checkup.Checker. It has each layer examine itself.
func (t *trainer) Check(ctx context.Context) (*checkup.Report, error) {
	all := &checkup.Report{}
	return all, t.try(func(l *layer, own models.Trainer) error {
		all.Note("layer", "%s: %s on %s", l.Name, l.Model.Name, strings.Join(l.model.About().Names(), ", "))
		checker, ok := own.(checkup.Checker)
		if !ok {
			return nil
		}
		report, err := checker.Check(ctx)
		if err == nil {
			all.Items, all.DOT = append(all.Items, report.Items...), report.DOT
		}
		return err
	})
}

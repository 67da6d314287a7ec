// Package harmonium adapts energy-based models to the runner: the presets efh, dwh, mvh and sa-mvh, and
// model.type energy. A preset only writes a formula, and from there on all five take one path.
package harmonium

import (
	"cmp"
	"fmt"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/layers"
)

func init() {
	for name, summary := range map[string]string{
		"efh":    "exponential family harmonium: one hidden layer over the views side by side",
		"dwh":    "dual-wing harmonium: every hidden unit reaches every view",
		"mvh":    "multi-view harmonium: shared hidden units, and a fixed number for each view alone",
		"sa-mvh": "structure-adapting multi-view harmonium: switches learn which views each hidden unit reaches",
		"energy": "any energy, written as a formula",
	} {
		learn.Kinds.Register(name, summary, func() learn.Kind { return kind{} })
	}
}

const (
	defaultHidden = 100
	defaultBatch  = 100
	// By default, training lasts for at least this many steps, and this many epochs.
	leastSteps  = 2000
	leastEpochs = 20
)

type kind struct{}

// Prepare implements learn.Kind.
func (kind) Prepare(job *learn.Job) (learn.Trainer, error) {
	cfg := job.Config
	data, err := matrices(job.Data.Learning().Views, job.Views, cfg.Elements())
	if err != nil {
		return nil, err
	}
	surveys := make([]survey, len(data))
	for k, x := range data {
		surveys[k] = newSurvey(x)
		if unit := &cfg.Data.Views[k].Unit; unit.Name == "" {
			*unit = layers.Families.Default(cmp.Or(job.Views[k].Unit, surveys[k].likelyUnit()))
		}
	}
	labels, err := trainingLabels(job)
	if err != nil {
		return nil, err
	}
	var classes []string
	if labels != nil {
		classes, data, surveys = job.Data.Classes, append(data, labels), append(surveys, newSurvey(labels))
	}
	m, err := newModel(cfg, job.Views, classes)
	if err != nil {
		return nil, err
	}
	if err := m.needMemory(job.Data); err != nil {
		return nil, fault.At("model", err)
	}
	t := &trainer{model: m, cfg: cfg, data: data, root: job.Stream, stream: job.Stream.Fork("steps"), orderOf: -1}
	for k, view := range m.energy.Views() {
		if err := checkValues(view, data[k]); err != nil {
			return nil, fault.At(viewKey(k)+".unit", err)
		}
		t.warnings = append(t.warnings, surveys[k].doubts(view)...)
	}
	// Test rows that cannot be encoded are better refused now than after training.
	for _, split := range []*dataset.Split{job.Data.Train, job.Data.Validation, job.Data.Test} {
		if split != nil && split != job.Data.Learning() {
			if _, err := m.accept(split.Views); err != nil {
				return nil, err
			}
		}
	}
	if err := t.start(job, surveys); err != nil {
		return nil, err
	}
	if err := m.admitEvaluators(); err != nil {
		return nil, err
	}
	return t, t.compile(surveys)
}

// trainingCopies bounds the copies of the parameters that a run adds: two for Adam, as many again in the last good
// state and in a checkpoint, and the fitted model with its filters.
const trainingCopies = 12

// needMemory refuses at the start a run that would be ended later for want of memory.
func (m *Model) needMemory(data *dataset.Set) error {
	size, parameters, rows := m.cfg.Elements().Size(), 0, 0
	for _, p := range m.energy.Parameters() {
		parameters += p.Tensor().Size()
	}
	for _, split := range []*dataset.Split{data.Train, data.Validation, data.Test} {
		if split != nil {
			rows += split.Views[0].Len()
		}
	}
	what, elements := fmt.Sprintf("training %d parameters", parameters), trainingCopies*parameters
	if h := m.energy.Hidden(); h >= 0 {
		hidden := m.energy.Blocks()[h].Size
		what, elements = fmt.Sprintf("%s, with %d features for each of %d rows,", what, hidden, rows), elements+rows*hidden
	}
	return memory.Need(memory.Bytes(size, elements), what)
}

// Load implements learn.Kind.
func (kind) Load(cfg *config.Config, views []learn.View, a *store.Archive) (model.Fitted, error) {
	classes, err := savedClasses(cfg, a)
	if err != nil {
		return nil, err
	}
	m, err := newModel(cfg, views, classes)
	if err != nil {
		return nil, err
	}
	if err := m.loadMeans(a); err != nil {
		return nil, err
	}
	if err := loadCenters(m.energy, a); err != nil {
		return nil, err
	}
	for _, p := range m.energy.Parameters() {
		if err := fillFinite(a, p); err != nil {
			return nil, err
		}
	}
	return m, m.chooseUnits()
}

func viewKey(k int) string { return fmt.Sprint("data.views.", k) }

func matrix(p *graph.Parameter) *dense.Matrix { return dense.FromTensor(p.Tensor()) }

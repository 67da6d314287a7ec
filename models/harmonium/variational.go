package harmonium

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/checkup"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/factor"
	"github.com/harmonium/harmonium/models/internal/start"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

const variationalName = "variational"

func init() {
	optim.Solvers.Register(variationalName, "variational Bayes for Gaussian hidden units, as a factor model that finds its own number of factors; the default of gfa, and of sa-mvh with such units",
		func() optim.Solver { return &Variational{Price: 5, Tolerance: 0.02} })
}

// Variational fits a harmonium with Gaussian hidden units as a factor model. The views keep the distributions that the energy
// gives them given h, but h is standard normal: the base measure of h cancels the views' log-partitions. The model is then
// always normalised, and independent factors can each have exactly no weights in a view, which under the plain base they
// cannot unless their weights are orthogonal.
//
// Each update is in closed form, so it takes no optimiser, batch or penalty. A switch s is the evidence for its link less the
// Price, and where it is negative the link's weights are 0.
type Variational struct {
	Price     float64 `option:"price" help:"the evidence, in nats, that a unit must have in a view for its switch to open" min:"0"`
	Tolerance float64 `option:"tolerance" help:"stop once a step gains less than this many nats for each factor, or for every 20,000 cells if those are more" min:"0"`
}

// Loss implements optim.Solver, and refuses: this solver follows no gradient.
func (*Variational) Loss(*optim.Step, objectives.State) (*gorgonia.Node, error) {
	return nil, fault.Inputf("the variational solver has no gradient for a Trainer to follow; fit it through package harmonium")
}

func (o *Options) isFactorModel() bool {
	_, ok := o.Solver.Part.(*Variational)
	return ok
}

// Given tells the options that a config has a key. It is for the reader of configs.
func (o *Options) Given(key string) { o.hasSolver = o.hasSolver || key == "solver" }

// IsOpen reports whether a key's default has yet to be settled, so that a config should leave it out. It is for their writer.
func (o *Options) IsOpen(key string) bool {
	if _, isGaussian := o.HiddenUnit.Part.(*layers.Gaussian); key != "solver" || !isGaussian || o.name != samvhName || o.hasSolver {
		return false
	}
	return reflect.DeepEqual(o.Solver, newOptions(o.name, 0).Solver)
}

// suitsFactors reports whether the variational solver is the default: for switches on Gaussian hidden units, unless the
// options speak of training by chains in any way.
func (o *Options) suitsFactors() bool {
	if !o.IsOpen("solver") || !slices.Contains(namedFeatures, o.Features) {
		return false
	}
	for _, view := range o.Views {
		if _, ok := factorFamily(view.Unit.Part); !ok && view.Unit.Part != nil || view.Sampler.Part != nil {
			return false
		}
	}
	if values, _ := start.Read(o.InitFrom); values != nil && !values.Has(doubtsKey) { // Preparing reports any error.
		return false
	}
	own, usual := *o, newOptions(o.name, o.Hidden)
	own.Precision, own.Views, own.InitFrom, own.HiddenUnit, own.Epochs = usual.Precision, nil, "", usual.HiddenUnit, nil
	own.Features, own.SharedOnly, own.Missing, own.Engine = usual.Features, false, usual.Missing, usual.Engine
	return isSame(&own, usual)
}

func isSame[T any](a, b *T) bool {
	return bytes.Equal(options.Root(a).Encode(), options.Root(b).Encode())
}

const (
	// mostFactorSteps bounds a fit, which converges long before.
	mostFactorSteps = 2000
	// leastNoise is the floor of a column's variance. The fit's own prior keeps it far above this.
	leastNoise = 1e-12
	// mostOdds bounds a switch, whose gate is then 0 or 1 to the precision of a float32.
	mostOdds = 20
)

// factorTrainer has a factor.Fit learn a preset's parameters.
type factorTrainer struct {
	*preparation
	fit       *factor.Fit
	converged bool
	isStarted bool // some step has been taken
}

func (o *Options) prepareFactors(job *models.Job, solver *Variational) (models.Trainer, error) {
	type list = struct {
		Terms []objectives.Term `option:"penalties"`
	}
	switch _, isGaussian := o.HiddenUnit.Part.(*layers.Gaussian); {
	case !isGaussian || o.name == mvhName || o.name == energyName:
		return nil, fault.Atf("train.solver", "the variational solver needs model.hidden_unit: gaussian, in sa-mvh, gfa or dwh; use cd")
	case o.isConditional(job.Info.Views) || len(o.Latent) > 0:
		return nil, fault.Atf("train.solver", "a factor model has no given views, latent blocks, states or multinomial units; use sa-mvh with train.solver: cd")
	case len(o.Penalties) > 0 && !isSame(&list{o.Penalties}, &list{newOptions(o.name, 0).Penalties}):
		return nil, fault.Atf("model.penalties", "the variational solver has a prior of its own, and takes no penalty; remove them, or use train.solver: cd")
	case len(o.Constraints) > 0:
		return nil, fault.Atf("model.constraints", "the variational solver takes no constraint; remove them, or use sa-mvh with train.solver: cd")
	case !slices.Contains(namedFeatures, o.Features):
		return nil, fault.Atf("model.features", "the features of a factor model are the means of its factors; remove this key, or use train.solver: cd")
	}
	if o.Penalties, o.Center = []objectives.Term{}, false; o.Epochs == nil {
		o.Epochs = new(mostFactorSteps)
	}
	s, err := o.newPreparation(job)
	if err != nil {
		return nil, err
	}
	var views []factor.View
	for k, view := range s.model.energy.Views() {
		family, ok := factorFamily(view.Family)
		if !ok {
			return nil, fault.Atf("train.solver", "a factor model takes gaussian, bernoulli, binomial and poisson views, and %s is none; change its unit, or use sa-mvh with train.solver: cd", view.Name)
		}
		views = append(views, factor.View{Rows: s.data[k], Family: family})
	}
	t := &factorTrainer{preparation: s}
	t.fit, err = factor.NewFit(views, factor.Options{Factors: o.Hidden, Switches: s.model.switches() != nil, Price: solver.Price, Tolerance: solver.Tolerance})
	return t, fault.At("data", err)
}

// Schedule implements models.Trainer. Each step takes all the rows.
func (t *factorTrainer) Schedule() models.Schedule { return models.Schedule{Epochs: *t.options.Epochs} }

// Step implements models.Trainer.
func (t *factorTrainer) Step(ctx context.Context, _ models.Batch) (err error) {
	if !t.isStarted && t.given != nil {
		f, err := t.model.factors()
		if err != nil {
			return err
		}
		given, err := inferred(ctx, f, t.data, f.Loadings.Rows, posteriorMean)
		if err != nil {
			return err
		}
		t.fit.Start(given)
	}
	t.isStarted = true
	t.converged, err = t.fit.Step()
	return err
}

// EndEpoch implements models.Trainer.
func (t *factorTrainer) EndEpoch(int) (e models.Epoch, _ error) {
	e.Figures = []models.Figure{{Name: "evidence_bound", Value: t.fit.Bound / float64(t.data[0].Rows)}, {Name: "factors", Value: float64(t.fit.Count())}}
	if t.converged {
		e.Stopped = "converged: the bound on the evidence no longer rises"
	}
	return e, nil
}

// Store implements models.Trainer.
func (t *factorTrainer) Store(a *models.Archive) error {
	if !t.isStarted {
		return nil
	}
	return t.fit.Store((*store.Archive)(a).Under(variationalName))
}

// Restore implements models.Trainer.
func (t *factorTrainer) Restore(archive *models.Archive) error {
	a := (*store.Archive)(archive).Under(variationalName)
	if t.isStarted = a.Names() != nil; !t.isStarted {
		return nil
	}
	return t.fit.Restore(a)
}

// Model implements models.Trainer.
func (t *factorTrainer) Model() (models.Model, error) {
	m := *t.model
	m.energy = m.energy.Copy(m.energy.Dtype())
	if t.isStarted {
		m.setFactors(t.fit.Model())
	}
	m.learned = t.data
	return &m, m.chooseUnits()
}

// setFactors gives a preset's parameters the values under which its views follow f.
func (m *Model) setFactors(f *factor.Model, odds *dense.Matrix) {
	if s := m.switches(); s != nil {
		for at, x := range odds.F64 {
			s.Set(at/s.Cols, at%s.Cols, min(max(x, -mostOdds), mostOdds))
		}
	}
	first := 0
	m.doubts = f.Doubts
	for k, view := range m.energy.Views() {
		parameter := func(prefix string) *dense.Matrix { return matrix(m.energy.Parameter(prefix + "_" + view.Name)) }
		W, b, factors := parameter("W"), parameter("b"), slices.Clone(f.Scales[first:][:view.Size])
		if family, ok := view.Family.(*layers.GaussianVariance); ok {
			z := parameter(logVariancePrefix)
			for d, scale := range factors { // Under a floor on the variance, the means stay as they are.
				z.Set(0, d, math.Log(max(1/(scale*scale)-family.MinVariance, leastNoise)))
				factors[d] = 1 / (scale * (family.MinVariance + math.Exp(z.At(0, d))))
			}
		}
		for j := range W.Cols {
			gate := m.gate(k, j)
			for d, loading := range floats.MulTo(make([]float64, view.Size), factors, f.Loadings.Slice(j, j+1).F64[first:][:view.Size]) {
				W.Set(d, j, loading/gate)
			}
		}
		b.SetRow(0, floats.MulTo(factors, factors, f.Offsets[first:][:view.Size]))
		first += view.Size
	}
}

// Review implements models.Reviewer.
func (t *factorTrainer) Review(ctx context.Context, fitted models.Model, progress models.Progress) (*models.Findings, error) {
	m := fitted.(*Model)
	f := &models.Findings{Metrics: map[string]float64{"epochs": float64(progress.Epoch)}, Warnings: slices.Clone(t.warnings)}
	if progress.Stopped == "" || progress.Epoch == 0 {
		return f, nil
	}
	fit, err := m.examine(ctx, spread(t.data, reviewedRows))
	if err != nil {
		return nil, err
	}
	f.Metrics[reconstructionMetric] = fit.errors.mean()
	switch count := t.fit.Count(); {
	case progress.Step == progress.Steps && !t.converged:
		f.Warnings = append(f.Warnings, "Training has not converged, so the number of factors and their views may still change. Raise train.epochs, or leave it out.")
	case count == 0:
		f.Verdicts = []string{"No factor was found: the columns vary together no more than independent noise would, so the features are constant. " +
			"If these are counts, give them `preprocess: [log1p]`; otherwise it takes more rows to see a factor."}
		return f, nil
	case count == t.options.Hidden:
		f.Warnings = append(f.Warnings, fmt.Sprintf("All %d hidden units are in use, so the data may have more factors, which these then mix. Raise model.hidden.", count))
	}
	gaps, err := t.fillGaps(ctx, m)
	if gaps != nil {
		f.Summary = []string{gaps.summary()}
	}
	return f, err
}

// Check implements checkup.Checker. There is no gradient or sampler to check.
func (t *factorTrainer) Check(context.Context) (*checkup.Report, error) {
	c := &checkup.Report{}
	c.Note("solver", "variational Bayes, with at most %d factors", t.options.Hidden)
	for _, warning := range t.warnings {
		c.Note("note", "%s", warning)
	}
	return c, t.model.checkDistribution(context.Background(), c)
}

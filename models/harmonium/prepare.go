package harmonium

import (
	"cmp"
	"fmt"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/labelview"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/registry"
)

// Prepare implements models.Kind.
func (o *Options) Prepare(job *models.Job) (models.Trainer, error) {
	if o.suitsFactors() && !o.isConditional(job.Info.Views) {
		o.Solver = optim.Solvers.Default(variationalName)
	}
	o.hasSolver = true
	if solver, ok := o.Solver.Part.(*Variational); ok {
		return o.prepareFactors(job, solver)
	}
	if o.name == rbmName {
		return o.prepareRBM(job)
	}
	return o.newTrainer(job)
}

// preparation is what any training starts from.
type preparation struct {
	model      *Model // with the energy as it is trained, centred if need be
	options    *Options
	data       []*dense.Matrix
	sequences  []int // as in dataset.Data
	summaries  []summary
	incomplete bool                     // some cell of data is missing
	given      map[string]*tensor.Dense // what init_from held
	warnings   []string
	unseen     *dataset.Data // see models.Job
}

// newPreparation checks the rows, and gives a model its starting values.
func (o *Options) newPreparation(job *models.Job) (*preparation, error) {
	t := &preparation{options: o, unseen: job.Unseen, sequences: job.Data.Sequences}
	views, err := job.Info.Align(job.Data)
	if err != nil {
		return nil, err
	}
	var summaries []summary
	for k, view := range views {
		t.data = append(t.data, o.rowsOf(view))
		summaries = append(summaries, summarize(t.data[k]))
		if !job.Info.Views[k].Given {
			o.chooseUnit(o.view(view.Name), summaries[k], t.data[k])
		}
	}
	var classes []string // Only the trainer has the labels, so none can reach a feature or a prediction.
	if o.LabelView != "" {
		labels, err := labelview.Learn(job, o.LabelView, o.precision())
		if err != nil {
			return nil, fault.At("model.label_view", err)
		}
		classes, t.data, summaries = job.Data.Classes, append(t.data, labels), append(summaries, summarize(labels))
	}
	if t.model, err = o.newModel(job.Info, classes, o.spec); err != nil {
		return nil, err
	}
	if err := t.model.checkRowsAlone(); err != nil {
		return nil, err
	}
	if err := t.model.needMemory(job.Target.Len()); err != nil {
		return nil, fault.At("model", err)
	}
	for k, view := range t.model.energy.Views()[:len(t.data)] {
		if err := cmp.Or(checkValues(view, t.data[k]), summaries[k].checkCoding(view, t.data[k])); err != nil {
			return nil, fault.At(viewKey(k)+".unit", err)
		}
		if _, learnsScale := view.Family.(*layers.GaussianVariance); !learnsScale || !o.isFactorModel() {
			t.warnings = append(t.warnings, summaries[k].doubts(view, t.data[k])...)
		}
		t.model.means = append(t.model.means, summaries[k].means)
		t.incomplete = t.incomplete || summaries[k].missing
	}
	t.summaries = summaries
	if err := t.prepareFurther(); err != nil {
		return nil, err
	}
	return t, t.start(job.Stream.Fork("start"))
}

// chooseUnit settles a view's family. A factor model learns the noise of each Gaussian column, and takes values between 0 and
// 1 for measurements and not for means.
func (o *Options) chooseUnit(view *View, s summary, x *dense.Matrix) {
	isOpen := view.Unit.Part == nil
	if isOpen {
		view.Unit = layers.Families.Default(s.likelyUnit())
	}
	if _, isGaussian := view.Unit.Part.(*layers.Gaussian); o.isFactorModel() && (isGaussian || isOpen && hasMeans(view.Unit.Part.Support(), x)) {
		view.Unit = registry.Choice[layers.Family]{Name: "gaussian-variance", Part: &layers.GaussianVariance{MinVariance: leastNoise}}
	}
}

// rowsOf returns a view in the model's precision. Only a factor model needs it held in memory.
func (o *Options) rowsOf(view dataset.View) *dense.Matrix {
	if o.isFactorModel() {
		return dense.From(view.Rows).As(o.precision())
	}
	return dense.Lazily(view.Rows).As(o.precision())
}

func (o *Options) precision() dense.Precision { return dense.PrecisionNamed(o.Precision) }

// trainingCopies bounds the copies of the parameters that a run adds: two for Adam, as many again in the last good
// state and in a checkpoint, and the fitted model with its filters.
const trainingCopies = 12

// needMemory refuses at the start a run that would be ended later for want of memory.
func (m *Model) needMemory(rows int) error {
	parameters := 0
	for _, p := range m.energy.Parameters() {
		parameters += p.Tensor().Size()
	}
	what, elements := fmt.Sprintf("training %d parameters", parameters), trainingCopies*parameters
	if hidden := m.hiddenUnits(); hidden > 0 {
		what, elements = fmt.Sprintf("%s, with %d features for each of %d rows,", what, hidden, rows), elements+rows*hidden
	}
	return memory.Need(memory.Bytes(m.options.precision().Size(), elements), what)
}

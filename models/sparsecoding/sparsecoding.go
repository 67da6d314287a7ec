// Package sparsecoding learns a dictionary of atoms B, such that each row x is close to aB for a code a with few
// non-zeros:
//
//	minimise ‖x − aB‖² + β‖a‖₁, with every atom's norm at most 1.
//
// The loss, the penalties on either half and the constraints on the atoms can all be changed, and cells may be missing.
//
// With Patches it is the self-taught learning of Raina et al. (2007): the atoms are learned from small squares of any
// pictures, and a picture's features are the pooled codes of its squares.
package sparsecoding

import (
	"cmp"
	"context"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/start"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

const kindName = "sparse-coding"

const (
	defaultAtoms     = 100
	defaultEpochs    = 50
	defaultTolerance = 1e-4
	betaShare        = 0.3 // of the rows' root mean square length
)

func init() {
	models.Kinds.Register(kindName, "a dictionary of atoms, few of which make up each row or patch", func() models.Kind { return New(0) })
}

// Options describes a dictionary and how it is learned. Start from New.
type Options struct {
	Precision string `option:"precision" section:"." help:"the type of data and parameters" choices:"float32,float64"`

	Hidden      int                `option:"hidden" help:"atoms; by default 100, or as many as init_from has" min:"1" max:"1000000"`
	InitFrom    string             `option:"init_from,path" help:"an .npz file or a run's folder with starting values, named as in model.npz"`
	Penalties   []objectives.Term  `option:"penalties" help:"added to the loss; they replace the model's own, so [] means none"`
	Beta        *float64           `option:"beta" help:"the weight of the codes' 1-norm; by default 0.3 of the rows' root mean square length, outliers aside, or 6 × encoder.noise" min:"0"`
	NonNegative bool               `option:"non_negative" help:"keep every coefficient at or above 0"`
	Loss        string             `option:"loss" help:"the data term: squared, poisson, bernoulli, huber, or a formula in x and y = aB"`
	Delta       float64            `option:"delta" help:"for huber, the size of residual at which the square gives way to a line; by default 1" above:"0"`
	Offset      bool               `option:"offset" help:"add to aB a fixed row c, with which a code of zeros gives each column its mean; for a loss other than squared"`
	Constraints []optim.Constraint `option:"constraints" help:"projections of parameters, applied after each step"`
	Encoder     *Encoder           `option:"encoder,inference" help:"the solver for codes after training; by default train.codes"`
	StartAtoms  string             `option:"start_atoms" help:"without init_from, atoms start as rows of the data or as random directions" choices:"data,random"`
	Patches     *models.Patches    `option:"patches" help:"learn from small squares of the images, and pool their codes over regions"`

	Epochs     int                               `option:"epochs" section:"train" help:"passes over the data; 0 keeps the starting values" min:"0" max:"1000000000"`
	Batch      int                               `option:"batch" section:"train" help:"rows in a step; by default all" min:"1"`
	Engine     string                            `option:"engine" section:"train" help:"what runs the graph: our executor, or Gorgonia's TapeMachine" choices:"fast,tape"`
	CodeSolver registry.Choice[optim.CodeMethod] `option:"codes,inference" section:"train" help:"the solver for the codes"`
	AtomSolver registry.Choice[optim.AtomMethod] `option:"atoms" section:"train" help:"the solver for the atoms"`
	Target     *float64                          `option:"target" section:"train" help:"stop once the mean objective is this low"`
	Tolerance  float64                           `option:"tolerance" section:"train" help:"stop once an epoch lowers the objective by less than this share of it; 0 never does" min:"0"`
}

// New returns the default options for a number of atoms. 0 asks for the default number.
func New(atoms int) *Options {
	return &Options{
		Precision: "float64", Hidden: atoms, StartAtoms: "data", Loss: "squared",
		Epochs: defaultEpochs, Engine: "fast", Tolerance: defaultTolerance,
		CodeSolver: optim.CodeMethods.Default("feature-sign"), AtomSolver: optim.AtomMethods.Default("lagrange-dual"),
	}
}

// Fit is models.Fit for these options.
func (o *Options) Fit(ctx context.Context, data *dataset.Data, stream *random.Stream, options ...models.Option) (*Model, error) {
	fitted, err := models.Fit(ctx, registry.Choice[models.Kind]{Name: kindName, Part: o}, data, stream, options...)
	m, _ := fitted.(*Model)
	return m, err
}

// Prepare implements models.Kind.
func (o *Options) Prepare(job *models.Job) (models.Trainer, error) {
	if err := o.checkEncoder(); err != nil {
		return nil, err
	}
	m := o.newModel(job.Info)
	x, err := m.design.Learn(job.Data, o.Patches, job.Stream.Fork("patches"))
	if err != nil {
		return nil, err
	}
	if err := m.checkRange(x); err != nil {
		return nil, err
	}
	values, err := start.Read(o.InitFrom)
	if err != nil {
		return nil, err
	}
	given, err := m.startingAtoms(values)
	if err != nil {
		return nil, fault.At(start.Key, err)
	}
	if err := m.settleOffset(x, values); err != nil {
		return nil, err
	}
	o.Hidden, o.Batch = cmp.Or(o.Hidden, defaultAtoms), cmp.Or(o.Batch, x.Rows)
	notes, err := m.settleNoise(x, job.Data.Views[0])
	if err != nil {
		return nil, err
	}
	lengths := lengthsOf(x)
	if o.Beta == nil {
		o.Beta = new(defaultBeta(values, m.noise(), lengths))
	}
	if err := checkMemory(x, o.Hidden); err != nil {
		return nil, fault.At("model.hidden", err)
	}
	m.atoms = dense.New(x.Precision(), o.Hidden, x.Cols)
	t, err := newTrainer(m, x, job.Stream)
	if err != nil {
		return nil, err
	}
	if t.notes = notes; values != nil {
		t.warnings = append(t.warnings, values.Warnings...)
	}
	if o.Patches == nil {
		t.warnings = append(t.warnings, lengths.warnings()...)
	}
	if given == nil {
		return t, t.drawAll()
	}
	if m.atoms.CopyFrom(given); o.Epochs == 0 {
		return t, nil
	}
	t.dictionary.Project()
	return t, t.constrain()
}

func checkMemory(x *dense.Matrix, atoms int) error {
	const squareMatrices, dictionaries = 8, 12 // in the solvers, in float64
	if err := memory.Need(memory.Bytes(8, atoms, squareMatrices*atoms+dictionaries*x.Cols), "solving for so many atoms"); err != nil {
		return err
	}
	return memory.Need(memory.Bytes(x.Precision().Size(), x.Rows, atoms), "the matrix of codes")
}

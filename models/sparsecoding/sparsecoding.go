// Package sparsecoding learns a dictionary of atoms B, such that each row x is close to aB for a code a with few
// non-zeros:
//
//	minimise ‖x − aB‖² + β‖a‖₁, with every atom's norm at most 1.
//
// With Patches it is the self-taught learning of Raina et al. (2007): the atoms are learned from small squares of any
// pictures, and a picture's features are the pooled codes of its squares.
package sparsecoding

import (
	"cmp"
	"context"
	"math"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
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

	Hidden      int               `option:"hidden" help:"atoms; by default 100, or as many as init_from has" min:"1" max:"1000000"`
	InitFrom    string            `option:"init_from,path" help:"an .npz file or a run's folder with starting values, named as in model.npz"`
	Penalties   []objectives.Term `option:"penalties" help:"added to the loss; they replace the model's own, so [] means none"`
	Beta        *float64          `option:"beta" help:"the weight of the codes' 1-norm; by default 0.3 of the rows' root mean square length, outliers aside" min:"0"`
	NonNegative bool              `option:"non_negative" help:"keep every coefficient at or above 0"`
	StartAtoms  string            `option:"start_atoms" help:"without init_from, atoms start as rows of the data or as random directions" choices:"data,random"`
	Patches     *models.Patches   `option:"patches" help:"learn from small squares of the images, and pool their codes over regions"`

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
		Precision: "float64", Hidden: atoms, StartAtoms: "data",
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
	m := o.newModel(job.Info)
	x, err := m.design.Learn(job.Data, o.Patches, job.Stream.Fork("patches"))
	if err != nil {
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
	o.Hidden, o.Batch = cmp.Or(o.Hidden, defaultAtoms), cmp.Or(o.Batch, x.Rows)
	lengths := lengthsOf(x)
	if o.Beta == nil {
		o.Beta = new(defaultBeta(values, lengths))
	}
	if err := checkMemory(x, o.Hidden); err != nil {
		return nil, fault.At("model.hidden", err)
	}
	m.atoms = dense.New(x.Precision(), o.Hidden, x.Cols)
	dictionary := layers.NewDictionary(m.atoms.Tensor())
	if given == nil {
		o.drawAll(dictionary, x, job.Stream.Fork("atoms"))
	} else {
		m.atoms.CopyFrom(given)
		if o.Epochs > 0 {
			dictionary.Project()
		}
	}
	t, err := newTrainer(m, dictionary, x, job.Stream)
	if err != nil {
		return nil, err
	}
	if values != nil {
		t.warnings = values.Warnings
	}
	if o.Patches == nil {
		t.warnings = append(t.warnings, lengths.warnings()...)
	}
	return t, nil
}

// startingAtoms returns the B of init_from, or nil. Its height is the default number of atoms.
func (m *Model) startingAtoms(values *start.Values) (*dense.Matrix, error) {
	if values == nil {
		return nil, nil
	}
	atoms, err := values.Matrix(atomsKey)
	if err != nil {
		return nil, err
	}
	o, columns := m.options, m.design.Width()
	if o.Hidden = cmp.Or(o.Hidden, atoms.Rows); o.Hidden != atoms.Rows || columns != atoms.Cols {
		return nil, fault.Inputf("B in %s is %d×%d, but the model has %d atoms (model.hidden) of %d columns; B needs one atom in each row",
			values.Path(), atoms.Rows, atoms.Cols, o.Hidden, columns)
	}
	for j := range atoms.Rows {
		if size := atoms.Slice(j, j+1).Largest(); math.IsNaN(size) || math.IsInf(size, 0) {
			return nil, fault.Inputf("atom %d of B in %s holds NaN or Inf; replace it, with zeros if it is to be drawn afresh", j+1, values.Path())
		}
	}
	if o.Patches != nil {
		return atoms, nil
	}
	order, err := values.SideBySide(m.Views)
	if len(order) != atoms.Cols {
		return atoms, err
	}
	return atoms.TakeColumns(order), nil
}

func (o *Options) drawAll(dictionary *layers.Dictionary, x *dense.Matrix, stream *random.Stream) {
	all := make([]int, o.Hidden)
	for j := range all {
		all[j] = j
	}
	var source *tensor.Dense
	if o.StartAtoms == "data" {
		source = x.Tensor()
	}
	dictionary.Draw(all, source, stream)
}

func checkMemory(x *dense.Matrix, atoms int) error {
	const squareMatrices, dictionaries = 8, 12 // in the solvers, in float64
	if err := memory.Need(memory.Bytes(8, atoms, squareMatrices*atoms+dictionaries*x.Cols), "solving for so many atoms"); err != nil {
		return err
	}
	return memory.Need(memory.Bytes(x.Precision().Size(), x.Rows, atoms), "the matrix of codes")
}

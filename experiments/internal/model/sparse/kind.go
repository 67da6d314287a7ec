// Package sparse runs sparse coding from a config: it learns a dictionary by alternation, and codes
// rows or the patches of images.
package sparse

import (
	"math"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/features/patches"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
)

const (
	defaultAtoms  = 100
	defaultEpochs = 50
	betaShare     = 0.3 // of the rows' root mean square length
)

// The names in model.npz.
const (
	atomsKey     = "B"
	betaKey      = "sparse.beta"
	objectiveKey = "sparse.objective"
	patchesKey   = "patches"
)

func init() {
	learn.Kinds.Register("sparse-coding", "a dictionary of atoms, few of which make up each row or patch", func() learn.Kind { return &kind{} })
}

type kind struct{}

// Prepare implements learn.Kind.
func (*kind) Prepare(job *learn.Job) (learn.Trainer, error) {
	cfg := job.Config
	m := &Model{views: job.Views, method: cfg.Train.Codes.Part}
	x, err := m.learningRows(job)
	if err != nil {
		return nil, err
	}
	start, err := startingAtoms(job, x.Cols)
	if err != nil {
		return nil, err
	}
	atoms := cfg.Model.HiddenOr(defaultAtoms)
	if atoms == 0 {
		return nil, fault.Atf("model.hidden", "sparse coding needs at least one atom")
	}
	config.Settle(&cfg.Train.Epochs, defaultEpochs)
	config.Settle(&cfg.Train.Batch, x.Rows)
	config.Settle(&cfg.Model.Beta, defaultBeta(job.Start, x))
	if err := checkMemory(x, atoms); err != nil {
		return nil, fault.At("model.hidden", err)
	}
	m.objective, m.atoms = objectiveOf(cfg), dense.New(x.Precision(), atoms, x.Cols)
	dictionary := layers.NewDictionary(m.atoms.Tensor())
	if start == nil {
		drawAll(dictionary, job, x, atoms)
	} else {
		m.atoms.CopyFrom(start)
		if *cfg.Train.Epochs > 0 {
			dictionary.Project()
		}
	}
	return newTrainer(job, m, dictionary, x)
}

// Load implements learn.Kind.
func (*kind) Load(cfg *config.Config, views []learn.View, a *store.Archive) (model.Fitted, error) {
	atoms, err := a.Matrix(atomsKey)
	if err != nil {
		return nil, err
	}
	m := &Model{views: views, method: cfg.Train.Codes.Part, atoms: atoms.As(cfg.Elements())}
	if cfg.Model.Patches != nil {
		if m.patches, err = patches.Load(a.Under(patchesKey)); err != nil {
			return nil, err
		}
	}
	if cfg.Model.Beta == nil || atoms.Rows == 0 || atoms.Cols != m.columns() {
		return nil, fault.Inputf("%s is damaged: its atoms do not match its config; copy it again from where it was written", a.Path())
	}
	m.objective = objectiveOf(cfg)
	return m, nil
}

func objectiveOf(cfg *config.Config) objectives.SparseCoding {
	return objectives.SparseCoding{Beta: *cfg.Model.Beta, NonNegative: cfg.Model.NonNegative, Penalties: cfg.Model.Penalties}
}

// learningRows returns the views side by side, or a sample of patches. It also checks that the other splits can be coded.
func (m *Model) learningRows(job *learn.Job) (x *dense.Matrix, err error) {
	learning, options := job.Data.Learning().Views, job.Config.Model.Patches
	switch {
	case options == nil:
		x, err = m.join(learning)
	case len(learning) != 1:
		err = fault.Atf("model.patches", "patches are cut from one view of images, but there are %d views", len(learning))
	default:
		m.patches, x, err = patches.Fit(*options, learning[0], job.Config.Elements(), job.Stream.Fork("patches"))
		err = fault.Under("model.patches", err)
	}
	if err != nil {
		return nil, err
	}
	return x.As(job.Config.Elements()), m.checkSplits(job.Data)
}

// startingAtoms returns the B of model.init_from, or nil. Its height is the default of model.hidden.
func startingAtoms(job *learn.Job, columns int) (*dense.Matrix, error) {
	if job.Start == nil {
		return nil, nil
	}
	atoms, err := job.Start.Matrix(atomsKey)
	if err != nil {
		return nil, fault.At("model.init_from", err)
	}
	if hidden := job.Config.Model.HiddenOr(atoms.Rows); hidden != atoms.Rows || columns != atoms.Cols {
		return nil, fault.Atf("model.init_from", "B in %s is %d×%d, but the model has %d atoms (model.hidden) of %d columns; B needs one atom in each row",
			job.Start.Path(), atoms.Rows, atoms.Cols, hidden, columns)
	}
	if row, _, found := firstNotFinite(atoms); found {
		return nil, fault.Atf("model.init_from", "atom %d of B in %s holds NaN or Inf; replace it, with zeros if it is to be drawn afresh", row+1, job.Start.Path())
	}
	return atoms, nil
}

func drawAll(dictionary *layers.Dictionary, job *learn.Job, x *dense.Matrix, atoms int) {
	all := make([]int, atoms)
	for j := range all {
		all[j] = j
	}
	var source *tensor.Dense
	if job.Config.Model.StartAtoms == "data" {
		source = x.Tensor()
	}
	dictionary.Draw(all, source, job.Stream.Fork("atoms"))
}

// defaultBeta is the β saved with the starting atoms, or else follows the scale of the data.
func defaultBeta(start *store.Archive, x *dense.Matrix) float64 {
	if start != nil {
		if saved, err := start.Floats(betaKey); err == nil && len(saved) == 1 {
			return saved[0]
		}
	}
	squares, row := 0.0, make([]float64, x.Cols)
	for i := range x.Rows {
		squares += floats.Dot(x.ReadRow(row, i), row)
	}
	// Two digits keep config.yaml readable.
	beta, _ := strconv.ParseFloat(strconv.FormatFloat(betaShare*math.Sqrt(squares/float64(x.Rows)), 'g', 2, 64), 64)
	return beta
}

func checkMemory(x *dense.Matrix, atoms int) error {
	const squareMatrices, dictionaries = 8, 12 // in the solvers, in float64
	if err := memory.Need(memory.Bytes(8, atoms, squareMatrices*atoms+dictionaries*x.Cols), "solving for so many atoms"); err != nil {
		return err
	}
	return memory.Need(memory.Bytes(x.Precision().Size(), x.Rows, atoms), "the matrix of codes")
}

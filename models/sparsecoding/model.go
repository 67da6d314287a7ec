package sparsecoding

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/design"
	"github.com/harmonium/harmonium/objectives"
)

// The names in a stored model.
const (
	atomsKey     = "B"
	betaKey      = "sparse.beta"
	objectiveKey = "sparse.objective"
)

// Model is a dictionary, with the objective that its codes minimise.
type Model struct {
	*models.Info
	options *Options
	design  design.Design
	atoms   *dense.Matrix
	encoded tally // of every Encode so far
}

var _ models.Describer = (*Model)(nil)

func (o *Options) newModel(info *models.Info) *Model {
	return &Model{Info: info, options: o, design: design.Design{Info: info, Precision: dense.PrecisionNamed(o.Precision), Whole: true}}
}

// Load is models.Load for a dictionary.
func Load(path string) (*Model, error) { return models.LoadAs[*Model](path) }

// Save is models.Save.
func (m *Model) Save(path string) error { return models.Save(path, m) }

func (m *Model) objective() objectives.SparseCoding {
	return objectives.SparseCoding{Beta: *m.options.Beta, NonNegative: m.options.NonNegative, Penalties: m.options.Penalties}
}

// Parameters returns a copy of the atoms, one in each row, under the name B.
func (m *Model) Parameters() map[string]*mat.Dense {
	return map[string]*mat.Dense{atomsKey: mat.DenseCopyOf(m.atoms)}
}

// Accepts implements models.Model.
func (m *Model) Accepts(data *dataset.Data) error { return m.design.Accepts(data) }

// Encode returns each row's code or, with patches, each picture's pooled codes. Those pictures may have any size.
func (m *Model) Encode(ctx context.Context, data *dataset.Data) (_ mat.Matrix, err error) {
	defer memory.Recover(&err)
	return m.design.Encode(ctx, data, m.atoms.Rows, m.encoder(ctx))
}

// encoder returns what overwrites codes with those of some rows, after training.
func (m *Model) encoder(ctx context.Context) func(codes, x *dense.Matrix) error {
	c := newCoder(m.objective(), m.options.CodeSolver.Part, m.atoms, &m.encoded)
	return func(codes, x *dense.Matrix) error {
		if m.design.Patches != nil { // The last patches' codes are still there, and would be a poor start.
			codes.Clear()
		}
		return c.code(ctx, codes, x.As(m.atoms.Precision()))
	}
}

// Decompose returns each row's code a and residual x − aB, of which the Fisher kernel is made.
func (m *Model) Decompose(ctx context.Context, data *dataset.Data) (codes, residuals mat.Matrix, err error) {
	defer memory.Recover(&err)
	if m.design.Patches != nil {
		return nil, nil, fault.Inputf("the Fisher kernel needs one code and one residual for each row, and pooled patches have many; remove model.patches, or choose another kernel")
	}
	if codes, err = m.Encode(ctx, data); err != nil {
		return nil, nil, err
	}
	x, err := m.design.Join(data)
	if err != nil {
		return nil, nil, err
	}
	a, r := dense.From(codes), dense.New(m.atoms.Precision(), x.Rows, x.Cols)
	r.CopyFrom(x)
	n, k, d := x.Rows, a.Cols, x.Cols
	if a.F32 != nil {
		kernel.Gemm(false, false, n, d, k, -1, a.F32, k, m.atoms.F32, d, 1, r.F32, d)
	} else {
		kernel.Gemm(false, false, n, d, k, -1, a.F64, k, m.atoms.F64, d, 1, r.F64, d)
	}
	return codes, r, nil
}

// Describe returns the objective, and each view's share of the atoms.
func (m *Model) Describe() (*models.Findings, error) {
	return &models.Findings{Objective: m.objective().Formula(), Noun: "atom", Filters: m.design.Filters(m.atoms)}, nil
}

// Audit says how exactly the rows encoded so far were solved, and warns of any that were not.
func (m *Model) Audit() *models.Findings {
	return &models.Findings{
		Metrics:  map[string]float64{"kkt.encode": m.encoded.Violation},
		Warnings: m.encoded.warnings("codes in encoding", "train.codes"),
	}
}

// Store implements models.Model.
func (m *Model) Store(archive *models.Archive) error {
	a := (*store.Archive)(archive)
	a.Put(atomsKey, m.atoms)
	a.PutFloats(betaKey, []float64{*m.options.Beta})
	a.PutText(objectiveKey, m.objective().Formula())
	return m.design.Store(a)
}

// Load implements models.Kind.
func (o *Options) Load(info *models.Info, archive *models.Archive) (models.Model, error) {
	m, a := o.newModel(info), (*store.Archive)(archive)
	atoms, err := a.Matrix(atomsKey)
	if err != nil {
		return nil, err
	}
	if err := m.design.Load(a, o.Patches); err != nil {
		return nil, err
	}
	if o.Beta == nil || o.CodeSolver.Part == nil || atoms.Rows == 0 || atoms.Cols != m.design.Width() {
		return nil, fault.Inputf("%s is damaged: its atoms do not match its config; copy it again from where it was written", a.Path())
	}
	m.atoms = atoms.As(m.design.Precision)
	return m, nil
}

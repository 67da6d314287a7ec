package sparsecoding

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/design"
	"github.com/harmonium/harmonium/objectives"
)

// The names in a stored model.
const (
	atomsKey      = "B"
	offsetKey     = "c"
	betaKey       = "sparse.beta"
	objectiveKey  = "sparse.objective"
	sharesKey     = "sparse.explained"
	slopesKey     = "sparse.slopes"
	unitPixelsKey = "sparse.unit_pixels"
)

// Model is a dictionary, with the objective that its codes minimise.
//
// A row is coded by its observed cells. If the views are named, any of them may be left out, and is then missing from every row.
type Model struct {
	*models.Info
	options *Options
	design  design.Design
	atoms   *dense.Matrix
	offset  []float64 // nil if there is none
	encoded tally     // of every Encode so far
	anyAtom bool      // whether one of those codes was not 0

	learned   *dense.Matrix // the rows that the structure is yet to be measured on
	explained *explanation

	unitPixels bool // it learned from pictures that run from 0 to 1
}

var _ models.Describer = (*Model)(nil)

func (o *Options) newModel(info *models.Info) *Model {
	return &Model{Info: info, options: o, design: design.Design{Info: info, Precision: dense.PrecisionNamed(o.Precision), Gaps: true}}
}

// Load is models.Load for a dictionary.
func Load(path string) (*Model, error) { return models.LoadAs[*Model](path) }

// Save is models.Save.
func (m *Model) Save(path string) error { return models.Save(path, m) }

func (m *Model) objective() objectives.SparseCoding {
	o := m.options
	objective := objectives.SparseCoding{NonNegative: o.NonNegative, Penalties: o.Penalties, Loss: o.Loss, Delta: o.Delta, Offset: m.offset}
	if o.Beta != nil {
		objective.Beta = *o.Beta
	}
	for _, part := range m.design.Parts() {
		objective.Views = append(objective.Views, part.Width)
	}
	return objective
}

func (m *Model) formula() string {
	return pursuedBy(m.options.CodeSolver.Part, m.objective()).Formula()
}

// Parameters returns a copy of the atoms, one in each row, under the name B, and of any offset under c.
func (m *Model) Parameters() map[string]*mat.Dense {
	all := map[string]*mat.Dense{atomsKey: mat.DenseCopyOf(m.atoms)}
	if m.offset != nil {
		all[offsetKey] = mat.NewDense(1, len(m.offset), slices.Clone(m.offset))
	}
	return all
}

// Accepts implements models.Model.
func (m *Model) Accepts(data *dataset.Data) error { return m.design.Accepts(data) }

// Encode returns each row's code or, with patches, each picture's pooled codes. Those pictures may have any size.
func (m *Model) Encode(ctx context.Context, data *dataset.Data) (_ mat.Matrix, err error) {
	defer memory.Recover(&err)
	return m.design.Encode(ctx, data, m.atoms.Rows, m.encoder(ctx))
}

// Decompose returns each row's code a and residual x − aB, of which the Fisher kernel is made. The residual is
// taken from the expected x if the loss has one, and is 0 in a missing cell.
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
	r, err := m.basis().Expand(dense.From(codes), 0, x.Cols)
	if err != nil {
		return nil, nil, err
	}
	for at, value := range dense.Values[float64](x) {
		if r.F64[at] = value - r.F64[at]; math.IsNaN(value) {
			r.F64[at] = 0
		}
	}
	return codes, r.As(m.atoms.Precision()), nil
}

// Describe returns the objective, each view's share of the atoms, and any structure.
func (m *Model) Describe() (*models.Findings, error) {
	f := &models.Findings{Objective: m.formula(), Noun: "atom", Filters: m.design.Filters(m.atoms)}
	if !m.hasStructure() {
		return f, nil
	}
	s, err := m.Structure()
	if err != nil {
		return nil, err
	}
	f.Add(s.Findings("atoms"))
	return f, nil
}

// Audit says how exactly the rows encoded so far were solved, and warns of any that were not.
func (m *Model) Audit() *models.Findings {
	key := "train.codes"
	if m.options.Encoder != nil {
		key = "model.encoder"
	}
	warnings := m.encoded.warnings("codes in encoding", key)
	if noise := m.noise(); noise > 0 && m.encoded.Solves > 0 && !m.anyAtom {
		warnings = append(warnings, fmt.Sprintf("every code is 0, since the rows vary less than model.encoder.noise, %g; "+
			"give that in their units, which for picture files run from 0 to 1", noise))
	}
	return &models.Findings{Metrics: map[string]float64{"kkt.encode": m.encoded.Violation}, Warnings: warnings}
}

// Store implements models.Model.
func (m *Model) Store(archive *models.Archive) error {
	a := (*store.Archive)(archive)
	a.Put(atomsKey, m.atoms)
	a.PutFloats(betaKey, []float64{*m.options.Beta})
	a.PutText(objectiveKey, m.formula())
	if m.offset != nil {
		a.Put(offsetKey, dense.Of(1, len(m.offset), m.offset))
	}
	if m.unitPixels {
		a.PutInt(unitPixelsKey, 1)
	}
	if m.hasStructure() {
		if err := m.explain(); err != nil {
			return err
		}
		a.Put(sharesKey, m.explained.shares)
		a.Put(slopesKey, m.explained.slopes)
	}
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
	if o.Offset {
		m.offset = make([]float64, atoms.Cols)
		if err := a.FillFinite(dense.Of(1, atoms.Cols, m.offset), offsetKey); err != nil {
			return nil, err
		}
	}
	m.atoms, m.unitPixels = atoms.As(m.design.Precision), a.Has(unitPixelsKey)
	if m.hasStructure() {
		m.explained = m.newExplanation()
		err = cmp.Or(a.Fill(m.explained.shares, sharesKey), a.Fill(m.explained.slopes, slopesKey))
	}
	return m, cmp.Or(err, o.checkEncoder())
}

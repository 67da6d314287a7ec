package sparse

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/features/patches"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

// Model is a dictionary, with the objective that its codes minimise. It serves one goroutine at a time.
type Model struct {
	views     []learn.View
	atoms     *dense.Matrix
	objective objectives.SparseCoding
	method    optim.CodeMethod
	patches   *patches.Extractor // nil if whole rows are coded

	encoded tally // of every Encode so far
}

// Encode returns each row's code or, with patches, each image's pooled codes.
func (m *Model) Encode(ctx context.Context, views []dataset.Block) (*dense.Matrix, error) {
	c := newCoder(m.objective, m.method, m.atoms, &m.encoded)
	if m.patches != nil {
		return m.patches.Pool(ctx, views[0], m.atoms.Precision(), m.atoms.Rows, func(codes, patches *dense.Matrix) error {
			zero(codes)
			return c.code(ctx, codes, patches)
		})
	}
	x, err := m.join(views)
	if err != nil {
		return nil, err
	}
	if err := memory.Need(memory.Bytes(m.atoms.Precision().Size(), x.Rows, m.atoms.Rows), "the matrix of codes"); err != nil {
		return nil, err
	}
	codes := dense.New(m.atoms.Precision(), x.Rows, m.atoms.Rows)
	return codes, c.code(ctx, codes, x.As(m.atoms.Precision()))
}

// Decompose returns each row's code a and residual x − aB, of which the Fisher kernel is made.
func (m *Model) Decompose(ctx context.Context, rows *dataset.Split) (codes, residuals *dense.Matrix, err error) {
	if m.patches != nil {
		return nil, nil, fault.Inputf("the Fisher kernel needs one code and one residual for each row, and pooled patches have many; remove model.patches, or choose another kernel")
	}
	if codes, err = m.Encode(ctx, rows.Views); err != nil {
		return nil, nil, err
	}
	x, err := m.join(rows.Views)
	if err != nil {
		return nil, nil, err
	}
	residuals = dense.New(codes.Precision(), x.Rows, x.Cols)
	residuals.CopyFrom(x)
	n, k, d := x.Rows, codes.Cols, x.Cols
	if codes.F32 != nil {
		kernel.Gemm(false, false, n, d, k, -1, codes.F32, k, m.atoms.F32, d, 1, residuals.F32, d)
	} else {
		kernel.Gemm(false, false, n, d, k, -1, codes.F64, k, m.atoms.F64, d, 1, residuals.F64, d)
	}
	return codes, residuals, nil
}

// Save implements model.Fitted. The penalties and the solver are in the config that is saved beside it.
func (m *Model) Save(a *store.Archive) error {
	a.Put(atomsKey, m.atoms)
	a.PutFloats(betaKey, []float64{m.objective.Beta})
	a.PutText(objectiveKey, m.objective.Formula())
	if m.patches == nil {
		return nil
	}
	return m.patches.Save(a.Under(patchesKey))
}

// Describe returns the objective, and each view's share of the atoms.
func (m *Model) Describe() (*model.Findings, error) {
	findings := &model.Findings{Objective: m.objective.Formula()}
	if m.patches != nil {
		findings.Filters = []model.Filters{{View: m.views[0].Name, Shape: m.patches.Shape(), Weights: m.patches.Unwhiten(m.atoms)}}
		return findings, nil
	}
	atom, from := make([]float64, m.atoms.Cols), 0
	for _, v := range m.views {
		part := dense.New(m.atoms.Precision(), m.atoms.Rows, v.Columns)
		for j := range part.Rows {
			part.SetRow(j, m.atoms.ReadRow(atom, j)[from:])
		}
		findings.Filters = append(findings.Filters, model.Filters{View: v.Name, Shape: v.Shape, Weights: part})
		from += v.Columns
	}
	return findings, nil
}

// Audit says how exactly the rows encoded so far were solved.
func (m *Model) Audit() *model.Findings {
	return &model.Findings{
		Metrics:  map[string]float64{"kkt.encode": m.encoded.Violation},
		Warnings: m.encoded.warnings("codes in encoding", "train.codes"),
	}
}

// columns returns the length of an atom.
func (m *Model) columns() (n int) {
	if m.patches != nil {
		n = 1
		for _, side := range m.patches.Shape() {
			n *= side
		}
		return n
	}
	for _, v := range m.views {
		n += v.Columns
	}
	return n
}

// join sets views side by side, once they are seen to be whole.
func (m *Model) join(views []dataset.Block) (*dense.Matrix, error) {
	if err := m.checkWhole(views); err != nil {
		return nil, err
	}
	parts := make([]*dense.Matrix, len(views))
	for i, v := range views {
		parts[i] = v.Matrix
	}
	return dense.Join(parts...), nil
}

func (m *Model) checkWhole(views []dataset.Block) error {
	for i, v := range views {
		key, name := fmt.Sprint("data.views.", i), m.views[i].Name
		switch {
		case v.Matrix == nil:
			return fault.Atf(key, "the images of view %s differ in size; add a resize step to its preprocess, or code their patches with model.patches", name)
		case v.Matrix.Cols != m.views[i].Columns:
			return fault.Atf(key, "view %s has %d columns here and %d where the atoms are learned; give the images one size with a resize step, or code their patches with model.patches",
				name, v.Matrix.Cols, m.views[i].Columns)
		}
		if row, column, found := firstNotFinite(v.Matrix); found {
			return fault.Atf(key, "view %s has no value in row %d, column %d; sparse coding needs whole rows, so fill in or drop those that are not", name, row+1, column+1)
		}
	}
	return nil
}

// checkSplits finds, before training, what would stop the labelled rows from being encoded after it.
func (m *Model) checkSplits(set *dataset.Set) error {
	for i, split := range []*dataset.Split{set.Train, set.Validation, set.Test} {
		var err error
		if split != nil && m.patches != nil {
			err = fault.Under("model.patches", m.patches.Check(split.Views[0]))
		} else if split != nil {
			err = m.checkWhole(split.Views)
		}
		if err != nil {
			return fmt.Errorf("in the %s rows, %w", []string{"train", "validation", "test"}[i], err)
		}
	}
	return nil
}

func firstNotFinite(m *dense.Matrix) (row, column int, found bool) {
	if kernel.AllFinite(m.F32) && kernel.AllFinite(m.F64) {
		return 0, 0, false
	}
	at := slices.IndexFunc(dense.Values[float64](m), func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
	return at / m.Cols, at % m.Cols, true
}

func zero(m *dense.Matrix) {
	clear(m.F32)
	clear(m.F64)
}

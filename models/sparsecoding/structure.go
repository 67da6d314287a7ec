package sparsecoding

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/variance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/objectives"
)

var _ models.Structured = (*Model)(nil)

// explainedRows is the most rows that the structure is measured on.
const explainedRows = 2000

// explanation is what variance.Split says of the views.
type explanation struct {
	shares *dense.Matrix // views × atoms
	slopes *dense.Matrix // one row, with the views' columns side by side
}

func (m *Model) newExplanation() *explanation {
	return &explanation{dense.New(dense.Float64, len(m.Views), m.atoms.Rows), dense.New(dense.Float64, 1, m.atoms.Cols)}
}

// hasStructure reports whether the atoms have views to choose among, and a penalty that makes them choose.
func (m *Model) hasStructure() bool {
	return len(m.design.Parts()) > 1 && m.objective().Penalises(objectives.Atoms)
}

// explain measures the explanation on the rows that the model learned from, if it has not done so yet.
func (m *Model) explain() error {
	if m.explained != nil {
		return nil
	}
	rows := indices.Spaced(m.learned.Rows, explainedRows)
	x, codes := m.learned.Take(rows), dense.New(m.atoms.Precision(), len(rows), m.atoms.Rows)
	if err := m.newEncoder(new(tally)).code(context.Background(), codes, x); err != nil {
		return err
	}
	e := m.newExplanation()
	for k, part := range m.design.Parts() {
		rebuilt, err := m.basis().Expand(codes, part.From, part.To)
		if err != nil {
			return err
		}
		shares, slopes := variance.Split(x.SliceColumns(part.From, part.To), rebuilt, codes, m.atoms.SliceColumns(part.From, part.To))
		e.shares.SetRow(k, shares)
		copy(e.slopes.F64[part.From:], slopes)
	}
	m.learned, m.explained = nil, e
	return nil
}

// Structure says which views each atom reaches. A link's gate is 1 unless the penalty has emptied that part of the atom.
func (m *Model) Structure() (_ *models.Structure, err error) {
	defer memory.Recover(&err)
	if !m.hasStructure() {
		return nil, fault.Inputf("a dictionary has a structure if it has several views and a penalty on its atoms; add {type: groups, of: B} to model.penalties")
	}
	if err := m.explain(); err != nil {
		return nil, err
	}
	s := &models.Structure{Views: m.Names(), Links: make([][]models.Link, m.atoms.Rows)}
	for k, part := range m.design.Parts() {
		weights := m.atoms.SliceColumns(part.From, part.To).As(dense.Float64)
		for j := range s.Links {
			link := models.Link{Norm: floats.Norm(weights.Slice(j, j+1).F64, 2), Variance: m.explained.shares.At(k, j)}
			if link.Norm > 0 {
				link.Gate = 1
			}
			s.Links[j] = append(s.Links[j], link)
		}
		s.Loadings = append(s.Loadings, variance.Scaled(weights, m.explained.slopes.F64[part.From:part.To]))
	}
	s.Connect(false) // A convex penalty leaves some faint parts beside the empty ones.
	return s, nil
}

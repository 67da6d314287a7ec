package harmonium

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/variance"
	"github.com/harmonium/harmonium/models"
)

// hasStructure reports whether a weight matrix describes how the hidden units meet each view.
func (m *Model) hasStructure() bool { return m.energy.Hidden() >= 0 && m.energy.Pairwise() }

// explanation is what variance.Split says of each view. The product σ(s)·W fixes neither factor, and the norm of that
// product grows with a view's width, so structure is read from this.
type explanation struct {
	shares, slopes [][]float64
}

// explainedRows is the most rows that the structure is measured on.
const explainedRows = 2000

// explain measures the explanation on the model's own rows, if it has not done so yet.
func (m *Model) explain() error {
	if m.learned == nil || !m.hasStructure() {
		return nil
	}
	weights, err := m.couplings()
	if err != nil {
		return err
	}
	rows := spread(m.learned, explainedRows)
	hidden, rebuilt := dense.New(dense.Float64, rows[0].Rows, m.hiddenUnits()), make([]*dense.Matrix, len(rows))
	err = m.respond(context.Background(), rows, func(r response) {
		hidden.Slice(r.first, r.first+r.count).CopyFrom(r.hidden.Slice(0, r.count))
		for n, k := range r.views {
			if rebuilt[k] == nil {
				rebuilt[k] = dense.New(r.means[n].Precision(), rows[k].Rows, rows[k].Cols)
			}
			rebuilt[k].Slice(r.first, r.first+r.count).CopyFrom(r.means[n].Slice(0, r.count))
		}
	})
	if err != nil {
		return err
	}
	m.learned, m.explained = nil, &explanation{}
	for k, x := range rows[:len(m.views)] {
		shares, slopes := variance.Split(x, rebuilt[k], hidden, weights[k])
		if slices.ContainsFunc(slices.Concat(shares, slopes), notFinite) { // The model has run away.
			clear(shares)
			clear(slopes)
		}
		m.explained.shares, m.explained.slopes = append(m.explained.shares, shares), append(m.explained.slopes, slopes)
	}
	return nil
}

// couplings returns each view's gated weights, with a row for each hidden unit.
func (m *Model) couplings() (weights []*dense.Matrix, err error) {
	couplings, err := m.energy.Couplings(m.energy.Hidden(), indices.UpTo(len(m.views))...)
	for _, coupling := range couplings {
		weights = append(weights, dense.FromTensor(coupling))
	}
	return weights, err
}

// Structure implements models.Structured.
func (m *Model) Structure() (*models.Structure, error) {
	if !m.hasStructure() {
		return nil, fault.Inputf("a structure needs hidden units, and an energy with no term in three blocks")
	}
	s, _, err := m.readStructure()
	return s, err
}

// readStructure returns the links of each hidden unit, and the gated weights.
func (m *Model) readStructure() (_ *models.Structure, filters []models.Filters, err error) {
	defer memory.Recover(&err)
	if err := m.explain(); err != nil {
		return nil, nil, err
	}
	couplings, err := m.couplings()
	if err != nil {
		return nil, nil, err
	}
	s, largest := &models.Structure{Links: make([][]models.Link, m.hiddenUnits())}, 0.0
	for k, view := range m.views {
		weights, loadings := couplings[k], couplings[k]
		for j := range s.Links {
			link := models.Link{Gate: m.gate(k, j), Norm: floats.Norm(weights.Slice(j, j+1).F64, 2)}
			s.Links[j], largest = append(s.Links[j], link), max(largest, link.Norm)
		}
		if m.explained != nil {
			loadings = variance.Scaled(weights, m.explained.slopes[k])
		}
		s.Views, s.Loadings = append(s.Views, view.Name), append(s.Loadings, loadings)
		filters = append(filters, models.Filters{View: view.Name, Shape: view.Shape, Weights: weights.As(m.options.precision())})
	}
	setVariances := func(share func(view, unit int) float64) {
		for j, links := range s.Links {
			for k := range links {
				links[k].Variance = share(k, j)
			}
		}
	}
	if m.explained == nil { // A file of format 1 has no variances, and its shared_only goes by the norms.
		setVariances(func(k, j int) float64 { return s.Links[j][k].Norm * s.Links[j][k].Norm / (largest * largest) })
		s.Connect(false)
		setVariances(func(int, int) float64 { return 0 })
		return s, filters, nil
	}
	setVariances(func(k, j int) float64 { return m.explained.shares[k][j] })
	s.Connect(m.options.isFactorModel() && m.switches() != nil)
	return s, filters, nil
}

// Describe implements models.Describer.
func (m *Model) Describe() (*models.Findings, error) {
	if !m.hasStructure() {
		return &models.Findings{Objective: m.objective()}, nil
	}
	s, filters, err := m.readStructure()
	if err != nil {
		return nil, err
	}
	f := s.Findings("hidden units")
	f.Objective, f.Filters = m.objective(), filters
	hasSpares := m.options.name == rbmName || m.options.isFactorModel() // They are meant to be turned off.
	if dead := int(f.Metrics["units.dead"]); 2*dead > len(s.Links) && !hasSpares {
		f.Warnings = append(f.Warnings, fmt.Sprintf("%d of %d hidden units are dead: they explain next to nothing of any view. "+
			"Fewer units may do; otherwise train for longer, or weaken the penalties.", dead, len(s.Links)))
	}
	if m.options.SharedOnly && f.Metrics["units.shared"] == 0 {
		f.Warnings = append(f.Warnings, "No hidden unit is shared, so model.shared_only was set aside and all units are features.")
	}
	return f, nil
}

package harmonium

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models"
)

// The product σ(s)·W fixes neither factor, so structure is read from the norms of the gated weights.
const (
	connectedShare = 0.25 // of the unit's largest norm
	liveShare      = 0.1  // of the largest norm of all units
)

// hasStructure reports whether a weight matrix describes how the hidden units meet each view.
func (m *Model) hasStructure() bool { return m.energy.Hidden() >= 0 && m.energy.Pairwise() }

// Structure says which views each hidden unit reaches.
func (m *Model) Structure() (*models.Structure, error) {
	if !m.hasStructure() {
		return nil, fault.Inputf("a structure needs hidden units, and an energy with no term in three blocks")
	}
	s, _, err := m.readStructure()
	return s, err
}

// readStructure returns the links of each hidden unit, and the gated weights.
func (m *Model) readStructure() (_ *models.Structure, _ []models.Filters, err error) {
	defer memory.Recover(&err)
	e := m.energy.Copy(tensor.Float64)
	s := &models.Structure{Links: make([][]models.Link, e.Blocks()[e.Hidden()].Size)}
	var filters []models.Filters
	strongest := make([]float64, len(s.Links))
	for k, view := range m.views {
		coupling, err := e.Coupling(e.Hidden(), k)
		if err != nil {
			return nil, nil, err
		}
		weights := dense.FromTensor(coupling)
		s.Views = append(s.Views, view.Name)
		filters = append(filters, models.Filters{View: view.Name, Shape: view.Shape, Weights: weights.As(m.options.precision())})
		for j := range s.Links {
			norm := floats.Norm(weights.Slice(j, j+1).F64, 2)
			s.Links[j], strongest[j] = append(s.Links[j], models.Link{Gate: m.gate(k, j), Norm: norm}), max(strongest[j], norm)
		}
	}
	overall := slices.Max(strongest)
	for j, links := range s.Links {
		for k := range links {
			links[k].Connected = strongest[j] >= liveShare*overall && links[k].Norm > connectedShare*strongest[j]
		}
	}
	return s, filters, nil
}

// reach returns the views that a unit is connected to.
func reach(links []models.Link) (views []int) {
	for k, link := range links {
		if link.Connected {
			views = append(views, k)
		}
	}
	return views
}

// Describe implements models.Describer.
func (m *Model) Describe() (*models.Findings, error) {
	f := &models.Findings{Objective: m.objective()}
	if !m.hasStructure() {
		return f, nil
	}
	var err error
	if f.Structure, f.Filters, err = m.readStructure(); err != nil {
		return nil, err
	}
	shared, dead, specific := 0, 0, make([]int, len(m.views))
	for _, links := range f.Structure.Links {
		switch views := reach(links); len(views) {
		case 0:
			dead++
		case 1:
			specific[views[0]]++
		default:
			shared++
		}
	}
	units := len(f.Structure.Links)
	f.Metrics = map[string]float64{"units.shared": float64(shared), "units.dead": float64(dead), "units.specific": float64(units - shared - dead)}
	var each []string
	for k, view := range m.views {
		f.Metrics["units.specific."+view.Name] = float64(specific[k])
		each = append(each, fmt.Sprintf("%d %s", specific[k], view.Name))
	}
	summary := fmt.Sprintf("Of %d hidden units, %d are shared, %d view-specific (%s) and %d dead.", units, shared, units-shared-dead, strings.Join(each, ", "), dead)
	if len(m.views) == 1 {
		summary = fmt.Sprintf("Of %d hidden units, %d are in use and %d dead.", units, units-dead, dead)
	}
	f.Summary = []string{summary}
	if 2*dead > units && m.options.name != rbmName { // An RBM has units to spare, which its penalty turns off.
		f.Warnings = append(f.Warnings, fmt.Sprintf("%d of %d hidden units are dead: their weights are under a tenth of the strongest unit's. "+
			"Fewer units may do; otherwise train for longer, or weaken the penalties.", dead, units))
	}
	if m.options.SharedOnly && shared == 0 {
		f.Warnings = append(f.Warnings, "No hidden unit is shared, so model.shared_only was set aside and all units are features.")
	}
	return f, nil
}

package harmonium

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
)

// The product σ(s)·W fixes neither factor, so structure is read from the norms of the gated weights.
const (
	connectedShare = 0.25 // of the unit's largest norm
	liveShare      = 0.1  // of the largest norm of all units
)

// hasStructure reports whether a weight matrix describes how the hidden units meet each view.
func (m *Model) hasStructure() bool { return m.energy.Hidden() >= 0 && m.energy.Pairwise() }

// structure returns the links of each hidden unit, and the gated weights.
func (m *Model) structure() (*model.Structure, []model.Filters, error) {
	e := m.energy.Copy(tensor.Float64)
	s := &model.Structure{Links: make([][]model.Link, e.Blocks()[e.Hidden()].Size)}
	var filters []model.Filters
	strongest := make([]float64, len(s.Links))
	for k, view := range m.views {
		coupling, err := e.Coupling(e.Hidden(), k)
		if err != nil {
			return nil, nil, err
		}
		weights := dense.FromTensor(coupling)
		s.Views = append(s.Views, view.Name)
		filters = append(filters, model.Filters{View: view.Name, Shape: view.Shape, Weights: weights.As(m.cfg.Elements())})
		for j := range s.Links {
			norm := floats.Norm(weights.Slice(j, j+1).F64, 2)
			s.Links[j], strongest[j] = append(s.Links[j], model.Link{Gate: m.gate(k, j), Norm: norm}), max(strongest[j], norm)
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

func (m *Model) gate(view, unit int) float64 {
	if s := m.switches(); s != nil {
		return 1 / (1 + math.Exp(-s.At(view, unit)))
	}
	if mask := m.mask(view); mask != nil {
		return mask.At(0, unit)
	}
	return 1
}

// reach returns the views that a unit is connected to.
func reach(links []model.Link) (views []int) {
	for k, link := range links {
		if link.Connected {
			views = append(views, k)
		}
	}
	return views
}

// Describe implements model.Describer.
func (m *Model) Describe() (*model.Findings, error) {
	f := &model.Findings{Objective: m.objective()}
	if !m.hasStructure() {
		return f, nil
	}
	var err error
	if f.Structure, f.Filters, err = m.structure(); err != nil {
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
	if 2*dead > units {
		f.Warnings = append(f.Warnings, fmt.Sprintf("%d of %d hidden units are dead: their weights are under a tenth of the strongest unit's. "+
			"Fewer units may do; otherwise train for longer, or weaken the penalties.", dead, units))
	}
	if m.cfg.Model.SharedOnly && shared == 0 {
		f.Warnings = append(f.Warnings, "No hidden unit is shared, so model.shared_only was set aside and all units are features.")
	}
	return f, nil
}

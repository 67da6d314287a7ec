package models

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// Structured is a model whose units each reach some of the views.
type Structured interface {
	Structure() (*Structure, error)
}

// Structure says which views each unit reaches, and how much of each it explains in the rows that the model learned from.
type Structure struct {
	Views []string
	Links [][]Link // Links[unit][view]

	// Loadings has a matrix for each view, with a row for each unit: how far each column's mean moves as the unit rises by 1.
	Loadings []mat.Matrix
}

// Link is the connection of one unit to one view.
type Link struct {
	Gate      float64 // σ(s), or the fixed 0 or 1 of a model without switches
	Norm      float64 // of the gated weights
	Variance  float64 // the share of the view's that the unit explains; all the units' add up to at most 1
	Connected bool
}

const (
	// No link explains less than this share of its view's variance.
	leastVariance = 1e-4
	// Training leaves faint weights where it has no use for any. So a link must also explain this share of what its unit's
	// best link does, and that one this share of what the best link of all does.
	leastOfUnit, leastOfModel = 1.0 / 16, 1.0 / 100
)

// Connect marks the links that explain enough. If the model has set its unused weights to exactly 0, only the absolute
// floor applies.
func (s *Structure) Connect(isPruned bool) {
	best := make([]float64, len(s.Links))
	for unit, links := range s.Links {
		for _, link := range links {
			best[unit] = max(best[unit], link.Variance)
		}
	}
	overall := slices.Max(best)
	for unit, links := range s.Links {
		for k, link := range links {
			standsOut := best[unit] >= leastOfModel*overall && link.Variance > leastOfUnit*best[unit]
			links[k].Connected = link.Variance >= leastVariance && (isPruned || standsOut)
		}
	}
}

// Reach returns the views that a unit is connected to. A dead unit has none.
func (s *Structure) Reach(unit int) (views []int) {
	for k, link := range s.Links[unit] {
		if link.Connected {
			views = append(views, k)
		}
	}
	return views
}

// Explained returns the share of a view's variance that all the units explain.
func (s *Structure) Explained(view int) (share float64) {
	for _, links := range s.Links {
		share += links[view].Variance
	}
	return share
}

// Findings counts the shared, specific and dead units, which the summary calls by a plural noun.
func (s *Structure) Findings(noun string) *Findings {
	shared, dead, specific := 0, 0, make([]int, len(s.Views))
	for unit := range s.Links {
		switch views := s.Reach(unit); len(views) {
		case 0:
			dead++
		case 1:
			specific[views[0]]++
		default:
			shared++
		}
	}
	units := len(s.Links)
	metrics := map[string]float64{"units.shared": float64(shared), "units.dead": float64(dead), "units.specific": float64(units - shared - dead)}
	var counts, shares []string
	for k, view := range s.Views {
		metrics["units.specific."+view], metrics["explained."+view] = float64(specific[k]), s.Explained(k)
		counts, shares = append(counts, fmt.Sprintf("%d %s", specific[k], view)), append(shares, fmt.Sprintf("%.0f%% of %s", 100*s.Explained(k), view))
	}
	census := fmt.Sprintf("Of %d %s, %d are shared, %d view-specific (%s) and %d dead.", units, noun, shared, units-shared-dead, strings.Join(counts, ", "), dead)
	if len(s.Views) == 1 {
		census = fmt.Sprintf("Of %d %s, %d are in use and %d dead.", units, noun, units-dead, dead)
	}
	explained := fmt.Sprintf("Of the variance in the rows that they learned from, they explain %s.", strings.Join(shares, ", "))
	return &Findings{Structure: s, Metrics: metrics, Summary: []string{census + " " + explained}}
}

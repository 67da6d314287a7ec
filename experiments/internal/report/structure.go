package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
	"github.com/harmonium/harmonium/models"
)

// subset is the units that reach just the same views.
type subset struct {
	views []int
	units []int // the strongest first
}

// subsetsOf sorts some units by their views: those with the most come first, and the dead ones last.
func subsetsOf(s *models.Structure, units []int) (subsets []subset) {
	keys, groups := groupBy(units, func(unit int) string { return fmt.Sprint(s.Reach(unit)) })
	for _, key := range keys {
		subsets = append(subsets, subset{s.Reach(groups[key][0]), groups[key]})
	}
	slices.SortFunc(subsets, func(a, b subset) int { return cmp.Or(len(b.views)-len(a.views), slices.Compare(a.views, b.views)) })
	return subsets
}

func (g subset) name(views []string) string {
	var names []string
	for _, view := range g.views {
		names = append(names, views[view])
	}
	switch len(names) {
	case 0:
		return "none (dead)"
	case 1:
		return names[0] + " only"
	}
	return strings.Join(names, " + ")
}

const mapNote = " Units that reach the same views stand together, and dead ones are left out."

// mapOrder lists the live units subset by subset, or all if none is live, and says where each later subset starts, if they
// are few enough to mark.
func mapOrder(subsets []subset) (units, starts []int) {
	for i, g := range subsets {
		if i > 0 && g.views == nil {
			break
		}
		if i > 0 && len(subsets) <= 16 {
			starts = append(starts, len(units))
		}
		units = append(units, g.units...)
	}
	return units, starts
}

func unitNames(units []int) (names []string) {
	for _, unit := range units {
		names = append(names, spell(unit))
	}
	return names
}

// drawStructure draws the count of units for each subset of the views, and the map of units against views.
func drawStructure(out *folder, s *models.Structure) []figure {
	if s == nil || len(s.Links) == 0 || len(s.Views) == 0 {
		return nil
	}
	subsets := subsetsOf(s, byStrength(s))
	norms := unitMap(s, subsets, "norm", 0, func(l models.Link) float64 { return l.Norm })
	norms.name, norms.title = "structure", "Units against views"
	norms.note = "The norm of each unit's gated weights in each view." + mapNote
	figures := out.draw(norms)
	if len(s.Views) > 1 {
		figures = append(figures, out.draw(subsetCounts(s, subsets))...)
	}
	if slices.ContainsFunc(slices.Concat(s.Links...), func(l models.Link) bool { return l.Gate != 0 && l.Gate != 1 }) {
		gates := unitMap(s, subsets, "gate", 1, func(l models.Link) float64 { return l.Gate })
		gates.name, gates.title = "switches", "Switches"
		gates.note = "σ(s) for the same units. Weights can grow to make up for a low switch, so connections are read from the variance explained."
		figures = append(figures, out.draw(gates)...)
	}
	return figures
}

func unitMap(s *models.Structure, subsets []subset, column string, top float64, value func(models.Link) float64) drawing {
	units, starts := mapOrder(subsets)
	d := drawing{header: []string{"position", "unit", "view", column}}
	heat := chart.Heat{XLabel: "unit", Columns: unitNames(units), Rows: s.Views, Values: make([][]float64, len(s.Views)), Dividers: starts, Top: top}
	var all []int
	for _, g := range subsets {
		all = append(all, g.units...)
	}
	for position, unit := range all {
		for view, link := range s.Links[unit] {
			if position < len(units) {
				heat.Values[view] = append(heat.Values[view], value(link))
			}
			d.rows = append(d.rows, []any{position, unit, s.Views[view], value(link)})
		}
	}
	d.chart = heat.Chart()
	return d
}

func subsetCounts(s *models.Structure, subsets []subset) drawing {
	const mostBars = 18
	d := drawing{name: "subsets", title: "Units for each subset of the views", header: []string{"views", "units"}}
	var bars []chart.Row
	for _, g := range subsets {
		bar := chart.Row{Name: g.name(s.Views), Value: float64(len(g.units))}
		d.rows = append(d.rows, []any{bar.Name, len(g.units)})
		switch n := len(g.views); {
		case n == 0:
			bar.Group = -1
		case n == 1:
			bar.Group = 1
		case n == len(s.Views) && n > 2:
			bar.Name = fmt.Sprintf("all %d views", n)
		case n > 3 && n > len(s.Views)/2:
			others := slices.Clone(s.Views)
			for _, view := range slices.Backward(g.views) {
				others = slices.Delete(others, view, view+1)
			}
			bar.Name = "all but " + strings.Join(others, ", ")
		}
		bars = append(bars, bar)
	}
	d.note = "Shared units are blue, and those of one view orange."
	if len(bars) > mostBars {
		slices.SortStableFunc(bars, func(a, b chart.Row) int { return cmp.Compare(b.Value, a.Value) })
		d.note += fmt.Sprintf(" These are the %d largest of %d subsets.", mostBars, len(bars))
		bars = bars[:mostBars]
	}
	d.chart = chart.Bars(chart.Axis{Label: "units", Whole: true}, bars)
	return d
}

package report

import (
	"cmp"
	"image"
	"image/draw"
	"math"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
)

// Limits that keep the picture of a large model quick to make and to open.
const (
	mostTiles  = 256     // in a group
	mostValues = 1 << 19 // of all the filters in a group
)

// pictures is the filters of those views that hold images.
type pictures []models.Filters

func picturesOf(r *Run) (out pictures) {
	for _, f := range r.Findings.Filters {
		if f.Weights == nil || weightsOf(f).Rows == 0 {
			continue
		}
		f.Weights = weightsOf(f) // If that takes a copy, it is the only one.
		if len(f.Shape) >= 2 && f.Shape[0]*f.Shape[1]*channels(f) == weightsOf(f).Cols && weightsOf(f).Cols > 0 &&
			(len(out) == 0 || weightsOf(f).Rows == weightsOf(out[0]).Rows) {
			out = append(out, f)
		}
	}
	return out
}

func weightsOf(f models.Filters) *dense.Matrix { return dense.From(f.Weights) }

func channels(f models.Filters) int {
	if len(f.Shape) > 2 {
		return f.Shape[2]
	}
	return 1
}

// group is some units that are drawn together.
type group struct {
	name  string // in figures/filters.csv
	title string
	total int
	units []int // those shown
}

// groups sorts the units into the shared ones and those of each view, the strongest first. Dead units are left out.
func (p pictures) groups(s *models.Structure, noun string) []group {
	units, values := weightsOf(p[0]).Rows, 0
	for _, f := range p {
		values += weightsOf(f).Cols
	}
	all := []group{{name: "all"}}
	if s == nil || len(s.Links) != units {
		for unit := range units {
			all[0].units = append(all[0].units, unit)
		}
	} else {
		all[0] = group{name: "shared", title: "Shared"}
		for _, view := range s.Views {
			all = append(all, group{name: "only " + view, title: "Only " + view})
		}
		if len(s.Views) == 1 {
			all[1].name, all[1].title = "live", "Live"
		}
		for _, unit := range byStrength(s) {
			views := s.Reach(unit)
			switch {
			case !slices.ContainsFunc(views, func(v int) bool { return p.has(s.Views[v]) }):
			case len(views) > 1:
				all[0].units = append(all[0].units, unit)
			default:
				all[1+views[0]].units = append(all[1+views[0]].units, unit)
			}
		}
	}
	all = slices.DeleteFunc(all, func(g group) bool { return len(g.units) == 0 })
	for i := range all {
		g := &all[i]
		g.total = len(g.units)
		g.title = strings.TrimPrefix(g.title+": "+count(g.total, noun), ": ")
		g.units = g.units[:min(g.total, mostTiles, max(mostValues/values, 4))]
	}
	return all
}

func (p pictures) has(view string) bool {
	return slices.ContainsFunc(p, func(f models.Filters) bool { return f.View == view })
}

// byStrength lists the units, the one that explains most first.
func byStrength(s *models.Structure) []int {
	units, strength := make([]int, len(s.Links)), make([]float64, len(s.Links))
	for unit, links := range s.Links {
		units[unit] = unit
		for _, link := range links {
			strength[unit] += link.Variance
		}
	}
	slices.SortStableFunc(units, func(a, b int) int { return cmp.Compare(strength[b], strength[a]) })
	return units
}

// tiling is where tiles lie in a sheet. A tile is one unit's filters side by side.
type tiling struct {
	zoom   []int // of each view
	tile   image.Point
	gap    int
	across int
}

// tiling fits as many tiles as it can in a width of so many pixels.
func (p pictures) tiling(width int) tiling {
	t := tiling{gap: 2 + 4*min(len(p)-1, 1)}
	for _, f := range p {
		zoom := max(56/max(f.Shape[0], f.Shape[1]), 1)
		t.zoom = append(t.zoom, zoom)
		t.tile = image.Pt(t.tile.X+zoom*f.Shape[1], max(t.tile.Y, zoom*f.Shape[0]))
	}
	t.tile.X += len(p) - 1
	t.across = max(width/(t.tile.X+t.gap), 1)
	return t
}

// sheet draws units in reading order. Each unit is scaled by its largest weight in any view,
// so a view that the unit does not reach looks flat.
func (p pictures) sheet(units []int, t tiling) draw.Image {
	step := t.tile.Add(image.Pt(t.gap, t.gap))
	bounds := image.Rect(0, 0, t.across*step.X-t.gap, (len(units)+t.across-1)/t.across*step.Y-t.gap)
	out := p.blank(bounds)
	for n, unit := range units {
		rows, largest := make([][]float64, len(p)), 0.0
		for i, f := range p {
			rows[i] = weightsOf(f).ReadRow(make([]float64, weightsOf(f).Cols), unit)
			for _, w := range rows[i] {
				if finite(w) {
					largest = max(largest, math.Abs(w))
				}
			}
		}
		corner := image.Pt(n%t.across*step.X, n/t.across*step.Y)
		for i, f := range p {
			paintFilter(out, corner, f, rows[i], largest, t.zoom[i])
			corner.X += t.zoom[i]*f.Shape[1] + 1
		}
	}
	return out
}

package eval

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/models"
)

func init() {
	evaluate.Evaluators.Register("lines", "the share of the filters' energy that lies in the line noise of the digits", func() evaluate.Evaluator { return &Lines{} })
}

// Lines gives the line score of groups of units: the share of their mean-removed filter energy that is
// constant down columns in one view, or along rows in another.
type Lines struct {
	Vertical   string `option:"vertical" help:"the view with vertical lines; by default the first"`
	Horizontal string `option:"horizontal" help:"the view with horizontal lines; by default the second"`
}

// views returns the indices of the vertical and the horizontal view.
func (e *Lines) views(names []string) (views [2]int, err error) {
	if len(names) < 2 {
		return views, fault.Inputf("the line score needs two views of images, as data.generate: digits gives")
	}
	for i, name := range []string{e.Vertical, e.Horizontal} {
		if views[i] = i; name != "" {
			views[i] = slices.Index(names, name)
		}
		if views[i] < 0 {
			return views, fault.Atf([]string{"vertical", "horizontal"}[i], "there is no view %q; choose one of %s", name, strings.Join(names, ", "))
		}
	}
	if views[0] == views[1] {
		return views, fault.Inputf("%s is both the vertical and the horizontal view; name a different view for each", names[views[0]])
	}
	return views, nil
}

func errNoFilters(view string) error {
	return fault.Inputf("the line score needs filters that are grey images of view %s; give the view a shape, and use a model with filters", view)
}

// Check implements evaluate.Checker.
func (e *Lines) Check(ctx context.Context, in *evaluate.Input) error {
	_, err := e.Evaluate(ctx, in) // It reads only the filters, which an untrained model has too.
	return err
}

// Evaluate implements Evaluator.
func (e *Lines) Evaluate(_ context.Context, in *evaluate.Input) (*models.Findings, error) {
	views, err := e.views(viewNames(in))
	if err != nil {
		return nil, err
	}
	describer, ok := in.Model.(models.Describer)
	if !ok {
		return nil, errNoFilters(viewNames(in)[views[0]])
	}
	described, err := describer.Describe()
	if err != nil {
		return nil, err
	}
	lines, totals := map[string]float64{}, map[string]float64{}
	for side, view := range views {
		name := viewNames(in)[view]
		at := slices.IndexFunc(described.Filters, func(f models.Filters) bool {
			return f.View == name && len(f.Shape) >= 2 && f.Shape[0]*f.Shape[1] == dense.From(f.Weights).Cols
		})
		if at < 0 {
			return nil, errNoFilters(name)
		}
		filters := described.Filters[at]
		weights := dense.From(filters.Weights)
		filter := make([]float64, weights.Cols)
		for unit := range weights.Rows {
			line, total := lineEnergy(weights.ReadRow(filter, unit), filters.Shape[1], side == 0)
			for _, group := range unitGroups(described.Structure, unit, view, views[1-side], name) {
				lines[group] += line
				totals[group] += total
			}
		}
	}

	found := &models.Findings{Metrics: map[string]float64{}}
	for group, total := range totals {
		if total > 0 {
			found.Metrics[group] = lines[group] / total
		}
	}
	var phrases []string
	for _, group := range []string{"shared", "specific." + viewNames(in)[views[0]], "specific." + viewNames(in)[views[1]], "all"} {
		if score, ok := found.Metrics[group]; ok {
			phrases = append(phrases, fmt.Sprintf("%s %.2f", group, score))
		}
	}
	if len(phrases) > 0 {
		found.Summary = []string{fmt.Sprintf("%s: the share of filter energy in lines is: %s.", in.Name, strings.Join(phrases, ", "))}
	}
	return found, nil
}

// unitGroups names the scores that a unit's filter in one view counts towards.
func unitGroups(s *models.Structure, unit, view, other int, name string) []string {
	switch {
	case s == nil || !s.Links[unit][view].Connected:
		return []string{"all"}
	case s.Links[unit][other].Connected:
		return []string{"all", "shared", "shared." + name}
	}
	return []string{"all", "specific." + name}
}

// lineEnergy returns the energy of a filter's column means (if vertical) or row means, and its whole
// energy, both about its mean.
func lineEnergy(filter []float64, width int, vertical bool) (line, total float64) {
	mean, sums := kernel.Sum(filter)/float64(len(filter)), make([]float64, len(filter)/width)
	if vertical {
		sums = make([]float64, width)
	}
	for i, x := range filter {
		at := i / width
		if vertical {
			at = i % width
		}
		sums[at] += x - mean
		total += (x - mean) * (x - mean)
	}
	return kernel.Dot(sums, sums) * float64(len(sums)) / float64(len(filter)), total
}

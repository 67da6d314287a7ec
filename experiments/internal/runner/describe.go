package runner

import (
	"fmt"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/npy"
	"github.com/harmonium/harmonium/models"
)

// describeData says in one line what the model is given.
func describeData(set *splits.Set, views []models.View) string {
	var rows, widths []string
	for _, s := range append(encodedSplits(set), namedSplit{"unlabeled", set.Unlabeled}) {
		if s.Split != nil {
			rows = append(rows, fmt.Sprintf("%d %s", s.Len(), s.name))
		}
	}
	for _, v := range views {
		switch {
		case v.Shape != nil:
			widths = append(widths, fmt.Sprintf("%s (%s)", v.Name, npy.FormatShape(v.Shape)))
		case v.Width == 0:
			widths = append(widths, v.Name+" (images of several sizes)")
		default:
			widths = append(widths, fmt.Sprintf("%s (%d)", v.Name, v.Width))
		}
	}
	line := fmt.Sprintf("rows: %s; views: %s", strings.Join(rows, ", "), strings.Join(widths, ", "))
	if set.Classes != nil {
		line += fmt.Sprintf("; classes: %d", len(set.Classes))
	}
	return line
}

// describe asks the model what it learned, and takes its filters back through whitening or scaling to be pictured.
func (r *run) describe(fitted models.Model) error {
	describer, ok := fitted.(models.Describer)
	if !ok {
		return nil
	}
	findings, err := describer.Describe()
	if err != nil || findings == nil {
		return err
	}
	for i := range findings.Filters {
		f := &findings.Filters[i]
		for j, v := range r.views {
			if v.Name == f.View && f.Shape == nil && dense.From(f.Weights).Cols == v.Width {
				if weights, shape, _ := r.pipelines[j].InvertDirections(dense.From(f.Weights)); shape != nil {
					f.Weights, f.Shape = weights, shape
				}
			}
		}
	}
	findings.Tables = append(findings.Tables, r.loadingsTable(findings)...)
	r.add(findings)
	return nil
}

package runner

import (
	"fmt"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/npy"
)

// describeData says in one line what the model is given.
func describeData(set *dataset.Set, views []learn.View) string {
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
		case v.Columns == 0:
			widths = append(widths, v.Name+" (images of several sizes)")
		default:
			widths = append(widths, fmt.Sprintf("%s (%d)", v.Name, v.Columns))
		}
	}
	line := fmt.Sprintf("rows: %s; views: %s", strings.Join(rows, ", "), strings.Join(widths, ", "))
	if set.Classes != nil {
		line += fmt.Sprintf("; classes: %d", len(set.Classes))
	}
	return line
}

// describe asks the model what it learned, and takes its filters back through whitening or scaling to be pictured.
func (r *run) describe(fitted model.Fitted) error {
	describer, ok := fitted.(model.Describer)
	if !ok {
		return nil
	}
	findings, err := describer.Describe()
	if err != nil {
		return err
	}
	for i := range findings.Filters {
		f := &findings.Filters[i]
		for j, v := range r.views {
			if v.Name == f.View && f.Shape == nil && f.Weights.Cols == v.Columns {
				if weights, shape, _ := r.pipelines[j].InvertDirections(f.Weights); shape != nil {
					f.Weights, f.Shape = weights, shape
				}
			}
		}
	}
	r.add(findings)
	return nil
}

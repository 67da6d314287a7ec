package report

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/pca"
	"github.com/harmonium/harmonium/models/dataset"
)

// sampleRows returns at most n rows, the same each time. They are drawn at random, since classes often come in a cycle.
func sampleRows(total, n int) []int {
	return slices.Sorted(slices.Values(rand.New(rand.NewPCG(1, 1)).Perm(total)[:min(total, n)]))
}

// drawProjection draws some rows' features on their first two principal components, by class.
func drawProjection(out *folder, r *Run) []figure {
	const mostRows, mostCells, mostClasses = 800, 1 << 20, 26
	features, split, which := r.Test, r.Data.Test, "test"
	if features == nil || features.Rows < 50 {
		features, split, which = r.Train, r.Data.Train, "training"
	}
	if features == nil || features.Rows < 3 || features.Cols < 2 {
		return nil
	}
	rows := sampleRows(features.Rows, min(max(mostCells/features.Cols, 100), mostRows))
	sample := features.Take(rows).As(dense.Float64)
	components, err := pca.Sketch(sample, 2)
	if err != nil || components.Total == 0 { // features that are infinite or constant have no picture
		return nil
	}
	points := components.Project(sample)

	d := drawing{
		name: "features", title: "The features in two dimensions", header: []string{"row", "class", "x", "y"},
		note: fmt.Sprintf("%d %s rows on the features' first two principal components. Classes that overlap here may lie apart in the others.", len(rows), which),
	}
	classes := r.Data.Classes
	if split == nil || len(split.Labels) != features.Rows {
		classes, d.note = nil, fmt.Sprintf("%d %s rows on the features' first two principal components.", len(rows), which)
	}
	shown := len(classes)
	if shown > mostClasses {
		shown = 12
		d.note += fmt.Sprintf(" The first %d of %d classes are coloured.", shown, len(classes))
	}
	series := make([]chart.Series, shown+1) // the last takes the other rows
	for i := range shown {
		series[i].Name = classes[i]
	}
	series[shown].Muted = shown > 0
	if shown > 0 && shown == len(classes) && slices.Contains(split.Labels, dataset.NoLabel) {
		series[shown].Name = "no label"
	}
	for n, row := range rows {
		s, class := &series[shown], ""
		if classes != nil && split.Labels[row] >= 0 && split.Labels[row] < len(classes) {
			s, class = &series[min(split.Labels[row], shown)], classes[split.Labels[row]]
		}
		s.X, s.Y = append(s.X, points.At(n, 0)), append(s.Y, points.At(n, 1))
		d.rows = append(d.rows, []any{row, class, points.At(n, 0), points.At(n, 1)})
	}
	axis := func(i int) chart.Axis {
		return chart.Axis{Label: fmt.Sprintf("%s axis (%.0f%% of variance)", [...]string{"first", "second"}[i], 100*components.Variances[i]/components.Total)}
	}
	radius := 1.9
	if len(rows) < 200 {
		radius = 3
	}
	d.chart = chart.Scatter(axis(0), axis(1), series, radius)
	return out.draw(d)
}

package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/harmonium/harmonium/experiments/internal/eval/covariates"
	"github.com/harmonium/harmonium/experiments/internal/report/chart"
)

// drawCovariates draws the map of units against covariates, and then the few strongest covariates with their best units.
func drawCovariates(out *folder, c *covariates.Comparison) []figure {
	const mostFigures = 5
	if c == nil {
		return nil
	}
	relations := c.Ranked()
	if len(relations) == 0 {
		return nil
	}
	figures := out.draw(covariateMap(c.Noun, relations))
	for _, r := range relations[:min(len(relations), mostFigures)] {
		figures = append(figures, out.draw(bestUnit(c.Noun, r))...)
	}
	return figures
}

// mostInMap bounds each side of the map.
const mostInMap = 20

func covariateMap(noun string, relations []covariates.Relation) drawing {
	d := drawing{
		name: "covariates", title: "Which " + noun + " follows what", header: []string{"unit", "covariate", "r2", "p"},
		note: "r², the share of each " + noun + "'s variance that goes with a covariate. A dot marks p < 0.05, corrected for all the tests together.",
	}
	if len(relations) > mostInMap {
		d.note += fmt.Sprintf(" These are %d of %d covariates.", mostInMap, len(relations))
		relations = relations[:mostInMap]
	}
	units := strongestUnits(relations)
	if len(units) > mostInMap {
		d.note += fmt.Sprintf(" These are the strongest %d of %d %ss.", mostInMap, len(units), noun)
		units = units[:mostInMap]
	}
	slices.Sort(units)
	// The scale is fixed, or the best of some chance results would look as dark as a finding.
	heat := chart.Heat{XLabel: noun, Top: 1}
	for _, unit := range units {
		heat.Columns = append(heat.Columns, strconv.Itoa(unit))
	}
	for _, r := range relations {
		values, marks := slices.Repeat([]float64{math.NaN()}, len(units)), make([]string, len(units))
		for _, t := range r.Tests {
			if j, shown := slices.BinarySearch(units, t.Unit); shown {
				if values[j] = t.R2; t.Significant() {
					marks[j] = "●"
				}
				d.rows = append(d.rows, []any{t.Unit, r.Name, t.R2, t.P})
			}
		}
		heat.Rows, heat.Values, heat.Labels = append(heat.Rows, r.Name), append(heat.Values, values), append(heat.Labels, marks)
	}
	d.chart = heat.Chart()
	return d
}

// strongestUnits lists each covariate's best unit, and then the others by their best test.
func strongestUnits(relations []covariates.Relation) (units []int) {
	var best, rest []covariates.Test
	for _, r := range relations {
		best, rest = append(best, r.Tests[0]), append(rest, r.Tests[1:]...)
	}
	slices.SortFunc(rest, covariates.Stronger)
	listed := map[int]bool{}
	for _, t := range slices.Concat(best, rest) {
		if !listed[t.Unit] {
			units, listed[t.Unit] = append(units, t.Unit), true
		}
	}
	return units
}

// bestUnit draws the values of a covariate's best unit against it.
func bestUnit(noun string, r covariates.Relation) drawing {
	const mostRows, mostCategories = 800, 26
	unit := fmt.Sprint(noun, " ", r.Tests[0].Unit)
	d := drawing{name: "covariate-" + r.Name, title: r.Name + " and " + unit, header: []string{"covariate", "feature"}}
	if d.note = "The " + noun + " that follows it best: " + r.Evidence() + "."; !r.Followed() {
		d.note = "No " + noun + " follows it beyond chance. This one comes closest: " + r.Evidence() + "."
	}
	rows := sampleRows(len(r.Values), mostRows)
	if len(rows) < len(r.Values) {
		d.note += fmt.Sprintf(" %d of the rows are drawn.", len(rows))
	}
	radius := 1.3
	if len(rows) < mostRows/2 {
		radius = 2
	}
	if r.Categories == nil {
		var points chart.Series
		for _, i := range rows {
			points.X, points.Y = append(points.X, r.Values[i]), append(points.Y, r.Best[i])
			d.rows = append(d.rows, []any{r.Values[i], r.Best[i]})
		}
		d.chart = chart.Scatter(chart.Axis{Label: r.Name}, chart.Axis{Label: unit}, []chart.Series{points}, radius)
		return d
	}
	strips := make([]chart.Series, len(r.Categories))
	for _, i := range rows {
		category := int(r.Values[i])
		strips[category].Name, strips[category].X = r.Categories[category], append(strips[category].X, r.Best[i])
		d.rows = append(d.rows, []any{r.Categories[category], r.Best[i]})
	}
	strips = slices.DeleteFunc(strips, func(s chart.Series) bool { return s.X == nil })
	if d.note += " A bar marks the mean of each category's points."; len(strips) > mostCategories {
		d.note += fmt.Sprintf(" These are the %d largest categories.", mostCategories)
		slices.SortStableFunc(strips, func(a, b chart.Series) int { return len(b.X) - len(a.X) })
		strips = strips[:mostCategories]
	}
	d.chart = chart.Strips(chart.Axis{Label: unit}, strips, radius)
	return d
}

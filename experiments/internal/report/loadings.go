package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/models"
)

// The first units get a line of names, and the very first a figure with this many bars.
const namedUnits, drawnUnits, namesPerView, barsPerUnit = 15, 6, 8, 18

// drawLoadings says which columns weigh most in each unit: first in those that follow a covariate, and then in the strongest.
// The summary is of the first, if it follows one.
func drawLoadings(out *folder, r *Run) (tables []table, figures []figure, summary []string) {
	found := r.tables(models.LoadingsTable)
	if len(found) == 0 {
		return nil, nil, nil
	}
	units, byUnit := groupBy(found[0].Rows, func(row []any) string { return spell(row[0]) })
	s, followers := r.Findings.Structure, []string(nil)
	if s != nil {
		units = unitNames(byStrength(s))
	}
	if r.Covariates != nil {
		for _, relation := range r.Covariates.Ranked() {
			if relation.Followed() {
				followers = append(followers, spell(relation.Tests[0].Unit))
			}
		}
	}
	units, _ = groupBy(slices.Concat(followers, units), func(unit string) string { return unit })
	units = slices.DeleteFunc(units, func(unit string) bool { return byUnit[unit] == nil })
	hasNames := slices.ContainsFunc(r.Data.Train.Views, func(view splits.Block) bool { return view.Columns != nil })
	var lines [][]any
	for n, unit := range units[:min(len(units), namedUnits)] {
		views, byView := groupBy(byUnit[unit], func(row []any) string { return spell(row[1]) })
		d := drawing{name: "loadings-" + unit, title: fmt.Sprintf("The heaviest columns of %s %s", r.noun(), unit), header: found[0].Header}
		var bars []chart.Row
		var brief []string
		for _, view := range views {
			rows, k := byView[view], slices.Index(r.Data.Names, view)
			line := []any{rows[0][0], view, signedNames(rows[:min(len(rows), namesPerView)])}
			if s != nil {
				line = slices.Insert(line, 2, any(chart.Number(100*s.Links[int(number(rows[0], 0))][k].Variance, 2)+"%"))
			}
			lines, brief = append(lines, line), append(brief, signedNames(rows[:min(len(rows), namesPerView/2)])+" in "+view)
			for _, row := range rows[:min(len(rows), max(barsPerUnit/len(views), 2))] {
				weight := number(row, 3)
				d.rows = append(d.rows, row)
				bars = append(bars, chart.Row{Name: spell(row[2]) + " · " + view, Value: weight, Low: min(weight, 0), High: max(weight, 0), Group: k})
			}
		}
		if n == 0 && hasNames && slices.Contains(followers, unit) {
			summary = []string{fmt.Sprintf("%s are %s.", d.title, strings.Join(brief, "; "))}
		}
		if n < drawnUnits {
			d.chart = chart.Intervals(chart.Axis{Label: "weight"}, bars)
			figures = append(figures, out.draw(d)...)
		}
	}
	header := []string{r.noun(), "view", "heaviest columns"}
	if s != nil {
		header = slices.Insert(header, 2, "variance")
	}
	t := tableOf("The heaviest columns of the leading "+r.noun()+"s", header, lines, len(lines))
	t.Note = fmt.Sprintf("A column with + rises with the %s, and one with − falls. First come the %ss that follow a covariate best, and then the strongest. "+
		"tables/loadings.csv has them all, with the weights.", r.noun(), r.noun())
	t.Folded = !hasNames
	return []table{t}, figures, summary
}

func signedNames(rows [][]any) string {
	var names []string
	for _, row := range rows {
		sign := "+"
		if number(row, 3) < 0 {
			sign = "−"
		}
		names = append(names, sign+spell(row[2]))
	}
	return strings.Join(names, ", ")
}

package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
	"github.com/harmonium/harmonium/models"
)

// The strongest units get a line of names, and the very strongest a figure with this many bars.
const namedUnits, drawnUnits, namesPerView, barsPerUnit = 40, 6, 8, 18

// drawLoadings says which columns weigh most in each unit.
func drawLoadings(out *folder, r *Run) (tables []table, figures []figure) {
	found := r.tables(models.LoadingsTable)
	if len(found) == 0 {
		return nil, nil
	}
	units, byUnit := groupBy(found[0].Rows, func(row []any) string { return spell(row[0]) })
	s := r.Findings.Structure
	if s != nil {
		units = nil
		for _, unit := range byStrength(s) {
			if byUnit[spell(unit)] != nil {
				units = append(units, spell(unit))
			}
		}
	}
	var lines [][]any
	for n, unit := range units[:min(len(units), namedUnits)] {
		views, byView := groupBy(byUnit[unit], func(row []any) string { return spell(row[1]) })
		d := drawing{name: "loadings-" + unit, title: fmt.Sprintf("The heaviest columns of %s %s", r.noun(), unit), header: found[0].Header}
		var bars []chart.Row
		for _, view := range views {
			rows, k := byView[view], slices.Index(r.Data.Names, view)
			line := []any{rows[0][0], view, signedNames(rows[:min(len(rows), namesPerView)])}
			if s != nil {
				line = slices.Insert(line, 2, any(chart.Number(100*s.Links[int(number(rows[0], 0))][k].Variance, 2)+"%"))
			}
			lines = append(lines, line)
			for _, row := range rows[:min(len(rows), max(barsPerUnit/len(views), 2))] {
				weight := number(row, 3)
				d.rows = append(d.rows, row)
				bars = append(bars, chart.Row{Name: spell(row[2]) + " · " + view, Value: weight, Low: min(weight, 0), High: max(weight, 0), Group: k})
			}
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
	t := tableOf("The heaviest columns of each "+r.noun(), header, lines, len(lines))
	t.Note = fmt.Sprintf("A column with + rises with the %s, and one with − falls. The strongest %ss come first; tables/loadings.csv has the weights.", r.noun(), r.noun())
	t.Folded = len(r.Data.Names) > 0 && r.Data.Train.Views[0].Columns == nil
	return []table{t}, figures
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

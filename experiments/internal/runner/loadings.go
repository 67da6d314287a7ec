package runner

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/models"
)

// The table of loadings has every column of every link if that makes at most mostLoadings rows. Otherwise it has the
// heaviest of each, and at least fewestLoadings.
const mostLoadings, fewestLoadings = 200000, 20

// loadingsTable lists the columns of each unit's views by name, or by number if they have none. Pictures are left to the
// filters. It returns nil if there is nothing to list.
func (r *run) loadingsTable(found *models.Findings) []models.Table {
	type link struct {
		unit    int
		view    models.View
		weights *dense.Matrix
	}
	var links []link
	for _, f := range found.Filters {
		k, s := slices.Index(r.data.Names, f.View), found.Structure
		if k < 0 || f.Shape != nil || dense.From(f.Weights).Cols != r.views[k].Width {
			continue
		}
		view, weights := r.views[k], dense.From(f.Weights)
		if view.Columns = viewOf(f.View, r.data.Train.Views[k]).Columns; s != nil && s.Loadings != nil {
			weights = dense.From(s.Loadings[k])
		}
		for unit := range weights.Rows {
			if s == nil || s.Links[unit][k].Connected {
				links = append(links, link{unit, view, weights})
			}
		}
	}
	if links == nil {
		return nil
	}
	slices.SortStableFunc(links, func(a, b link) int { return a.unit - b.unit })
	table := models.Table{Name: "loadings", Kind: models.LoadingsTable, Header: []string{"unit", "view", "column", "weight"}}
	for _, l := range links {
		weights, order := mat.Row(nil, l.unit, l.weights), indices.UpTo(l.weights.Cols)
		slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(math.Abs(weights[b]), math.Abs(weights[a])), a-b) })
		for _, j := range order[:min(len(order), max(mostLoadings/len(links), fewestLoadings))] {
			column := strconv.Itoa(j)
			if l.view.Columns != nil {
				column = l.view.Columns[j]
			}
			table.Rows = append(table.Rows, []any{l.unit, l.view.Name, column, float64(float32(weights[j]))})
		}
	}
	return []models.Table{table}
}

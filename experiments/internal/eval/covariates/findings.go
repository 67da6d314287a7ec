package covariates

import (
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/models"
)

// mostNamed bounds the covariates in each part of the summary.
const mostNamed = 12

// Findings returns the table of all the tests, the strongest first, and sentences that name each covariate's best unit.
func (c *Comparison) Findings() *models.Findings {
	found := &models.Findings{}
	var followed, unfollowed, untested []string
	for _, r := range c.Relations {
		if r.Tests == nil {
			untested = append(untested, r.Name)
		} else if !r.Followed() {
			unfollowed = append(unfollowed, r.Name)
		}
	}
	for _, r := range c.Ranked() {
		if !r.Followed() {
			break
		}
		followed = append(followed, r.Name)
		if len(followed) <= mostNamed {
			found.Summary = append(found.Summary, fmt.Sprintf("%s goes best with %s %d (%s).", r.Name, c.Noun, r.Tests[0].Unit, r.Evidence()))
		}
	}
	if len(followed) > mostNamed {
		found.Summary = append(found.Summary, fmt.Sprintf("Some %s also follows each of %s; see tables/covariates.csv.", c.Noun, list(followed[mostNamed:], "and")))
	}
	if unfollowed != nil {
		found.Summary = append(found.Summary, fmt.Sprintf("No %s follows %s beyond chance.", c.Noun, list(unfollowed, "or")))
	}
	if untested != nil {
		found.Summary = append(found.Summary, fmt.Sprintf("No %s could be tested against %s, for want of rows or of variation.", c.Noun, list(untested, "or")))
	}
	found.Tables = []models.Table{c.table()}
	return found
}

// Evidence gives the figures of the best test.
func (r Relation) Evidence() string {
	const tiny = 1e-15
	best := r.Tests[0]
	p := fmt.Sprintf("= %.2g", best.P)
	if best.P < tiny {
		p = fmt.Sprint("< ", tiny)
	}
	return fmt.Sprintf("r² = %.2f in %d rows, corrected p %s", best.R2, len(r.Values), p)
}

func (c *Comparison) table() models.Table {
	type entry struct {
		Test
		of *Relation
	}
	var entries []entry
	for k, r := range c.Relations {
		for _, t := range r.Tests {
			entries = append(entries, entry{t, &c.Relations[k]})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return Stronger(a.Test, b.Test) })
	table := models.Table{Name: "covariates", Title: "Each " + c.Noun + " against each covariate", Header: []string{"unit", "covariate", "n", "r2", "p"}}
	for _, e := range entries {
		table.Rows = append(table.Rows, []any{e.Unit, e.of.Name, len(e.of.Values), e.R2, e.P})
	}
	return table
}

// list joins names as in "a, b or c".
func list(names []string, conjunction string) string {
	if len(names) > mostNamed+1 {
		names = append(slices.Clone(names[:mostNamed]), fmt.Sprint(len(names)-mostNamed, " others"))
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " " + conjunction + " " + names[last]
}

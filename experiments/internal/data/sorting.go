package data

import (
	"slices"
	"strconv"
	"strings"
)

// compareSharedColumns holds the pairing of two tables against the columns that both have, such as a
// number for each animal, or the visit. If one has the same values in other rows, the files are
// sorted differently. Any other difference says nothing, since the column may be a measurement.
func (g *group) compareSharedColumns(a, b *input, env Env) error {
	const mostColumns = 4 // Each takes a pass over both files.
	ours, theirs := a.keyColumns(), b.keyColumns()
	offered := map[string]int{}
	for _, j := range theirs {
		offered[b.parts[0].heading(j)] = j
	}
	compared := 0
	for _, j := range ours {
		other, shared := offered[a.parts[0].heading(j)]
		if !shared {
			continue
		}
		if compared++; compared > mostColumns {
			break
		}
		x, y := a.columnNaming(j), b.columnNaming(other)
		for _, n := range []*naming{x, y} {
			n.stated = true // so that repeated values are kept
			if err := n.load(g.rows); err != nil {
				return err
			}
		}
		if slices.Equal(x.names, y.names) || !haveSameElements(x.names, y.names) {
			continue
		}
		if len(indexOf(x.names)) == len(x.names) {
			_, err := judge(x, y)
			return err
		}
		env.warnf("%s and %s have the same values of %s in different rows, and so may be in different orders; sort them alike, or confirm it with match_rows: position",
			a.name(), b.name(), a.parts[0].describeColumn(j))
		break
	}
	return nil
}

// keyColumns lists the named columns of a table that may say which row is which: all but the features
// that cannot be ids. A heading that ends in a digit, such as V7, is shared by tables that have nothing in common.
func (in *input) keyColumns() (columns []int) {
	p := in.parts[0]
	if in.src.MatchRows == byPosition || !p.header || p.transposed {
		return nil
	}
	isFeature := make([]bool, p.Cols)
	for _, j := range p.columns {
		isFeature[j] = in.reading != nil
	}
	for _, j := range p.Numbered {
		if j <= 1 || j == p.Cols-1 { // Ids stand at an end, or after an index.
			isFeature[j] = false
		}
	}
	for j := range p.Cols {
		if heading := p.heading(j); !isFeature[j] && heading != "" && strings.TrimRight(heading, "0123456789") == heading {
			columns = append(columns, j)
		}
	}
	return columns
}

// columnNaming offers column j of an input's tables as the names of its rows.
func (in *input) columnNaming(j int) *naming {
	p := in.parts[0]
	heading := p.heading(j)
	return &naming{in: in, id: strconv.Itoa(j), heading: heading, stated: j == 0 && p.RowNames, read: func(q *part) ([]string, error) {
		if j >= q.Cols || q.heading(j) != heading {
			return nil, nil
		}
		return q.Column(j)
	}}
}

package dataset

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// Lags describes a view that holds earlier rows of another, side by side. They are 0 before the start of a sequence.
type Lags struct {
	Of    string `option:"of,required" json:"of" help:"the view whose earlier rows it holds, as they are after its preprocessing"`
	Steps []int  `option:"steps,required" json:"steps" help:"how many rows back each part lies" min:"1"`
}

// Validate refuses steps that would not look back, or would say the same twice.
func (l *Lags) Validate() error {
	if sorted := slices.Sorted(slices.Values(l.Steps)); len(sorted) == 0 || sorted[0] < 1 || len(slices.Compact(sorted)) < len(l.Steps) {
		return fault.Atf("steps", "the steps of lags are different whole numbers from 1, such as [1, 2]; got %v", l.Steps)
	}
	return nil
}

// Bounds returns the first row of each of the sequences of some rows, and then the number of rows. If sequences is nil,
// all the rows are one.
func Bounds(sequences []int, rows int) (bounds []int) {
	for i := range rows {
		if i == 0 || i < len(sequences) && sequences[i] != sequences[i-1] {
			bounds = append(bounds, i)
		}
	}
	return append(bounds, rows)
}

// WithLags returns a copy of d with one more view, which is given. Like Of, it leaves any error to Validate.
func (d *Data) WithLags(name string, lags Lags) *Data {
	longer := *d
	k := slices.IndexFunc(d.Views, func(v View) bool { return v.Name == lags.Of })
	if longer.err = cmp.Or(d.Validate(), fault.Keyed(lags.Validate())); longer.err != nil {
		return &longer
	}
	if k < 0 || d.Views[k].Rows == nil {
		longer.err = fault.Inputf("%s holds earlier rows of %q, but the data have no such view with columns", name, lags.Of)
		return &longer
	}
	x, view := dense.From(d.Views[k].Rows), View{Name: name, Given: true, Lags: &lags}
	var parts []*dense.Matrix
	for _, step := range lags.Steps {
		part, bounds := dense.New(x.Precision(), x.Rows, x.Cols), Bounds(d.Sequences, x.Rows)
		for i, end := range bounds[1:] {
			if start := bounds[i]; step < end-start {
				part.Slice(start+step, end).CopyFrom(x.Slice(start, end-step))
			}
		}
		parts = append(parts, part)
		for _, column := range d.Views[k].Columns {
			view.Columns = append(view.Columns, fmt.Sprintf("%s[-%d]", column, step))
		}
	}
	view.Rows = dense.Join(parts...)
	longer.Views = append(slices.Clip(d.Views), view)
	return &longer
}

// takeSequences numbers the sequences of some rows. One ends wherever the next row that is taken did not follow in it.
func (d *Data) takeSequences(rows []int) []int {
	if d.Sequences == nil {
		return nil
	}
	taken := make([]int, len(rows))
	for i := 1; i < len(rows); i++ {
		if taken[i] = taken[i-1]; rows[i] != rows[i-1]+1 || d.Sequences[rows[i]] != d.Sequences[rows[i-1]] {
			taken[i]++
		}
	}
	return taken
}

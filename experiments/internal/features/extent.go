package features

import (
	"math"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
)

// Rows of the same kind as the training rows stay well within these bounds. A change of unit, or an
// undeclared mark for a missing cell, does not.
const (
	farCell   = 10  // a cell's distance from the view's range, in units of that range
	farColumn = 0.5 // the same for nearly all of a column's cells, in units of the column's range
	nearlyAll = 0.9
	shrunken  = 30 // how many times smaller than a typical training row's the largest value may be

	// With fewer rows, a range says too little about what the next row may hold.
	fewestTrainingRows = 20
	fewestNewCells     = 5
)

// extent is the range of some rows, against which later rows are held.
type extent struct {
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	Typical float64 `json:"typical"` // the median, over the rows, of the largest absolute value

	cells float64 // how many were observed
	// columns has each column's lowest value in row 0, and its highest in row 1. A column that is constant or
	// has too few cells runs from 0 to 0. It is nil for images, where the range of one pixel says nothing.
	columns *dense.Matrix
}

// extentOf returns nil if no cell is observed, or if one is infinite.
func extentOf(b splits.Block) *extent {
	const sampledRows = 200
	var whole summary
	e := &extent{}
	if b.Matrix == nil {
		whole = summarizeWhole(b)
	} else {
		columns := summarize(b.Matrix)
		if b.Shape == nil {
			e.columns = dense.New(dense.Float64, 2, len(columns))
		}
		for col, c := range columns {
			whole.merge(c)
			if e.columns != nil && c.count >= fewestTrainingRows && c.low < c.high {
				e.columns.Set(0, col, c.low)
				e.columns.Set(1, col, c.high)
			}
		}
	}
	if whole.count == 0 || math.IsInf(whole.high-whole.low, 0) {
		return nil
	}
	e.Low, e.High, e.cells = whole.low, whole.high, whole.count
	var largest []float64
	for i := 0; i < b.Len(); i += b.Len()/sampledRows + 1 {
		if row := summarizePart(dense.Values[float64](b.Row(i)), 1)[0]; row.count > 0 {
			largest = append(largest, max(-row.low, row.high))
		}
	}
	if slices.Sort(largest); len(largest) > 0 {
		e.Typical = largest[len(largest)/2]
	}
	return e
}

const checkUnits = "check that both are in the same units, and mark missing cells alike"

// compareScale warns if other rows have cells far beyond e's, or are all far smaller, and reports whether it did.
func (e *extent) compareScale(j *job, other *extent, rows, reference string) bool {
	if e == nil || other == nil {
		return false
	}
	margin, largest := farCell*(e.High-e.Low), max(-other.Low, other.High)
	beyond := margin > 0 && (other.Low < e.Low-margin || other.High > e.High+margin)
	// One or two values may be small by chance.
	smaller := other.cells >= fewestNewCells && largest > 0 && largest*shrunken < e.Typical
	if beyond || smaller {
		j.warnf("the %s rows run from %.6g to %.6g, but the %s rows from %.6g to %.6g; %s", rows, other.Low, other.High, reference, e.Low, e.High, checkUnits)
	}
	return beyond || smaller
}

// compare warns if rows lie far outside e, as a whole or in some column.
func (e *extent) compare(j *job, b splits.Block, rows string) {
	if e == nil || j.Warn == nil || b.Len() == 0 || e.compareScale(j, extentOf(b), rows, "training") {
		return
	}
	m := b.Matrix
	if m == nil || e.columns == nil || e.columns.Rows != 2 || e.columns.Cols != m.Cols {
		return
	}
	observed, outside := memory.Make[int](m.Cols), memory.Make[int](m.Cols)
	row := memory.Make[float64](m.Cols)
	for i := range m.Rows {
		for col, x := range m.ReadRow(row, i) {
			if math.IsNaN(x) {
				continue
			}
			observed[col]++
			low, high := e.columns.At(0, col), e.columns.At(1, col)
			if margin := farColumn * (high - low); margin > 0 && (x < low-margin || x > high+margin) {
				outside[col]++
			}
		}
	}
	var far []int
	for col, n := range observed {
		if n >= fewestNewCells && float64(outside[col]) >= nearlyAll*float64(n) {
			far = append(far, col)
		}
	}
	if far != nil {
		col := far[0]
		j.warnf("in column %d (from 1) the %s rows lie far outside the training rows' %.6g to %.6g (%d of the %d columns do); %s",
			col+1, rows, e.columns.At(0, col), e.columns.At(1, col), len(far), m.Cols, checkUnits)
	}
}

// warnIfConstant warns if preprocessing has left nothing that tells several rows apart.
func (j *job) warnIfConstant(b splits.Block, rows string) {
	m := b.Matrix
	if m == nil || m.Rows < 2 {
		return
	}
	first, row := m.ReadRow(memory.Make[float64](m.Cols), 0), memory.Make[float64](m.Cols)
	for i := range m.Rows {
		for col, x := range m.ReadRow(row, i) {
			switch {
			case math.IsNaN(x):
			case math.IsNaN(first[col]):
				first[col] = x
			case x != first[col]:
				return
			}
		}
	}
	what := "all zeros"
	if slices.ContainsFunc(first, func(x float64) bool { return x != 0 && !math.IsNaN(x) }) {
		what = "all the same"
	}
	j.warnf("after preprocessing, the %s rows are %s, so nothing can be learned from them; check the columns and the steps "+
		"(pictures, IDX and CIFAR files are already read as 0 to 1)", rows, what)
}

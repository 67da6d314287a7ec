package models

import (
	"cmp"
	"maps"

	"gonum.org/v1/gonum/mat"
)

// Findings is what training, a model or an evaluator has to tell. Any field may be left empty.
type Findings struct {
	Metrics   map[string]float64 // for result.json, under their full names
	Summary   []string           // sentences for the terminal and the report's first screen
	Verdicts  []string           // why the model is of no use as it is, and what to try; these are shown before all else
	Warnings  []string           // what went wrong, in plain words, and what to try
	Objective string             // what was minimised, as a formula
	Noun      string             // what the model calls each thing that it learns, such as "atom"; by default "unit"
	Structure *Structure
	Filters   []Filters
	Tables    []Table
	Arrays    []Array
}

// Add merges other, which may be nil, into f.
func (f *Findings) Add(other *Findings) {
	if other == nil {
		return
	}
	if f.Metrics == nil {
		f.Metrics = map[string]float64{}
	}
	maps.Copy(f.Metrics, other.Metrics)
	f.Summary = append(f.Summary, other.Summary...)
	f.Verdicts = append(f.Verdicts, other.Verdicts...)
	f.Warnings = append(f.Warnings, other.Warnings...)
	f.Filters = append(f.Filters, other.Filters...)
	f.Tables = append(f.Tables, other.Tables...)
	f.Arrays = append(f.Arrays, other.Arrays...)
	f.Objective, f.Noun = cmp.Or(other.Objective, f.Objective), cmp.Or(other.Noun, f.Noun)
	f.Structure = cmp.Or(other.Structure, f.Structure)
}

// Filters holds one view's gated weights, atoms or components.
type Filters struct {
	View    string
	Shape   []int      // of a filter as an image (height, width and perhaps channels); nil if it is not one
	Weights mat.Matrix // one row a unit
}

// Table is written to tables/NAME.csv in the run's folder, and the report draws the kinds that it knows.
type Table struct {
	Name   string // unique in the run, and safe as a file name
	Kind   TableKind
	Title  string
	Header []string
	Rows   [][]any // strings, ints and float64s
}

// TableKind fixes a table's columns.
type TableKind int

// The kinds of table.
const (
	PlainTable      TableKind = iota // any columns
	ConfusionTable                   // the true class, then a count (int) for each predicted class
	LabelCurveTable                  // labels (int), mean, sd, n (int): accuracy against the number of labels
	LatentsTable                     // factor, unit (int), row (int), true, recovered: matched pairs
	VarianceTable                    // unit (int), then the share of each view's variance that it explains
	LoadingsTable                    // unit (int), view, column, weight: each link's columns, the heaviest first
)

// Array is written to NAME.npy in the run's folder.
type Array struct {
	Name   string
	Matrix mat.Matrix
}

// Package dataset holds the rows that a model learns from or is applied to.
//
// Rows are samples. Each sample is seen through one or more views, such as a picture and its caption, and each view
// is a matrix with a row for each sample. NaN marks a missing cell, and a row of NaN a missing view.
// Nothing in this module changes the matrices that it is given.
package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// NoLabel is the label of a sample whose class is not known.
const NoLabel = -1

// Data is some samples.
type Data struct {
	Views   []View
	Labels  []int    // each sample's index in Classes, or NoLabel; nil without labels
	Classes []string // the names of the classes
	IDs     []string // each sample's name; may be nil

	// Sequences, which may be nil, has a number for each sample. A run of one number is a sequence, in the order of time.
	Sequences []int

	err error // what Of or Named could not do
}

// View is one way of seeing the samples. It has either Rows or Images.
type View struct {
	// Name is an identifier, by which formulas know the view. Where both a model and its input name their views,
	// they are matched by name, and otherwise by position. The same goes for Columns.
	Name    string
	Rows    mat.Matrix
	Columns []string // the name of each column of Rows; may be nil
	Shape   []int    // if each row is a picture: its height, its width and, for colour, its channels, which vary fastest

	Images []Image // pictures that need not share a size

	// Given says that a model is to be conditioned on the view, and is never to sample or score it.
	Given bool
	// Lags is set by WithLags. A model that was trained on such a view makes it for itself from then on.
	Lags *Lags
}

// Image is a grey or colour picture, row by row, with the channels of a pixel next to each other.
type Image struct {
	Height, Width, Channels int
	Pixels                  []float32
}

// Of returns the data that have the given views. Each is a gonum mat.Matrix, a Gorgonia *tensor.Dense of floats,
// a slice of Image or a View. A tensor of three or four dimensions holds pictures: samples × height × width, and then
// channels. A matrix or tensor that lies row by row in memory is not copied.
//
// Of cannot fail. Anything else is reported by Validate, and so by whatever is given the data.
func Of(views ...any) *Data {
	d := &Data{Views: make([]View, len(views))}
	for k, given := range views {
		var err error
		if d.Views[k], err = viewOf(given); err != nil {
			d.err = cmp.Or(d.err, fault.Inputf("view %d: %w", k+1, err))
		}
	}
	return d
}

// Named returns a copy of d whose views have the given names.
func (d *Data) Named(names ...string) *Data {
	named := *d
	named.Views = slices.Clone(d.Views)
	if len(names) != len(d.Views) {
		named.err = fault.Inputf("%d names were given for %d views; give one for each", len(names), len(d.Views))
		return &named
	}
	for k, name := range names {
		named.Views[k].Name = name
	}
	return &named
}

// Take returns a copy of the samples with the given indices. A view that the command has kept sparse or mapped stays so.
func (d *Data) Take(rows []int) *Data {
	taken := &Data{Views: slices.Clone(d.Views), Labels: pick(d.Labels, rows), Classes: d.Classes, IDs: pick(d.IDs, rows), err: d.err}
	taken.Sequences = d.takeSequences(rows)
	for k, v := range d.Views {
		if taken.Views[k].Images = pick(v.Images, rows); v.Rows != nil {
			taken.Views[k].Rows = dense.Lazily(v.Rows).Pick(rows)
		}
	}
	return taken
}

// Labeled returns the indices of the samples that have a label.
func (d *Data) Labeled() (rows []int) {
	for i, label := range d.Labels {
		if label != NoLabel {
			rows = append(rows, i)
		}
	}
	return rows
}

// pick returns nil for nil.
func pick[T any](all []T, indices []int) []T {
	if all == nil {
		return nil
	}
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = all[index]
	}
	return picked
}

// Len returns the number of samples.
func (d *Data) Len() int {
	if len(d.Views) == 0 {
		return 0
	}
	return d.Views[0].Len()
}

// Len returns the number of samples.
func (v View) Len() int {
	if v.Rows == nil {
		return len(v.Images)
	}
	rows, _ := v.Rows.Dims()
	return rows
}

// Channels returns the most channels that one of the view's pictures has, and 1 if it has no pictures.
func (v View) Channels() int {
	channels := 1
	if len(v.Shape) > 2 {
		channels = v.Shape[2]
	}
	for _, im := range v.Images {
		channels = max(channels, im.Channels)
	}
	return channels
}

// Moments returns the mean and the variance of each column of Rows, over the cells that are not missing.
// The variance has the divisor n. Both are 0 for a column that has no value.
func (v View) Moments() (means, variances []float64) {
	if v.Rows == nil {
		return nil, nil
	}
	s := dense.Lazily(v.Rows).Statistics()
	return s.Means, s.Variances
}

// Validate returns an error unless d's parts fit together.
func (d *Data) Validate() error {
	switch {
	case d == nil || len(d.Views) == 0:
		return fault.Inputf("the data have no views; give at least one")
	case d.err != nil:
		return d.err
	case d.Labels != nil && len(d.Labels) != d.Len() || d.IDs != nil && len(d.IDs) != d.Len():
		return fault.Inputf("the data have %d rows, %d labels and %d ids; give one for each row, or none", d.Len(), len(d.Labels), len(d.IDs))
	case d.Sequences != nil && len(d.Sequences) != d.Len():
		return fault.Inputf("the data have %d rows, and the sequences of %d; give one for each row, or none", d.Len(), len(d.Sequences))
	case len(d.Labels) > 0 && (slices.Min(d.Labels) < NoLabel || slices.Max(d.Labels) >= len(d.Classes)):
		return fault.Inputf("the labels run from %d to %d, but %d classes are named; a label is an index in Classes, or NoLabel",
			slices.Min(d.Labels), slices.Max(d.Labels), len(d.Classes))
	}
	first := d.Views[0]
	for k, v := range d.Views {
		name := cmp.Or(v.Name, strconv.Itoa(k+1))
		switch err := v.validate(); {
		case err != nil:
			return fault.Inputf("view %s: %w", name, err)
		case v.Len() != first.Len():
			return fault.Inputf("the view %s has %d rows, and %s has %d; give each the same rows", cmp.Or(first.Name, "1"), first.Len(), name, v.Len())
		case (v.Name == "") != (first.Name == ""):
			return fault.Inputf("only some of the views have names; name all of them, or none")
		case v.Name != "" && slices.ContainsFunc(d.Views[:k], func(other View) bool { return other.Name == v.Name }):
			return fault.Inputf("two views are named %s; rename one", v.Name)
		}
	}
	return nil
}

func (v View) validate() error {
	if (v.Rows == nil) == (v.Images == nil) {
		return errors.New("it needs either Rows or Images")
	}
	for i, im := range v.Images {
		if min(im.Height, im.Width, im.Channels) < 0 || im.Height*im.Width*im.Channels != len(im.Pixels) {
			return fmt.Errorf("image %d is %d×%d with %d channels, but has %d values", i+1, im.Height, im.Width, im.Channels, len(im.Pixels))
		}
	}
	if v.Rows == nil {
		return nil
	}
	_, columns := v.Rows.Dims()
	pixels := 1
	for _, side := range v.Shape {
		pixels *= max(side, 0)
	}
	switch {
	case columns == 0:
		return errors.New("it has no columns")
	case v.Columns != nil && len(v.Columns) != columns:
		return fmt.Errorf("it has %d columns and %d names for them; give one for each, or none", columns, len(v.Columns))
	case v.Shape != nil && (len(v.Shape) < 2 || len(v.Shape) > 3 || pixels != columns):
		return fmt.Errorf("its %d columns are not a picture of the shape %v; give height, width and, for colour, channels", columns, v.Shape)
	}
	return nil
}

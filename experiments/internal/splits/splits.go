// Package splits holds an experiment's rows in memory: views, labels and ids, by split.
package splits

import (
	"encoding/json"
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models/dataset"
)

// Set is all the data of one run. Every split has the views of Names, in that order.
type Set struct {
	Names   []string // of the views
	Classes []string // label i is Classes[i]; nil without labels

	LabelName  string      // of the labels' column; may be ""
	Covariates []Covariate // the columns of Split.Covariates

	Train      *Split
	Validation *Split // nil unless given or split off
	Test       *Split // nil unless given or split off
	Unlabeled  *Split // nil unless given

	Truth  *Truth            // what a generator planted; otherwise nil
	Hashes map[string]string // the SHA-256 of each input, by its path as the config wrote it

	Readings []json.RawMessage // how each view's training file was read, as a data.Reading; nil for generated data
}

// Names lists the splits as a config calls their sources.
var Names = []string{"train", "validation", "test", "unlabeled"}

// Slots returns where s keeps each split, in the order of Names.
func (s *Set) Slots() []**Split { return []**Split{&s.Train, &s.Validation, &s.Test, &s.Unlabeled} }

// Learning returns the rows that preprocessing and the model are fitted on.
func (s *Set) Learning() *Split {
	if s.Unlabeled != nil {
		return s.Unlabeled
	}
	return s.Train
}

// Split is some rows of every view, in the input's order.
type Split struct {
	Views   []Block
	Labels  []int         // indices into Set.Classes, or dataset.NoLabel; nil without labels
	IDs     []string      // nil unless the rows were joined by id
	Files   []string      // the name of each row's file under its folder, if a view is read from pictures
	Origins []int         // each row's index among those that were read, if they have since been split
	Latents *dense.Matrix // a generator's true factors for these rows; otherwise nil

	Sequences []int // as in dataset.Data

	Covariates *dense.Matrix // in float64, with NaN for a gap; nil unless the set has any
}

// Covariate is something known of the rows that is only for the report.
type Covariate struct {
	Name       string
	Categories []string // the value i stands for Categories[i]; nil if the values are numbers
}

// Len returns the number of rows.
func (s *Split) Len() int { return s.Views[0].Len() }

// Clone returns a copy of each view.
func (s *Split) Clone() (views []Block) {
	for _, view := range s.Views {
		views = append(views, view.Clone())
	}
	return views
}

// ClassOf returns the name of a label's class, or "" for dataset.NoLabel.
func ClassOf(label int, classes []string) string {
	if label == dataset.NoLabel {
		return ""
	}
	return classes[label]
}

// Block is one view's rows: either a matrix, or images that do not share a size.
type Block struct {
	Matrix  *dense.Matrix // NaN marks a missing cell, and a row of NaN a missing view
	Shape   []int         // if each row is an image: height, width and, for colour, channels (last in memory)
	Columns []string      // the columns' names, if the file had any
	Images  []Image       // in place of Matrix, until preprocessing gives them one size

	Sequences []int // only of new rows for a saved model, which come as blocks and in no Split
}

// Len returns the number of rows.
func (b Block) Len() int {
	if b.Matrix == nil {
		return len(b.Images)
	}
	return b.Matrix.Rows
}

// Row returns row i as a matrix that shares the block's memory.
func (b Block) Row(i int) *dense.Matrix {
	if b.Matrix == nil {
		return dense.Of(1, len(b.Images[i].Pixels), b.Images[i].Pixels)
	}
	return b.Matrix.Slice(i, i+1)
}

// Matrices returns all the block's values: its matrix, or the Row of each image.
func (b Block) Matrices() (all []*dense.Matrix) {
	if b.Matrix != nil {
		return []*dense.Matrix{b.Matrix}
	}
	for i := range b.Images {
		all = append(all, b.Row(i))
	}
	return all
}

// Take returns a copy of the listed rows.
func (b Block) Take(rows []int) Block {
	if b.Matrix != nil {
		b.Matrix = b.Matrix.Take(rows)
		return b
	}
	all := b.Images
	b.Images = nil
	for _, i := range rows {
		b.Images = append(b.Images, all[i])
	}
	return b.Clone()
}

// Clone returns a block with its own copy of the values.
func (b Block) Clone() Block {
	if b.Matrix != nil {
		b.Matrix = b.Matrix.Clone()
	}
	b.Images = slices.Clone(b.Images)
	for i := range b.Images {
		b.Images[i].Pixels = slices.Clone(b.Images[i].Pixels)
	}
	return b
}

// HoldsPictures reports whether Image may be called.
func (b Block) HoldsPictures() bool { return b.Images != nil || len(b.Shape) >= 2 }

// Missing returns a block of b's layout in which the view is missing from every row.
func (b Block) Missing(rows int) Block {
	if b.Matrix == nil {
		b.Images = make([]Image, rows)
	} else {
		b.Matrix = dense.Missing(rows, b.Matrix.Cols).As(b.Matrix.Precision())
	}
	return b
}

// Image returns row i of a block that has a Shape or Images. The caller must not change its pixels.
func (b Block) Image(i int) Image {
	if b.Matrix == nil {
		return b.Images[i]
	}
	im := Image{Height: b.Shape[0], Width: b.Shape[1], Channels: 1, Pixels: dense.Values[float32](b.Matrix.Slice(i, i+1))}
	if len(b.Shape) > 2 {
		im.Channels = b.Shape[2]
	}
	return im
}

// Image is a grey or RGB picture. Picture files are read as 0 to 1.
type Image = dataset.Image

// Truth describes the factors behind generated data.
type Truth struct {
	Factors []string // the name of each column of Split.Latents
	Edges   [][]bool // Edges[factor][view]: whether that factor enters that view
}

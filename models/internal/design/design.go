// Package design makes the design matrix of a model that codes plain vectors: the views side by side, or the patches of
// one view's pictures.
package design

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/patches"
	"github.com/harmonium/harmonium/random"
)

const (
	patchesOption = "model.patches"
	patchesPrefix = "patches" // in a stored model
)

// Design says how a model's vectors are made of the views.
type Design struct {
	Info      *models.Info
	Precision dense.Precision
	Gaps      bool               // the model codes a vector by its observed cells, so a patch may have gaps and a view may be left out
	Patches   *patches.Extractor // nil for whole rows
}

// Part is one view's columns among those of the design matrix.
type Part struct {
	models.View
	From, To int
}

// Learn returns the matrix that a model learns from. With options, that is a random sample of patches.
func (d *Design) Learn(data *dataset.Data, options *models.Patches, stream *random.Stream) (x *dense.Matrix, err error) {
	if options == nil {
		if x, err = d.Join(data); err != nil {
			return nil, err
		}
		return x.As(d.Precision), nil
	}
	images, err := onlyView(data)
	if err != nil {
		return nil, err
	}
	d.Patches, x, err = patches.Fit(*options, d.Gaps, images, d.Precision, stream)
	return x, fault.Under(patchesOption, err)
}

// heldPatches is how many patches stand for held-out pictures.
const heldPatches = 2000

// Held returns the matrix on which a model is monitored, which is made of held-out data as Learn's was of its own.
// These models are monitored by their objective, and any other metric is refused.
func (d *Design) Held(metric string, data *dataset.Data) (*dense.Matrix, error) {
	if metric != "" && metric != Objective {
		return nil, fault.Atf("metric", "a model of type %s is monitored by %s, not by %q", d.Info.Kind.Name, Objective, metric)
	}
	if d.Patches == nil {
		return d.Learn(data, nil, nil)
	}
	images, err := d.images(data)
	if err != nil {
		return nil, err
	}
	return d.Patches.Sample(images, heldPatches, d.Precision, random.New(0))
}

// Objective names that figure in the history and the metrics.
const Objective = "objective"

func onlyView(data *dataset.Data) (dataset.View, error) {
	if err := data.Validate(); err != nil {
		return dataset.View{}, err
	}
	if len(data.Views) != 1 {
		return dataset.View{}, fault.Atf(patchesOption, "patches are cut from one view of images, but there are %d views", len(data.Views))
	}
	images := data.Views[0]
	if images.Rows != nil {
		images.Rows = dense.From(images.Rows)
	}
	return images, nil
}

// shaped returns the pictures to cut patches from. They may have any size, but plain rows have the model's own.
func (d *Design) shaped(data *dataset.Data) (dataset.View, error) {
	images, err := onlyView(data)
	if own := d.Info.Views[0]; images.Rows != nil && images.Shape == nil && dense.From(images.Rows).Cols == own.Width {
		images.Shape = own.Shape
	}
	return images, err
}

// images is shaped for pictures whose codes are to be pooled.
func (d *Design) images(data *dataset.Data) (dataset.View, error) {
	images, err := d.shaped(data)
	if err != nil {
		return images, err
	}
	return images, fault.Under(patchesOption, d.Patches.Check(images))
}

// Parts returns the views' places in the design matrix.
func (d *Design) Parts() (parts []Part) {
	if d.Patches != nil {
		patch := models.View{Name: d.Info.Views[0].Name, Width: d.Patches.Length(), Shape: d.Patches.Shape()}
		return []Part{{patch, 0, patch.Width}}
	}
	from := 0
	for _, view := range d.Info.Views {
		parts = append(parts, Part{view, from, from + view.Width})
		from += view.Width
	}
	return parts
}

// Width returns the number of columns in the design matrix.
func (d *Design) Width() int {
	parts := d.Parts()
	return parts[len(parts)-1].To
}

// Accepts returns the error that Encode would find in the data.
func (d *Design) Accepts(data *dataset.Data) (err error) {
	if d.Patches != nil {
		_, err = d.images(data)
	} else {
		_, err = d.matrices(data)
	}
	return err
}

// Join sets the views side by side. The result may share the memory of a lone view, and is lazy if a view is.
func (d *Design) Join(data *dataset.Data) (*dense.Matrix, error) {
	parts, err := d.matrices(data)
	if err != nil {
		return nil, err
	}
	if len(parts) > 1 && !slices.ContainsFunc(parts, (*dense.Matrix).IsLazy) {
		if err := memory.Need(memory.Bytes(d.Precision.Size(), data.Len(), d.Width()), "setting the views side by side"); err != nil {
			return nil, err
		}
	}
	if len(parts) > 1 {
		parts[0] = parts[0].As(d.Precision) // The first part gives the precision.
	}
	return dense.Join(parts...), nil
}

// View returns the named view of some data as the model takes it.
func (d *Design) View(data *dataset.Data, name string) (dataset.View, error) {
	if d.Patches != nil {
		return d.shaped(data)
	}
	views, err := d.align(data)
	if err != nil {
		return dataset.View{}, err
	}
	return views[slices.Index(d.Info.Names(), name)], nil
}

func (d *Design) align(data *dataset.Data) ([]dataset.View, error) {
	if err := data.Validate(); err != nil || !d.Gaps || data.Views[0].Name == "" {
		return d.Info.Align(data)
	}
	whole := &dataset.Data{Views: slices.Clone(data.Views)}
	for _, view := range d.Info.Views {
		if !slices.ContainsFunc(data.Views, func(given dataset.View) bool { return given.Name == view.Name }) {
			whole.Views = append(whole.Views, dataset.View{Name: view.Name, Rows: dense.Missing(data.Len(), view.Width)})
		}
	}
	return d.Info.Align(whole)
}

func (d *Design) matrices(data *dataset.Data) (parts []*dense.Matrix, err error) {
	views, err := d.align(data)
	if err != nil {
		return nil, err
	}
	for k, view := range views {
		x := dense.Lazily(view.Rows)
		parts = append(parts, x)
		if size := x.Largest(); !math.IsNaN(size) && !math.IsInf(size, 0) {
			continue
		}
		if row, col, found := x.Find(func(value float64) bool { return math.IsInf(value, 0) }); found {
			return nil, fault.Atf(fmt.Sprint("data.views.", k), "view %s has an infinite value in row %d, column %d, which a model of type %s cannot take; mend it, or make it NaN if it is missing",
				view.Name, row+1, col+1, d.Info.Kind.Name)
		}
	}
	return parts, nil
}

// Encode returns each row's code or, with patches, each picture's pooled codes. code must overwrite codes, which has
// the given width, with the code of each row of x.
func (d *Design) Encode(ctx context.Context, data *dataset.Data, width int, code func(codes, x *dense.Matrix) error) (mat.Matrix, error) {
	if d.Patches != nil {
		images, err := d.images(data)
		if err != nil {
			return nil, err
		}
		return d.Patches.Pool(ctx, images, d.Precision, width, code)
	}
	x, err := d.Join(data)
	if err != nil {
		return nil, err
	}
	codes, err := dense.Allocate(d.Precision, x.Rows, width, "the matrix of features")
	if err != nil {
		return nil, err
	}
	return codes, code(codes, x)
}

// Filters cuts directions among the vectors, such as atoms, into each view's share.
func (d *Design) Filters(directions *dense.Matrix) (filters []models.Filters) {
	if d.Patches != nil {
		directions = d.Patches.Unwhiten(directions)
	}
	for _, part := range d.Parts() {
		filters = append(filters, models.Filters{View: part.Name, Shape: part.Shape, Weights: directions.SliceColumns(part.From, part.To)})
	}
	return filters
}

// Store saves how patches are prepared, if there are any.
func (d *Design) Store(a *store.Archive) error {
	if d.Patches == nil {
		return nil
	}
	return d.Patches.Save(a.Under(patchesPrefix))
}

// Load reads what Store saved for a model with the given options.
func (d *Design) Load(a *store.Archive, options *models.Patches) (err error) {
	if options != nil {
		d.Patches, err = patches.Load(a.Under(patchesPrefix))
	}
	return err
}

// Package labelview turns the labels into a view of one-hot rows, as the option label_view asks.
package labelview

import (
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

// ClassesKey is where a stored model has the class of each column of its label view.
const ClassesKey = "label.classes"

// Learn returns the label view of the rows that a model learns from. Its columns are job.Data.Classes.
func Learn(job *models.Job, name string, precision dense.Precision) (*dense.Matrix, error) {
	data := job.Data
	switch {
	case slices.Contains(job.Info.Names(), name):
		return nil, fault.Inputf("the data already have a view named %s; give the labels a name of their own", name)
	case data.Labels == nil && job.Target.Labels != nil:
		return nil, fault.Inputf("the model learns from unlabeled rows, so it would never see a label; remove this key or those rows")
	case data.Labeled() == nil || len(data.Classes) < 2:
		return nil, fault.Inputf("a label view needs labels of two or more classes; add data.labels")
	}
	if err := (models.View{Name: name}).Validate(); err != nil {
		return nil, err
	}
	return Of(data, data.Classes, precision)
}

// Of returns the labels of other rows in the columns of a model's classes, which are matched by name. A row without
// a label is missing.
func Of(data *dataset.Data, classes []string, precision dense.Precision) (*dense.Matrix, error) {
	if data.Labels == nil {
		return nil, fault.Inputf("this score reads the label view, and the rows come without labels")
	}
	columns := make([]int, len(data.Classes))
	for label, class := range data.Classes {
		if columns[label] = label; label >= len(classes) || classes[label] != class {
			columns[label] = slices.Index(classes, class)
		}
	}
	labels := dense.New(precision, data.Len(), len(classes))
	missing := dense.Missing(1, len(classes))
	for i, label := range data.Labels {
		if label == dataset.NoLabel {
			labels.Slice(i, i+1).CopyFrom(missing)
			continue
		}
		if columns[label] < 0 {
			return nil, fault.Inputf("row %d has the class %q, which the model was not trained on; leave such rows out", i+1, data.Classes[label])
		}
		labels.Set(i, columns[label], 1)
	}
	return labels, nil
}

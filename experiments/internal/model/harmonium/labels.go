package harmonium

import (
	"math"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

// The label view exists only here. No split holds it, and only the trainer's own copy of the data has its values,
// so no label can reach a feature or a prediction.

// classesKey names, in model.npz, the class of each column of the label view.
const classesKey = "label.classes"

var _ model.Labelled = (*Model)(nil)

// LabelView implements model.Labelled.
func (m *Model) LabelView() (name string, classes []string) { return m.cfg.Model.LabelView, m.classes }

// trainingLabels returns the one-hot labels of the rows that the model learns from, or nil if there is no label view.
func trainingLabels(job *learn.Job) (*dense.Matrix, error) {
	const key = "model.label_view"
	name, set := job.Config.Model.LabelView, job.Data
	switch {
	case name == "":
		return nil, nil
	case slices.Contains(set.Names, name):
		return nil, fault.Atf(key, "the data already have a view named %s; give the labels a name of their own", name)
	case set.Unlabeled != nil:
		return nil, fault.Atf(key, "the model learns from unlabeled rows, so it would never see a label; remove this key or those rows")
	case set.Train.Labels == nil || len(set.Classes) < 2:
		return nil, fault.Atf(key, "a label view needs labels of two or more classes; add data.labels")
	}
	if err := (&config.View{Name: name}).Validate(); err != nil {
		return nil, fault.Atf(key, "%q is not an identifier; use letters, digits and _, and start with a letter", name)
	}
	labels := dense.New(job.Config.Elements(), set.Train.Len(), len(set.Classes))
	for i, class := range set.Train.Labels {
		labels.Set(i, class, 1)
	}
	return labels, nil
}

func savedClasses(cfg *config.Config, a *store.Archive) ([]string, error) {
	if cfg.Model.LabelView == "" {
		return nil, nil
	}
	return a.Strings(classesKey)
}

// withUnknownLabels adds the label view, if there is one, as missing.
func (m *Model) withUnknownLabels(blocks []dataset.Block) []dataset.Block {
	if m.classes == nil || len(blocks) == 0 {
		return blocks
	}
	return append(slices.Clip(blocks), unknown(blocks[0].Len(), len(m.classes)))
}

// unknown returns a view that is missing from every row.
func unknown(rows, cols int) dataset.Block {
	return dataset.Block{Matrix: dense.Of(rows, cols, slices.Repeat([]float32{float32(math.NaN())}, rows*cols))}
}

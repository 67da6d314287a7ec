package runner

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

// encode computes the features of every labelled split.
func (r *run) encode(ctx context.Context, fitted models.Model) error {
	r.encoded = map[*splits.Split]*dense.Matrix{}
	for _, s := range encodedSplits(r.data) {
		x, err := encodeRows(ctx, fitted, r.dataOf(s.Split))
		if err != nil {
			return fmt.Errorf("encoding the %s rows: %w", s.name, err)
		}
		r.encoded[s.Split] = x
	}
	r.add(eval.Audit(fitted))
	if s := r.encoded[r.data.Train].Statistics(); len(r.findings.Verdicts) == 0 && r.data.Train.Len() > 1 && slices.Equal(s.Low, s.High) {
		r.add(&models.Findings{Verdicts: []string{"The features are constant: every training row has the same. " +
			"See that the views vary, standardise them, and lower any penalty."}})
	}
	return nil
}

// encodeRows holds any kind of model to its contract.
func encodeRows(ctx context.Context, model models.Model, rows *dataset.Data) (*dense.Matrix, error) {
	features, err := model.Encode(ctx, rows)
	if err != nil {
		return nil, err
	}
	x := dense.From(features)
	if x == nil || x.Rows != rows.Len() || x.Cols == 0 {
		return nil, fmt.Errorf("the model of type %s did not give a row of features for each of the %d rows", model.About().Kind.Name, rows.Len())
	}
	return x, nil
}

// PlantedKey is the array of features.npz that has each feature's correlations with a generator's factors.
const PlantedKey = "planted"

func (r *run) writeFeatures() error {
	a := store.New()
	if train := r.data.Train; train.Latents != nil && r.findings.Structure != nil {
		a.Put(PlantedKey, eval.Correlations(r.encoded[train], train.Latents))
	}
	for _, s := range encodedSplits(r.data) {
		a.Put(s.name, r.encoded[s.Split])
		if s.Labels != nil {
			putLabels(a, s.name+"_labels", s.Labels, r.data)
		}
		if s.IDs != nil {
			a.PutStrings(s.name+"_ids", s.IDs)
		}
		if r.file.Output.CSV {
			table := data.Features{Matrix: r.encoded[s.Split], IDs: s.IDs, Labels: s.Labels, Classes: r.data.Classes}
			if err := store.WriteFile(r.folder.Path("features_"+s.name+".csv"), func(w io.Writer) error { return data.WriteCSV(w, table) }); err != nil {
				return err
			}
		}
	}
	return a.Write(r.folder.Path(FeaturesFile))
}

// putLabels stores labels as the input had them, as whole numbers or as text. A row without one has -1 or "".
func putLabels(a *store.Archive, name string, labels []int, set *splits.Set) {
	texts, numbers := make([]string, len(labels)), make([]int, len(labels))
	for i, label := range labels {
		texts[i], numbers[i] = splits.ClassOf(label, set.Classes), dataset.NoLabel
		if n, err := strconv.Atoi(texts[i]); err == nil {
			numbers[i] = n
		}
	}
	if hasWholeLabels(set) {
		a.PutInts(name, numbers)
	} else {
		a.PutStrings(name, texts)
	}
}

// hasWholeLabels reports whether every class is a whole number, and none could be taken for the lack of a label.
func hasWholeLabels(set *splits.Set) bool {
	gaps := slices.ContainsFunc(encodedSplits(set), func(s namedSplit) bool { return slices.Contains(s.Labels, dataset.NoLabel) })
	return !slices.ContainsFunc(set.Classes, func(class string) bool {
		n, err := strconv.Atoi(class)
		return err != nil || strconv.Itoa(n) != class || gaps && n == dataset.NoLabel
	})
}

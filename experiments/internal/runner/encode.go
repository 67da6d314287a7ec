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

func (r *run) writeFeatures() error {
	a := store.New()
	for _, s := range encodedSplits(r.data) {
		a.Put(s.name, r.encoded[s.Split])
		if s.Labels != nil {
			putLabels(a, s.name+"_labels", s.Labels, r.data.Classes)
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
	return a.Write(r.folder.Path(featuresFile))
}

// putLabels stores labels as the input had them: whole numbers if every class is one, and otherwise text.
func putLabels(a *store.Archive, name string, labels []int, classes []string) {
	numbers := make([]int, len(classes))
	for i, class := range classes {
		n, err := strconv.Atoi(class)
		if err != nil || strconv.Itoa(n) != class {
			a.PutStrings(name, lookUp(classes, labels))
			return
		}
		numbers[i] = n
	}
	a.PutInts(name, lookUp(numbers, labels))
}

func lookUp[T any](table []T, indices []int) []T {
	out := make([]T, len(indices))
	for i, index := range indices {
		out[i] = table[index]
	}
	return out
}

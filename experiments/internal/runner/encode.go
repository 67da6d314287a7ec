package runner

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
)

// encode computes the features of every labelled split.
func (r *run) encode(ctx context.Context, fitted model.Fitted) error {
	r.encoded = map[*dataset.Split]*dense.Matrix{}
	for _, s := range encodedSplits(r.data) {
		x, err := fitted.Encode(ctx, s.Views)
		if err != nil {
			return fmt.Errorf("encoding the %s rows: %w", s.name, err)
		}
		r.encoded[s.Split] = x
	}
	r.add(audit(fitted))
	return nil
}

func audit(fitted model.Fitted) *model.Findings {
	if auditor, ok := fitted.(model.Auditor); ok {
		return auditor.Audit()
	}
	return &model.Findings{}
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

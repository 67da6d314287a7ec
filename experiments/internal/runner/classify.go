package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/internal/version"
)

// The classifiers have a file of their own, since they hold training rows, which whoever shares a model may not mean to.
const (
	classifiersFile = "classifiers.npz"
	classifiersKind = "set of classifiers"
	modelHashKey    = "meta.model" // the SHA-256 of the model's file
)

// writeClassifiers saves the evaluators' classifiers, and what they make of the test rows. It must follow the last saveModel.
func (r *run) writeClassifiers() error {
	for _, c := range r.classifiers {
		for v, scores := range c.Test {
			if err := r.writePredictions(c.Variants[v], scores); err != nil {
				return err
			}
		}
	}
	if len(r.classifiers) == 0 || !r.file.Output.Classifiers {
		return nil
	}
	hash, err := hashFile(r.folder.Path(modelFile))
	if err != nil {
		return err
	}
	a := store.NewVersioned(classifiersKind, version.String())
	a.PutText(modelHashKey, hash)
	if err := eval.StoreClassifiers(a, r.classifiers); err != nil {
		return err
	}
	return a.Write(r.folder.Path(classifiersFile))
}

func (r *run) writePredictions(name string, scores *dense.Matrix) error {
	test, classes := r.data.Test, r.data.Classes
	ids, rows := RowNames(test.IDs, test.Files), make([][]any, scores.Rows)
	for i, label := range eval.Labels(scores) {
		origin, id, truth := i, "", ""
		if test.Origins != nil {
			origin = test.Origins[i]
		}
		if ids != nil {
			id = ids[i]
		}
		if test.Labels != nil {
			truth = splits.ClassOf(test.Labels[i], classes)
		}
		rows[i] = []any{origin, id, truth, classes[label], scores.At(i, label)}
	}
	if err := os.MkdirAll(r.folder.Path(tablesFolder), 0o777); err != nil {
		return err
	}
	return store.WriteTable(r.folder.Path(tablesFolder, name+".predictions.csv"), []string{"row", "id", "true", "label", "score"}, rows)
}

// RowNames returns the rows' ids, or else the names of their files, or nil.
func RowNames(ids, files []string) []string {
	if ids == nil {
		return files
	}
	return ids
}

// Classifier is one of those that a model's run has kept.
type Classifier struct {
	saved   *Saved
	kept    *eval.Classifier
	variant int
}

// Classifier opens the one that using names; see eval.LoadClassifier.
func (s *Saved) Classifier(using string) (*Classifier, error) {
	path := filepath.Join(filepath.Dir(s.path), classifiersFile)
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nil, fault.Inputf("there is no %s beside %s; a run keeps one if it has labels and an evaluator of type svm, gda, knn or free-energy. "+
			"To add one to a trained model, run its config with model.init_from and train.epochs: 0", classifiersFile, s.path)
	}
	a, err := store.ReadVersioned(path, classifiersKind)
	if err != nil {
		return nil, err
	}
	hash, err := hashFile(s.path)
	if err != nil {
		return nil, err
	}
	if own, _ := a.Text(modelHashKey); own != hash {
		return nil, fault.Inputf("%s belongs to another model than %s; keep each run's two files together", path, s.path)
	}
	kept, variant, err := eval.LoadClassifier(a, using)
	return &Classifier{s, kept, variant}, err
}

func (c *Classifier) String() string {
	return fmt.Sprintf("%s, which learned from %d labelled rows", c.kept.Variants[c.variant], c.kept.Labels)
}

// Classify returns the rows' labels, with their scores for each class as the matrix.
func (c *Classifier) Classify(ctx context.Context, given map[string]splits.Block) (labeled data.Features, err error) {
	rows, err := c.saved.Preprocess(ctx, given)
	if err != nil {
		return labeled, err
	}
	variants, err := c.kept.Scores(ctx, c.saved.Model, rows)
	if err != nil {
		return labeled, err
	}
	scores := variants[c.variant]
	labeled = data.Features{Matrix: scores, Labels: eval.Labels(scores), Classes: c.kept.Classes, Columns: slices.Clone(c.kept.Classes)}
	for j, class := range labeled.Classes {
		labeled.Columns[j] = "score." + class
	}
	return labeled, nil
}

// WriteLabeled saves what Classify returns as an .npz file.
func WriteLabeled(path string, labeled data.Features) error {
	a, classes := store.New(), make([]int, len(labeled.Classes))
	for j := range classes {
		classes[j] = j
	}
	set := &splits.Set{Classes: labeled.Classes}
	putLabels(a, "labels", labeled.Labels, set)
	putLabels(a, "classes", classes, set)
	a.Put("scores", labeled.Matrix)
	if labeled.IDs != nil {
		a.PutStrings("ids", labeled.IDs)
	}
	return a.Write(path)
}

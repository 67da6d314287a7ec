package runner

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/experiments/internal/data/pictures"
	"github.com/harmonium/harmonium/experiments/internal/features"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

const reconstructedFolder = "reconstructed"

// Target returns the index of the view that a command is to write. The name may be "" if there is only one.
func (s *Saved) Target(name string) (int, error) {
	if views := s.Names(); name == "" && len(views) > 1 {
		return 0, fault.Inputf("the model has the views %s; name one with -target", strings.Join(views, ", "))
	}
	return s.View(cmp.Or(name, s.Names()[0]))
}

func cannotRebuild(model models.Model) error {
	return fault.Inputf("a model of type %s has no way from its features back to its views; use pca, sparse-coding or a harmonium", model.About().Kind.Name)
}

// Decode returns the target view's expected value given some features.
func (s *Saved) Decode(ctx context.Context, features mat.Matrix, target string) (Values, error) {
	decoder, ok := s.Model.(models.Decoder)
	if !ok {
		return Values{}, cannotRebuild(s.Model)
	}
	k, err := s.Target(target)
	if err != nil {
		return Values{}, err
	}
	view, err := decoder.Decode(ctx, features, s.Names()[k])
	if err != nil {
		return Values{}, err
	}
	return restore(view, s.pipelines[k], s.columns[k]), nil
}

// Reconstruct takes some rows to the model's features, and back to the target view.
func (s *Saved) Reconstruct(ctx context.Context, given map[string]splits.Block, target string) (Values, error) {
	reconstructor, ok := s.Model.(models.Reconstructor)
	if !ok {
		return Values{}, cannotRebuild(s.Model)
	}
	k, err := s.Target(target)
	if err != nil {
		return Values{}, err
	}
	rows, err := s.Preprocess(ctx, given)
	if err != nil {
		return Values{}, err
	}
	view, err := reconstructor.Reconstruct(ctx, rows, s.Names()[k])
	if err != nil {
		return Values{}, err
	}
	v, own := restore(view, s.pipelines[k], s.columns[k]), s.Config.Data.Views[k]
	v.Stacked = given[view.Name].Shape != nil && own.Shape == nil && (own.Train == nil || own.Train.Shape == nil)
	return v, nil
}

// restore undoes a view's preprocessing. columns are the names that its training file had.
func restore(view dataset.View, p *features.Pipeline, columns []string) Values {
	v := Values{Name: view.Name}
	v.Block, v.Original = p.InvertBlock(splits.Block{Matrix: dense.From(view.Rows), Shape: view.Shape, Images: view.Images})
	if v.Original && v.Matrix != nil && len(columns) == v.Matrix.Cols {
		v.Columns = columns
	}
	return v
}

// checkReconstructs refuses output.reconstruct for a model that cannot.
func (r *run) checkReconstructs(model models.Model) error {
	if _, ok := model.(models.Reconstructor); r.file.Output.Reconstruct && !ok {
		return fault.At("output.reconstruct", cannotRebuild(model))
	}
	return nil
}

// writeReconstructions rebuilds the training rows of each view, as an array and, if they are pictures, as PNG files.
func (r *run) writeReconstructions(ctx context.Context, model models.Model) error {
	folder := r.folder.Path(reconstructedFolder)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for k, own := range r.views {
		if model.About().Views[k].Given {
			continue
		}
		view, err := model.(models.Reconstructor).Reconstruct(ctx, r.dataOf(r.data.Train), own.Name)
		if err != nil {
			return fault.Under("output.reconstruct", err)
		}
		r.rebuilt = append(r.rebuilt, dense.From(view.Rows))
		v := restore(view, r.pipelines[k], nil)
		if v.Stacked = true; !v.Original {
			r.warn(v.NoInverse())
		}
		if v.Matrix != nil {
			err = store.WriteMatrix(filepath.Join(folder, own.Name+".npy"), v.Matrix, v.Axes()...)
		}
		if err == nil && v.HoldsPictures() {
			err = pictures.WriteAll(filepath.Join(folder, own.Name), v.Block, r.data.Train.Files)
		}
		if err != nil {
			return err
		}
	}
	r.add(&models.Findings{Summary: []string{"The training rows, as the model rebuilds them, are in the run's folder, under " + reconstructedFolder + "."}})
	return nil
}

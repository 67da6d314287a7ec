package runner

import (
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/features"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/internal/version"
)

func (r *run) saveModel(fitted model.Fitted) error {
	// A model gets passed around, and should not tell where its owner keeps files.
	portable, err := r.file.WithoutFolders()
	if err != nil {
		return err
	}
	a := store.NewVersioned(store.Model, version.String())
	a.PutText("meta.config", string(config.Marshal(portable)))
	if err := a.PutJSON("meta.views", r.views); err != nil {
		return err
	}
	if err := a.PutJSON("meta.columns", r.columns); err != nil {
		return err
	}
	for i, p := range r.pipelines {
		if err := p.Save(a.Under("preprocess." + r.views[i].Name)); err != nil {
			return err
		}
	}
	if err := fitted.Save(a); err != nil {
		return err
	}
	return a.Write(r.folder.Path(modelFile))
}

// modelPath takes a run's folder to mean the model in it.
func modelPath(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, modelFile)
	}
	return path
}

// Saved is a model that a run has saved, with its preprocessing. Its methods take and return original units.
type Saved struct {
	Config    *config.Config
	Views     []learn.View
	columns   [][]string
	pipelines []*features.Pipeline
	fitted    model.Fitted
}

// Open loads a run's folder, or a model.npz by itself.
func Open(path string) (*Saved, error) {
	path = modelPath(path)
	a, err := store.ReadVersioned(path, store.Model)
	if err != nil {
		return nil, err
	}
	text, err := a.Text("meta.config")
	if err != nil {
		return nil, err
	}
	file, err := config.ParseModel(path+" (meta.config)", []byte(text))
	if err != nil {
		return nil, fmt.Errorf("%w\nif the model uses a part from another program, open it with that program", err)
	}
	s := &Saved{Config: file.Config}
	if err := a.JSON("meta.views", &s.Views); err != nil {
		return nil, err
	}
	if err := a.JSON("meta.columns", &s.columns); err != nil {
		return nil, err
	}
	if len(s.Views) != len(file.Data.Views) || len(s.Views) != len(s.columns) {
		return nil, fault.Inputf("%s is damaged: its views do not match its config; copy it again from where it was written", path)
	}
	for _, v := range s.Views {
		p, err := features.Load(a.Under("preprocess." + v.Name))
		if err != nil {
			return nil, err
		}
		s.pipelines = append(s.pipelines, p)
	}
	kind, err := learn.Kinds.New(file.Model.Type)
	if err != nil {
		return nil, err
	}
	if s.fitted, err = kind.Load(file.Config, s.Views, a); err != nil {
		return nil, file.Locate(err)
	}
	return s, nil
}

// Names returns the names of the views.
func (s *Saved) Names() []string {
	names := make([]string, len(s.Views))
	for i, v := range s.Views {
		names[i] = v.Name
	}
	return names
}

// View returns the index of the named view.
func (s *Saved) View(name string) (int, error) {
	names := s.Names()
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	return 0, fault.Inputf("the model has no view %q; its views are %s", name, strings.Join(names, ", "))
}

// Encode returns the features of rows given view by view. A harmonium infers any view that is left out.
func (s *Saved) Encode(ctx context.Context, given map[string]dataset.Block) (*dense.Matrix, error) {
	views, err := s.preprocess(ctx, given)
	if err != nil {
		return nil, err
	}
	return s.fitted.Encode(ctx, views)
}

// Warnings tells what fell short in the calls of Encode so far.
func (s *Saved) Warnings() []string { return audit(s.fitted).Warnings }

// Predict returns the expected value of the target view. original is false if its preprocessing has no inverse.
func (s *Saved) Predict(ctx context.Context, given map[string]dataset.Block, target string) (x *dense.Matrix, original bool, err error) {
	predictor, ok := s.fitted.(model.Predictor)
	if !ok {
		return nil, false, fault.Inputf("a model of type %s cannot predict a view; train a harmonium", s.Config.Model.Type)
	}
	index, err := s.Output(target)
	if err != nil {
		return nil, false, err
	}
	if _, ok := given[target]; ok {
		return nil, false, fault.Inputf("%s is the view to predict, so it cannot also be given", target)
	}
	views, err := s.preprocess(ctx, given)
	if err != nil {
		return nil, false, err
	}
	if x, err = predictor.Predict(ctx, views, index); err != nil {
		return nil, false, err
	}
	x, original = s.invert(index, x)
	return x, original, nil
}

// Sample draws rows of every view. preprocessed names the views whose preprocessing has no inverse.
func (s *Saved) Sample(ctx context.Context, rows, steps int, seed uint64) (views []*dense.Matrix, preprocessed []string, err error) {
	sampler, ok := s.fitted.(model.Sampler)
	if !ok {
		return nil, nil, fault.Inputf("a model of type %s cannot be sampled; train a harmonium", s.Config.Model.Type)
	}
	if views, err = sampler.Sample(ctx, rows, steps, seed); err != nil {
		return nil, nil, err
	}
	for i := range views {
		var original bool
		if views[i], original = s.invert(i, views[i]); !original {
			preprocessed = append(preprocessed, s.Views[i].Name)
		}
	}
	return views, preprocessed, nil
}

// preprocess returns every view in the model's order, with NaN for those not given.
func (s *Saved) preprocess(ctx context.Context, given map[string]dataset.Block) ([]dataset.Block, error) {
	rows, first := 0, ""
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, err := s.View(name); err != nil {
			return nil, err
		}
		if first == "" {
			rows, first = given[name].Len(), name
		} else if n := given[name].Len(); n != rows {
			return nil, fault.Inputf("the view %s has %d rows, and %s has %d; give each the same rows", first, rows, name, n)
		}
	}
	if rows == 0 {
		return nil, fault.Inputf("there are no rows; give at least one view")
	}
	views := make([]dataset.Block, len(s.Views))
	for i, v := range s.Views {
		block, ok := given[v.Name]
		var err error
		if ok {
			views[i], err = s.pipelines[i].Apply(ctx, block, features.Env{Precision: s.Config.Elements(), Cache: cacheDir()})
		} else {
			views[i], err = s.missing(v, rows)
		}
		if err != nil {
			return nil, fmt.Errorf("view %s: %w", v.Name, err)
		}
	}
	return views, nil
}

func (s *Saved) missing(v learn.View, rows int) (dataset.Block, error) {
	if _, infers := s.fitted.(model.Predictor); !infers {
		return dataset.Block{}, fault.Inputf("it was not given, and a model of type %s needs every view; add -view %s=FILE", s.Config.Model.Type, v.Name)
	}
	m := dense.New(s.Config.Elements(), rows, v.Columns)
	unknown := slices.Repeat([]float64{math.NaN()}, v.Columns)
	for i := range rows {
		m.SetRow(i, unknown)
	}
	return dataset.Block{Matrix: m, Shape: v.Shape}, nil
}

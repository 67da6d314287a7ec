package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/experiments/internal/data/pictures"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/features"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
)

// keepClean sets aside each split's rows as they are before data.hide, or as a view's clean source has them, if an
// evaluator is to compare with those.
func (r *run) keepClean() error {
	if !eval.NeedClean(r.file.Evaluate) {
		return nil
	}
	r.clean = map[string]*splits.Split{}
	var fromTraining []namedSplit
	rows := 0
	for _, s := range encodedSplits(r.data) {
		r.clean[s.name] = &splits.Split{Views: s.Clone(), IDs: RowNames(s.IDs, s.Files)}
		if s.Split == r.data.Train || s.Origins != nil {
			fromTraining, rows = append(fromTraining, s), rows+s.Len()
		}
	}
	for k, view := range r.file.Data.Views {
		if len(view.Clean) == 0 {
			continue
		}
		block, err := r.readClean(k, rows)
		if err != nil {
			return fault.Atf(fmt.Sprintf("views.%d.clean", k), "%s", err)
		}
		for _, s := range fromTraining {
			if r.clean[s.name].Views[k] = block; s.Origins != nil {
				r.clean[s.name].Views[k] = block.Take(s.Origins)
			}
		}
	}
	return nil
}

// readClean reads a view's clean source, in the units of its training rows.
func (r *run) readClean(k, rows int) (splits.Block, error) {
	view := r.file.Data.Views[k]
	set, err := data.Load(data.Request{Views: []data.View{{Name: view.Name, Train: &data.Source{Path: view.Clean}, Shape: view.Shape, Pictures: view.PictureOptions}}, Env: r.env()})
	if err != nil {
		return splits.Block{}, err
	}
	maps.Copy(r.result.Inputs, set.Hashes)
	clean, damaged := set.Train.Views[0], r.data.Train.Views[k]
	if clean.Len() != rows {
		return clean, fault.Inputf("it has %d rows or pictures, and the training source has %d; give one for each, in the same order", clean.Len(), rows)
	}
	if !clean.HoldsPictures() || !damaged.HoldsPictures() {
		return clean, nil
	}
	if from, to := pictures.White(clean), pictures.White(damaged); from != to {
		r.log.Notef("the clean pictures of %s are rescaled so that white is %g, as in its training rows", view.Name, to)
		clean.Matrix = clean.Matrix.Held()
		for _, m := range clean.Matrices() {
			kernel.Scale(float32(to/from), m.F32)
			kernel.Scale(to/from, m.F64)
		}
	}
	return clean, nil
}

// preprocessClean takes the clean rows through the steps that the damaged ones went through.
func (r *run) preprocessClean(ctx context.Context) (err error) {
	env := features.Env{Precision: r.file.Elements(), InPlace: true, Cache: cacheDir(), AnySize: true}
	for _, name := range slices.Sorted(maps.Keys(r.clean)) {
		for k, block := range r.clean[name].Views {
			if r.clean[name].Views[k], err = r.pipelines[k].Apply(ctx, block, env); err != nil {
				return fault.Under(fmt.Sprintf("data.views.%d.clean", k), err)
			}
		}
	}
	return nil
}

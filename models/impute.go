package models

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models/dataset"
)

// Imputer is a model that infers a view's missing cells from all the cells that a row has.
type Imputer interface {
	// Expect returns the expected value of each missing cell of the named view, which the data may lack altogether.
	// What it returns for the observed cells is not used.
	Expect(ctx context.Context, data *dataset.Data, view string) (mat.Matrix, error)
}

// Impute returns a view with its observed cells as they were, and its missing ones filled in. A model that is no Imputer
// takes them from its reconstruction. The columns are in the model's order.
func Impute(ctx context.Context, m Model, data *dataset.Data, view string) (mat.Matrix, error) {
	var guess mat.Matrix
	var err error
	switch able := m.(type) {
	case Imputer:
		guess, err = able.Expect(ctx, data, view)
	case Reconstructor:
		var rebuilt dataset.View
		rebuilt, err = able.Reconstruct(ctx, data, view)
		guess = rebuilt.Rows
	}
	if err != nil {
		return nil, err
	}
	info := m.About()
	k := slices.Index(info.Names(), view)
	if guess == nil || k < 0 {
		return nil, fault.Inputf("a model of type %s cannot fill in the cells of %s; train a harmonium or gfa on it as a view", info.Kind.Name, view)
	}
	at := slices.IndexFunc(data.Views, func(given dataset.View) bool { return given.Name == view })
	if data.Views[0].Name == "" {
		at = k
	}
	if at < 0 {
		return guess, nil
	}
	given, err := info.Views[k].align(data.Views[at])
	if err != nil {
		return nil, err
	}
	filled := dense.Lazily(given.Rows).Clone()
	filled.FillFrom(guess)
	return filled, nil
}

package models

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/internal/version"
)

// Archive is a set of named arrays on its way to or from an .npz file: a model, or a checkpoint.
// By convention a parameter has its name in the equations, and every other name has a dot in it.
type Archive store.Archive

func (a *Archive) arrays() *store.Archive { return (*store.Archive)(a) }

// Put stores a matrix. It may keep m's memory until the file is written.
func (a *Archive) Put(name string, m mat.Matrix) { a.arrays().Put(name, dense.From(m)) }

// Fill overwrites dst with the named matrix, which must have dst's shape.
func (a *Archive) Fill(dst *mat.Dense, name string) error {
	rows, cols := dst.Dims()
	m := dense.New(dense.Float64, rows, cols)
	if err := a.arrays().Fill(m, name); err != nil {
		return err
	}
	dst.Copy(m)
	return nil
}

// PutJSON stores any value that encoding/json can.
func (a *Archive) PutJSON(name string, value any) error { return a.arrays().PutJSON(name, value) }

// JSON decodes what PutJSON stored into value.
func (a *Archive) JSON(name string, value any) error { return a.arrays().JSON(name, value) }

// Under returns a view of a in which every name has prefix and a dot before it.
func (a *Archive) Under(prefix string) *Archive { return (*Archive)(a.arrays().Under(prefix)) }

// The names that describe a model.
const (
	configKey   = "meta.config"
	viewsKey    = "meta.views"
	columnsKey  = "meta.columns" // the names of the columns before any preprocessing
	verdictsKey = "meta.verdicts"
)

// PutModel stores a model with its kind, options and views. One model may thus hold another, under a prefix.
func (a *Archive) PutModel(m Model) error {
	info := m.About()
	var columns [][]string
	for _, v := range info.Views {
		columns = append(columns, v.Columns)
	}
	a.arrays().PutText(configKey, string(info.config()))
	if len(info.Verdicts) > 0 {
		a.arrays().PutStrings(verdictsKey, info.Verdicts)
	}
	return cmp.Or(a.PutJSON(viewsKey, info.Views), a.PutJSON(columnsKey, columns), m.Store(a))
}

// Model returns what PutModel stored.
func (a *Archive) Model() (Model, error) {
	path := a.arrays().Path()
	text, err := a.arrays().Text(configKey)
	if err != nil {
		return nil, err
	}
	c, err := parseConfig(path, text, &options.Decoder{Stored: true})
	if err != nil {
		return nil, fmt.Errorf("%w\nif the model uses a part from another program or package, open it with a program that has that part", err)
	}
	info := &Info{Kind: c.Model}
	if err := a.JSON(viewsKey, &info.Views); err != nil {
		return nil, err
	}
	if a.arrays().Has(verdictsKey) {
		if info.Verdicts, err = a.arrays().Strings(verdictsKey); err != nil {
			return nil, err
		}
	}
	sameName := func(a View, b configView) bool { return a.Name == b.Name }
	if len(info.Views) == 0 || !slices.EqualFunc(info.Views, c.Data.Views, sameName) {
		return nil, fault.Inputf("%s is damaged: its views do not match its config; copy it again from where it was written", path)
	}
	model, err := c.Model.Part.Load(info, a)
	if fault.Key(err) != "" {
		return nil, fault.Inputf("%s: %w", path, fault.Keyed(err))
	}
	return model, err
}

// Save writes a model to an .npz file, all at once. Load, the command and NumPy can all open it.
func Save(path string, m Model) (err error) {
	defer memory.Recover(&err)
	a := (*Archive)(store.NewVersioned(store.Model, version.String()))
	if err := a.PutModel(m); err != nil {
		return err
	}
	if _, err := a.Model(); err != nil {
		return fault.Inputf("%s was not written, since it could not be opened again; register every part that the model uses: %w", path, err)
	}
	return a.arrays().Write(path)
}

// Load opens a file that Save wrote, or a run's folder. The package of the model's kind must be linked in.
//
// A model whose run preprocessed its rows would give wrong results on others, and is refused.
// experiments.Open opens it together with its preprocessing.
func Load(path string) (_ Model, err error) {
	defer memory.Recover(&err)
	a, err := store.ReadVersioned(store.ModelPath(path), store.Model)
	if err != nil {
		return nil, err
	}
	model, err := (*Archive)(a).Model()
	if err != nil {
		return nil, err
	}
	var columns [][]string
	if err := a.JSON(columnsKey, &columns); err != nil {
		return nil, err
	}
	views := model.About().Views
	for k, v := range views {
		var pipeline struct{ Steps []any }
		if a.JSON("preprocess."+v.Name+".steps", &pipeline) == nil && len(pipeline.Steps) > 0 {
			return nil, fault.Inputf("%s: the run preprocessed the view %s, and new rows need the same steps; open it with experiments.Open", a.Path(), v.Name)
		}
		if k < len(columns) && len(columns[k]) == v.Width { // Format 1 has the names only here.
			views[k].Columns = columns[k]
		}
	}
	return model, nil
}

// LoadAs is Load for a model of a known type.
func LoadAs[M Model](path string) (typed M, err error) {
	model, err := Load(path)
	if err != nil {
		return typed, err
	}
	typed, ok := model.(M)
	if !ok {
		return typed, fault.Inputf("%s holds a model of type %s, which is no %T; open it with models.Load", path, model.About().Kind.Name, typed)
	}
	return typed, nil
}

package harmonium

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/objectives"
)

// start gives the parameters their first values, and sets the centring up.
func (t *trainer) start(job *learn.Job, surveys []survey) error {
	e := t.model.energy
	var means [][]float64
	for _, s := range surveys {
		means = append(means, s.means)
		t.incomplete = t.incomplete || s.missing
	}
	t.model.means = means
	if err := e.Initialize(job.Stream.Fork("start"), means); err != nil {
		return fault.At("model", err)
	}
	if t.cfg.Model.Center {
		if err := e.Center(means); err != nil {
			return err
		}
	}
	if unused := e.Unused(); unused != nil {
		t.warnings = append(t.warnings, fmt.Sprintf("The energy does not depend on %s. Add a term, or remove what is not needed.", strings.Join(unused, ", ")))
	}
	t.model.applyMasks()
	if job.Start != nil {
		return fault.At("model.init_from", t.startFrom(job.Start))
	}
	return nil
}

// applyMasks clears the weights that a multi-view harmonium never uses, so that W_x alone describes the model.
func (m *Model) applyMasks() {
	for k, view := range m.views {
		if mask := m.mask(k); mask != nil {
			W := matrix(m.energy.Parameter("W_" + view.Name))
			for i := range W.Rows {
				for j := range W.Cols {
					if mask.At(0, j) == 0 {
						W.Set(i, j, 0)
					}
				}
			}
		}
	}
}

func (t *trainer) startFrom(a *store.Archive) error {
	e := t.model.energy
	var names, absent []string
	t.given = map[string]*tensor.Dense{}
	for i, p := range e.Parameters() {
		names = append(names, p.Name())
		switch {
		case a.Has(p.Name()):
			if err := fillFinite(a, p); err != nil {
				return err
			}
			t.given[p.Name()] = p.Tensor()
		case !e.Spec().Parameters[i].Fixed:
			absent = append(absent, p.Name())
		}
	}
	if len(t.given) == 0 {
		return fault.Inputf("%s has none of this model's parameters, which are %s; it holds %s", a.Path(), strings.Join(names, ", "), strings.Join(a.Names(), ", "))
	}
	if absent != nil {
		t.warnings = append(t.warnings, fmt.Sprintf("%s has no %s, so the usual starting values were used there.", a.Path(), strings.Join(absent, ", ")))
	}
	if unknown := slices.DeleteFunc(a.Names(), func(name string) bool { return strings.Contains(name, ".") || t.given[name] != nil }); len(unknown) > 0 {
		t.warnings = append(t.warnings, fmt.Sprintf("%s also has %s, which this model has no use for.", a.Path(), strings.Join(unknown, ", ")))
	}
	t.model.applyMasks()
	for name, value := range t.given {
		t.given[name] = dense.FromTensor(value).Clone().Tensor()
	}
	if isCentered(e, a) {
		return loadCenters(e, a)
	}
	return e.SetPlain(t.given)
}

// isCentered reports whether a holds a model whose centring could not be folded into its biases.
func isCentered(e *objectives.Energy, a *store.Archive) bool {
	return a.Has("center." + e.Views()[0].Name)
}

func loadCenters(e *objectives.Energy, a *store.Archive) error {
	if !isCentered(e, a) {
		return nil
	}
	var zeros [][]float64
	for _, block := range e.Blocks() {
		zeros = append(zeros, make([]float64, block.Size))
	}
	err := e.Center(zeros)
	for _, center := range e.Centers() {
		err = cmp.Or(err, fillFinite(a, center))
	}
	return err
}

func fillFinite(a *store.Archive, p *graph.Parameter) error {
	if err := a.Fill(matrix(p), p.Name()); err != nil {
		return err
	}
	if size := largest(matrix(p)); notFinite(size) {
		return fault.Inputf("%s: %s holds %v, or a number too large for this precision; parameters must be finite", a.Path(), p.Name(), size)
	}
	return nil
}

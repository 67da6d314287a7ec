package objectives

import (
	"fmt"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
)

// form is an energy as it was built once, for questions about its structure. It is never run.
type form struct {
	b          *graph.Builder
	state      State
	slopes     State            // ∂E/∂t
	notAffine  []*gorgonia.Node // for each block, as by graph.NotAffine
	parameters map[string]*gorgonia.Node
	value      *gorgonia.Node
	next       []*gorgonia.Node // of each state
}

// analyze builds the formulas, and checks their form.
func (e *Energy) analyze() error {
	b, rows := graph.NewBuilder(e.dtype), e.unusedSize()
	f := e.On(b)
	s := make(State, len(e.blocks))
	for k := range s {
		s[k] = f.zero(k, rows)
	}
	for i, d := range e.spec.Definitions {
		if _, err := e.definitions[d.Name].Build(b, f.scope(s)); err != nil {
			return fault.At(definitionKey(i), err)
		}
	}
	value, err := f.Build(e.formula, s)
	if err != nil {
		return fault.At("energy", err)
	}
	e.form = form{b: b, state: s, parameters: f.Parameters(), value: value}
	if err := checkOneValueARow(b, "energy", value, slices.Concat(s...)); err != nil {
		return fault.At("energy", err)
	}
	slopes := b.Grad(b.Sum(value, graph.All), slices.Concat(s...)...)
	isAffineInViews := graph.NotAffine(value, slices.Concat(s[:len(e.views)]...)...) == nil
	for k, t := range s {
		e.form.slopes, slopes = append(e.form.slopes, slopes[:len(t):len(t)]), slopes[len(t):]
		if e.form.notAffine = append(e.form.notAffine, nil); k >= len(e.views) || !isAffineInViews {
			e.form.notAffine[k] = graph.NotAffine(value, t...)
		}
	}
	h := e.Hidden()
	switch {
	case h < 0:
	case !graph.DependsOn(e.form.value, s[h]...):
		return fault.Atf("energy", "the model has hidden units, but the energy does not use h")
	case !e.Affine(h):
		return fault.Atf("energy", "hidden units can be drawn and summed out only if h is multiplied by what does not depend on h. "+
			"Move the term into the base measure of finite hidden units, or use the second statistic of gaussian-variance units; %w", e.Conjugate(h))
	}
	if err := b.Err(); err != nil {
		return fault.At("energy", err)
	}
	return e.analyzeStates(f)
}

// checkOneValueARow refuses a value that is not one column, each of whose rows comes from the same row of the batch.
func checkOneValueARow(b *graph.Builder, what string, value *gorgonia.Node, batch []*gorgonia.Node) error {
	if mixer := graph.MixesRows(value, batch...); mixer != nil {
		return fault.Inputf("the %s treats each row alone, so reduce along axis 1, as in sum(..., 1); the rows of a batch are mixed by %s", what, b.Describe(mixer))
	}
	rows, _ := graph.Shape(batch[0])
	if r, c := graph.Shape(value); r != rows || c != 1 {
		size := strings.ReplaceAll(fmt.Sprintf(" %d × %d ", r, c), fmt.Sprintf(" %d ", rows), " rows ")
		return fault.Inputf("the %s is%sbut must give one value for each row of the data, so wrap each term in sum(..., 1): %s", what, size, b.Describe(value))
	}
	return nil
}

// Affine reports whether E is affine in the statistics of the given blocks together: in each of them, and with
// no term that couples two. It is read from the formula's form, so terms that cancel still count.
func (e *Energy) Affine(blocks ...int) bool {
	if len(blocks) == 1 {
		return e.form.notAffine[blocks[0]] == nil
	}
	var statistics []*gorgonia.Node
	for _, k := range blocks {
		statistics = append(statistics, e.form.state[k]...)
	}
	return graph.NotAffine(e.form.value, statistics...) == nil
}

// Pairwise reports whether E is a sum of terms in at most two statistics each.
func (e *Energy) Pairwise() bool {
	statistics := slices.Concat(e.form.state...)
	return !slices.ContainsFunc(slices.Concat(e.form.slopes...), func(slope *gorgonia.Node) bool {
		return graph.NotAffine(slope, statistics...) != nil
	})
}

// Conjugate returns nil if block k, given the others, has a distribution of its own family, so that it can be
// drawn exactly or summed out. Otherwise it says why not, ending with the term in which E is not affine.
func (e *Energy) Conjugate(k int) error {
	if term := e.form.notAffine[k]; term != nil {
		return fault.Inputf("the energy is not affine in %s, because of %s", e.symbols[k], e.form.b.Describe(term))
	}
	if e.blocks[k].Conditional() == nil {
		return fault.Inputf("the units of %s have no conditional distribution in closed form", e.blocks[k].Name)
	}
	return nil
}

// Unused returns the names of the views and parameters that the energy does not depend on.
func (e *Energy) Unused() (names []string) {
	used := graph.Sources(e.form.value)
	isUsed := func(n *gorgonia.Node) bool { return used[n] }
	for k, view := range e.views[:len(e.spec.Views)+len(e.spec.States)] {
		if !slices.ContainsFunc(e.form.state[k], isUsed) && !e.NextReads(k) {
			names = append(names, view.Name)
		}
	}
	for _, p := range e.parameters {
		if node := e.form.parameters[p.Name()]; !used[node] && !e.form.nextReads(node) {
			names = append(names, p.Name())
		}
	}
	return names
}

func (e *Energy) affineInDrawnParameters() bool {
	var drawn []*gorgonia.Node
	for _, d := range e.spec.Parameters {
		if isDrawn(d) && d.Mean == 0 {
			drawn = append(drawn, e.form.parameters[d.Name])
		}
	}
	return graph.NotAffine(e.form.value, drawn...) == nil
}

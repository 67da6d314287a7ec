package objectives

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
)

// Recurrence declares a state: a given block that is 0 in the first row of a sequence, and in any other is Next of the row before.
type Recurrence struct {
	Name string `option:"name,required" help:"what formulas call it"`
	Size int    `option:"size,required" help:"its columns" min:"1" max:"1000000"`
	Next string `option:"next,required" help:"its value in the next row: a formula in the views, the states, the parameters and h, which stands for the hidden means"`
}

func nextKey(i int) string { return fmt.Sprintf("states.%d.next", i) }

// States returns the indices of the states' blocks, in the order of Spec.States.
func (e *Energy) States() (blocks []int) {
	for i := range e.spec.States {
		blocks = append(blocks, len(e.spec.Views)+i)
	}
	return blocks
}

// analyzeStates parses each Next, and checks its form.
func (e *Energy) analyzeStates(f *Field) error {
	for i, r := range e.spec.States {
		next, err := formula.Parse(r.Next)
		if err != nil {
			return fault.At(nextKey(i), err)
		}
		value, err := next.Build(f.b, f.nextScope(e.form.state))
		if err != nil {
			return fault.At(nextKey(i), err)
		}
		e.next, e.form.next = append(e.next, next), append(e.form.next, value)
		if mixer := graph.MixesRows(value, slices.Concat(e.form.state...)...); mixer != nil {
			return fault.Atf(nextKey(i), "a state follows from its own sequence alone, but the rows of a batch are mixed by %s", f.b.Describe(mixer))
		}
		if rows, cols := graph.Shape(value); rows != e.form.state.Rows() || cols != r.Size {
			return fault.Atf(nextKey(i), "it must give a row of %d columns, the size of %s, for each row of the data: %s", r.Size, r.Name, f.b.Describe(value))
		}
		for _, k := range e.Having(layers.Latent) {
			if e.NextReads(k) {
				return fault.Atf(nextKey(i), "the state %s would depend on %s, which is never observed; write it in the views and the states, and without h", r.Name, e.blocks[k].Name)
			}
		}
	}
	return nil
}

// NextReads reports whether the next value of some state depends on a view, if only by way of the hidden means.
func (e *Energy) NextReads(view int) bool { return e.form.nextReads(e.form.state[view]...) }

func (f form) nextReads(nodes ...*gorgonia.Node) bool {
	return slices.ContainsFunc(f.next, func(next *gorgonia.Node) bool { return graph.DependsOn(next, nodes...) })
}

// nextNames reports whether the formula of some state has a name in it, or in a definition that it uses.
func (e *Energy) nextNames(name string) bool {
	var names func(f *formula.Formula) bool
	names = func(f *formula.Formula) bool {
		return f != nil && slices.ContainsFunc(f.Names(), func(used string) bool { return used == name || names(e.definitions[used]) })
	}
	return slices.ContainsFunc(e.next, names)
}

// nextScope is never centred, so that folding the centres into the biases leaves the states as they were.
func (f *Field) nextScope(s State) formula.Scope {
	if h := f.energy.Hidden(); h >= 0 {
		s = s.With(h, f.Mean(s, h))
	}
	plain := *f.energy
	plain.centers = nil
	return plain.On(f.b).scope(s)
}

// Next returns the value that each state has in the rows that follow those of s.
func (f *Field) Next(s State) (values []*gorgonia.Node) {
	scope := f.nextScope(s)
	for _, next := range f.energy.next {
		value, _ := next.Build(f.b, scope) // The builder keeps the error.
		values = append(values, value)
	}
	return values
}

// Unroll follows the states through a window of time, so that gradients flow back along it. views has a node for each view,
// whose rows are the first frames of some sequences, then their second frames, and so on. start has the states of the first
// frames, and restarts is 1 in each row that begins a new sequence. Unroll returns the views with the states filled in, and
// the states that follow the window.
func (f *Field) Unroll(views, start []*gorgonia.Node, restarts *gorgonia.Node) (filled, end []*gorgonia.Node) {
	b, states := f.b, f.energy.States()
	rows, _ := graph.Shape(restarts)
	lanes, _ := graph.Shape(start[0])
	frames := make([][]*gorgonia.Node, len(states))
	end = start
	for top := 0; top < rows && b.Err() == nil; top += lanes {
		var frame []*gorgonia.Node
		for _, x := range views {
			frame = append(frame, b.SliceRows(x, top, top+lanes))
		}
		for i, k := range states {
			frame[k] = b.Where(b.SliceRows(restarts, top, top+lanes), b.Scalar(0), end[i])
			frames[i] = append(frames[i], frame[k])
		}
		end = f.Next(f.Observe(frame...))
	}
	filled = slices.Clone(views)
	for i, k := range states {
		filled[k] = b.Concat(0, frames[i]...)
	}
	return filled, end
}

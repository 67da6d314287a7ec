package objectives

import (
	"slices"

	"github.com/harmonium/harmonium/layers"
)

// TotalName returns the name of the given block that holds each row's total of a multinomial view.
func TotalName(view string) string { return "total_" + view }

// impliedViews returns the given blocks that follow from a Spec's others: its states, and then the totals.
func impliedViews(spec Spec) (views []layers.Block) {
	given := func(name string, size int) {
		views = append(views, layers.Block{Name: name, Family: &layers.Real{}, Size: size, Role: layers.Given})
	}
	for _, r := range spec.States {
		given(r.Name, r.Size)
	}
	for _, view := range spec.Views {
		if _, ok := view.Family.(*layers.Multinomial); ok {
			given(TotalName(view.Name), 1)
		}
	}
	return views
}

// Index returns the place of the named block in Blocks, or −1.
func (e *Energy) Index(name string) int {
	return slices.IndexFunc(e.blocks, func(block layers.Block) bool { return block.Name == name })
}

// Having returns the indices of the views that have a role.
func (e *Energy) Having(role layers.Role) (views []int) {
	for k, view := range e.views {
		if view.Role == role {
			views = append(views, k)
		}
	}
	return views
}

// IsConditional reports whether some block is given. Z is then a function of that block, and so differs from row to row.
func (e *Energy) IsConditional() bool { return e.Having(layers.Given) != nil }

// Holding returns the distribution of e's other blocks given some of its views. It shares e's parameters.
func (e *Energy) Holding(views ...int) *Energy {
	held := *e
	held.blocks = slices.Clone(e.blocks)
	held.views = held.blocks[:len(e.views):len(e.views)]
	for _, k := range views {
		held.blocks[k].Role = layers.Given
	}
	return &held
}

// Holding is f for Energy.Holding.
func (f *Field) Holding(views ...int) *Field {
	held := *f
	held.energy = f.energy.Holding(views...)
	return &held
}

func (e *Energy) isGiven(k int) bool { return e.blocks[k].Role == layers.Given }

// Family returns the exponential family of block k, or nil. That of multinomial units has the totals of s.
func (f *Field) Family(s State, k int) layers.Exponential {
	e := f.energy
	if counts, ok := e.blocks[k].Family.(*layers.Multinomial); ok {
		return counts.Of(f.fill(s)[e.Index(TotalName(e.blocks[k].Name))][0])
	}
	return e.blocks[k].Conditional()
}

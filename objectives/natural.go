package objectives

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/layers"
)

// Natural returns −∂E/∂t for block k, at t = 0. If E is affine in that block, these are the natural
// parameters of its distribution given the other blocks of s.
func (f *Field) Natural(s State, k int) layers.Stats {
	if natural := f.ofAllViews(s, k); natural != nil {
		return natural
	}
	t := f.zero(k, s.Rows())
	return f.b.Grad(f.b.Sum(f.b.Neg(f.Energy(s.With(k, t))), graph.All), t...)
}

// together holds the natural parameters of views that no term couples. They come from one derivative, where one for each
// view would make the graph grow with the square of their number.
type together struct {
	field   *Field // A copy of it may have another temperature, or other roles.
	views   []int  // nil if some are coupled
	state   State  // with those views at 0
	natural State
}

// ofAllViews returns Natural for one of several uncoupled views, and nil for any other block.
func (f *Field) ofAllViews(s State, k int) layers.Stats {
	e := f.energy
	if k == e.Hidden() || e.isGiven(k) {
		return nil
	}
	if f.together == nil || f.together.field != f {
		views := slices.Concat(e.Having(layers.Observed), e.Having(layers.Latent))
		views = slices.DeleteFunc(views, func(k int) bool { return k == e.Hidden() })
		if f.together = (&together{field: f}); len(views) > 1 && e.Affine(views...) {
			f.together.views = views
		}
	}
	all := f.together
	if all.views == nil {
		return nil
	}
	state, zeros := slices.Clone(s), []*gorgonia.Node(nil)
	for _, view := range all.views {
		state[view] = f.zero(view, s.Rows())
		zeros = append(zeros, state[view]...)
	}
	if !slices.EqualFunc(state, all.state, slices.Equal) {
		energy := f.Energy(state)
		if f.reference != nil && f.b.Err() == nil && graph.NotAffine(energy, zeros...) != nil {
			all.views = nil
			return nil
		}
		slopes := f.b.Grad(f.b.Sum(f.b.Neg(energy), graph.All), zeros...)
		all.state, all.natural = state, make(State, len(s))
		for _, view := range all.views {
			all.natural[view], slopes = slices.Clone(slopes[:len(state[view])]), slopes[len(state[view]):]
		}
	}
	return slices.Clone(all.natural[k])
}

package harmonium

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/harmonium/harmonium/internal/checkup"
	"github.com/harmonium/harmonium/internal/enumerate"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/samplers"
)

const checkedChains, checkedSweeps = 2000, 60

// checkChains runs the samplers of each view and of the hidden block on a shrunken copy, with the other views held
// still, and compares their moments with a plain sum of the density over all states, or over a grid.
func (m *Model) checkChains(ctx context.Context, c *checkup.Report) error {
	small, unfit := m.shrunken()
	if unfit != nil {
		c.Note("enumeration", "not compared, as there is no sound shrunken copy: %s", firstLine(unfit))
		return ctx.Err()
	}
	for k, view := range small.energy.Views() {
		if isMultinomial(view.Family) {
			c.Note("enumeration", "%s: not compared, as multinomial units have no grid; they are drawn exactly", view.Name)
		}
		if view.Role == layers.Given || isMultinomial(view.Family) {
			continue
		}
		moving := []int{k}
		what := fmt.Sprintf("%s shrunk to %d units", view.Name, view.Size)
		if h := small.energy.Hidden(); h >= 0 {
			moving = append(moving, h)
			what += fmt.Sprintf(" and h to %d", small.energy.Blocks()[h].Size)
		}
		if !small.movable(moving...) {
			continue
		}
		outcome, err := enumerate.Trial{Energy: small.energy, Samplers: small.samplers, View: k, Chains: checkedChains, Sweeps: checkedSweeps}.Run(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			c.Note("enumeration", "%s: not compared, as %s", what, firstLine(err))
		case outcome.Agrees():
			c.Note("enumeration", "%s: the moments of %d chains are within %.1f standard errors of a sum over %d states", what, checkedChains, outcome.Errors, outcome.States)
		default:
			c.Fail("enumeration", "%s: a moment of %d chains is %.1f standard errors from a sum over %d states; the sampler is wrong, or mixes very slowly",
				what, checkedChains, outcome.Errors, outcome.States)
		}
	}
	return nil
}

// movable reports whether some sampler suits every one of the blocks.
func (m *Model) movable(blocks ...int) bool {
	return !slices.ContainsFunc(blocks, func(k int) bool {
		_, err := samplers.Choose(m.energy, k)
		return err != nil && (k >= len(m.samplers) || m.samplers[k] == nil)
	})
}

// unbounded reports whether a block's values cannot be listed.
func unbounded(block layers.Block) bool {
	block.Size = block.Group()
	return math.IsInf(block.States(), 0)
}

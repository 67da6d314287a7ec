package objectives

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
)

// DenoisingScore returns the objective of denoising score matching (Vincent, 2011) for each row:
//
//	‖∇F(x + σε) − ε/σ‖²/2 − ‖ε/σ‖²/2,
//
// where F is the free energy and noise holds a standard normal ε for each view. The last term is constant in the
// parameters. It is least when the model is the data blurred by N(0, σ²), and needs neither Z nor a sampler.
// Every view that is not given must be continuous and unbounded.
func (f *Field) DenoisingScore(s State, noise []*gorgonia.Node, sigma float64) *gorgonia.Node {
	b := f.b
	if !(sigma > 0) {
		return b.Fail(fault.Inputf("score matching needs noise above 0"))
	}
	var noisy, added []*gorgonia.Node
	for k, view := range f.energy.Views() {
		if view.Role == layers.Given {
			continue
		}
		if support := view.Family.Support(); support.Discrete || !math.IsInf(support.Min, 0) || !math.IsInf(support.Max, 0) {
			return b.Fail(fault.Inputf("score matching adds Gaussian noise to every view, and the units of %s cannot take all real values; "+
				"make them Gaussian or real, or train by contrastive divergence", view.Name))
		}
		x := b.Alias(b.Add(s[k][0], b.Scale(noise[k], sigma)))
		s, noisy, added = s.With(k, view.Statistics(b, x)), append(noisy, x), append(added, noise[k])
	}
	total := b.Scalar(0)
	for k, slope := range b.Grad(b.Sum(f.FreeEnergy(s), graph.All), noisy...) {
		total = b.Add(total, b.Sum(b.Mul(slope, b.Sub(b.Scale(slope, 0.5), b.Scale(added[k], 1/sigma))), 1))
	}
	return total
}

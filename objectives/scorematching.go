package objectives

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
)

// DenoisingScore returns the objective of denoising score matching (Vincent, 2011) for each row:
//
//	‖∇F(x + σε) − ε/σ‖²/2 − ‖ε/σ‖²/2,
//
// where F is the free energy and noise holds a standard normal ε for each view. The last term is constant in the
// parameters. It is least when the model is the data blurred by N(0, σ²), and needs neither Z nor a sampler.
// Every view must be continuous and unbounded.
func (f *Field) DenoisingScore(s State, noise []*gorgonia.Node, sigma float64) *gorgonia.Node {
	b := f.b
	if !(sigma > 0) {
		return b.Fail(fault.Inputf("score matching needs noise above 0"))
	}
	var noisy []*gorgonia.Node
	for k, view := range f.energy.Views() {
		if support := view.Family.Support(); support.Discrete || !math.IsInf(support.Min, 0) || !math.IsInf(support.Max, 0) {
			return b.Fail(fault.Inputf("score matching adds Gaussian noise to every view, and the units of %s cannot take all real values; "+
				"make them Gaussian or real, or train by contrastive divergence", view.Name))
		}
		noisy = append(noisy, b.Alias(b.Add(s[k][0], b.Scale(noise[k], sigma))))
	}
	total := b.Scalar(0)
	for k, slope := range b.Grad(b.Sum(f.FreeEnergy(f.Observe(noisy...)), graph.All), noisy...) {
		total = b.Add(total, b.Sum(b.Mul(slope, b.Sub(b.Scale(slope, 0.5), b.Scale(noise[k], 1/sigma))), 1))
	}
	return total
}

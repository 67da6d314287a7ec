package lasso

import (
	"slices"

	"github.com/harmonium/harmonium/internal/kernel"
)

// A Newton step must give promisedShare of the descent that its slope promises, within so many halvings.
const promisedShare, mostHalvings = 0.1, 40

// reweight replaces the penalty by its tangent in |a| and solves that lasso, which is the method of
// Candès, Wakin and Boyd (2008) and of Zou and Li (2008). A concave penalty lies below its tangent,
// so the objective cannot rise. A Loss is replaced by a quadratic too, which it may lie above, so that step is halved
// until it descends. reweight reports whether p.next is a step to keep.
func (p *Penalised) reweight() (bool, error) {
	for j, a := range p.at.code {
		slope := p.at.up[j]
		if a < 0 {
			slope = p.at.down[j]
		}
		p.tangent[j] = nonNegativePart(p.weights[j] + slope)
	}
	if !p.Concave && slices.Max(p.tangent) < 1e-12*p.row.Length {
		return false, nil // plain least squares is a dear start, and a poor one
	}
	copy(p.next.code, p.at.code)
	p.approximate()
	p.Lasso.SetWeights(p.tangent)
	p.Lasso.Solve(p.model, p.next.code)
	if slices.Equal(p.next.code, p.at.code) {
		return false, nil
	}
	for halvings := range mostHalvings {
		if err := p.evaluate(&p.next); err != nil {
			return false, err
		}
		tangent, bend := p.changes()
		if p.Loss == nil {
			return tangent+bend <= p.rounding(), nil
		}
		if tangent+bend <= promisedShare*min(tangent, 0)+p.rounding() {
			p.adapt(halvings > 0)
			return true, nil
		}
		kernel.Axpby(p.next.code, 0.5, p.next.code, 0.5, p.at.code)
	}
	return false, nil
}

// secondStart writes to code the lasso solution under the penalty's tangent far from 0, where every
// coefficient is ‖x‖. It reports false if that tangent is much like the one at 0, or is flat.
func (p *Penalised) secondStart(code []float64) (bool, error) {
	clear(code)
	if _, err := p.Penalty.Evaluate(code, p.at.up, p.at.down); err != nil {
		return false, err
	}
	for j := range p.next.code {
		p.next.code[j] = p.row.Length
	}
	if _, err := p.Penalty.Evaluate(p.next.code, p.next.up, p.next.down); err != nil {
		return false, err
	}
	differs := false
	for j, w := range p.weights {
		p.tangent[j] = nonNegativePart(w + p.next.up[j])
		differs = differs || p.tangent[j] > 0 && p.tangent[j] < 0.9*(w+p.at.up[j])
	}
	if differs {
		p.approximate()
		p.Lasso.SetWeights(p.tangent)
		p.Lasso.Solve(p.model, code)
	}
	return differs, nil
}

// nonNegativePart is max(x, 0), and 0 for NaN.
func nonNegativePart(x float64) float64 {
	if x > 0 {
		return x
	}
	return 0
}

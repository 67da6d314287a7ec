// Package objectives builds what training minimises: energies, penalties and the sparse-coding objective.
//
// Rows are samples, and everything is minimised:
//
//	loss = batch mean of the data term + Σ weight × penalty.
//
// An [Energy] is a formula E over blocks of units, which defines p(v, h) ∝ base(v) base(h) exp(−E).
// Where E is affine in a block's statistics t, that block's natural parameter is −∂E/∂t, and its family
// does the rest. A [Field] builds these quantities on any nodes; no gradient is derived by hand.
// The named harmoniums are a [Preset] each, which only writes the formula.
package objectives

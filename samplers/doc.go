// Package samplers draws from an energy.
//
// A [Sampler] moves one block and leaves its distribution given the others unchanged. A [Chain] takes the
// blocks in turn. Both only build graph nodes, with their noise as inputs, so that a chain and the gradient
// that follows from it compile into one program.
//
// A block in which the energy is affine is drawn exactly, by [Gibbs]. Any other gets [Langevin] or
// [Metropolis], or is refused.
package samplers

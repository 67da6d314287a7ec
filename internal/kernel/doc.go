// Package kernel does arithmetic on slices: matrix products, elementwise functions, reductions and
// random numbers, in AVX-512, AVX2 or NEON assembly or in portable Go.
//
// The fastest path that the processor has is chosen at start-up; the environment variable
// HARMONIUM_KERNEL forces one. On one path, results have the same bits at any number of threads,
// and an elementwise result does not depend on the element's position. Paths differ in rounding.
//
// Matrices are row-major. A source must be at least as long as its destination, and may be the
// destination itself but not overlap it otherwise. A short slice is a programming error and panics.
// NaN propagates. Once their buffers have grown, no function allocates.
package kernel

// Float is an element type that the kernels work on.
type Float interface{ float32 | float64 }

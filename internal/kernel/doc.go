// Package kernel does arithmetic on slices: matrix products, elementwise functions, reductions and
// random numbers, in AVX-512, AVX2 or NEON assembly or in portable Go.
//
// The fastest path that the processor has is chosen at start-up; the environment variable
// HARMONIUM_KERNEL forces one. On one path, results have the same bits at any number of threads,
// and an elementwise result does not depend on the element's position. Paths differ in rounding.
//
// Matrices are row-major. A source must be at least as long as its destination, and may be the
// destination itself but not overlap it otherwise. A short slice is a programming error and panics.
// NaN propagates. The assembly's Exp, Log and their relatives are within three units of roundoff, but
// may return zero in place of a result that is subnormal or nearly so. Once their buffers have grown,
// no function allocates.
//
// The files named after an instruction set are written by the program in gen: run go generate after
// changing it. The tests run every path that the processor has. For the others, use
// emulate-avx512.sh and GOARCH=arm64 go test -exec qemu-aarch64. The sizes that fit products to the
// caches are in blocking.go and path_*.go.
package kernel

// Float is an element type that the kernels work on.
type Float interface{ float32 | float64 }

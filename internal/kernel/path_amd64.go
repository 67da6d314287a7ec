package kernel

import "golang.org/x/sys/cpu"

// A block of B takes half of the smallest L2 cache that is common with each instruction set, and a
// sparse panel three quarters of L1 or, with AVX-512, two thirds of a recent one.
var (
	avx2Blocking   = blocking{depth: 256, blockBytes: 256 << 10, sparseDepth: 96, sparseDensity: 0.55}
	avx512Blocking = blocking{depth: 256, blockBytes: 512 << 10, sparseDepth: 64, sparseDensity: 0.45}
)

func nativePaths() (paths []*path) {
	x := cpu.X86
	if !x.HasAVX2 || !x.HasFMA || !x.HasPOPCNT {
		return nil
	}
	if x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasBMI2 {
		paths = append(paths, nativePath("avx512", avx512Blocking, avx2Install, avx512Install))
	}
	return append(paths, nativePath("avx2", avx2Blocking, avx2Install))
}

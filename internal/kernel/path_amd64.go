package kernel

import "golang.org/x/sys/cpu"

// These sizes follow from the caches. Others near them gained nothing on Zen 3; those for AVX-512 are untimed. A block of B takes three eighths of an L2 of
// 512 KiB (AVX2) or 1 MiB (AVX-512), which leaves room for its source and for A and C to pass. A
// sparse panel takes 26 KiB of an L1 of 32, or 32 KiB of one of 48.
var (
	avx2Blocking   = blocking{depth: 256, blockBytes: 192 << 10, sparseDepth: 104, sparseDensity: 0.55}
	avx512Blocking = blocking{depth: 256, blockBytes: 384 << 10, sparseDepth: 64, sparseDensity: 0.45}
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

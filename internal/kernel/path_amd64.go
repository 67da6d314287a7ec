package kernel

import "golang.org/x/sys/cpu"

// A block of B shares an L2 of 512 KiB (AVX2) or 1 MiB (AVX-512) with the source of the next block, and with A
// and C as they pass.
var (
	avx2Blocking   = blocking{depth: 256, blockBytes: 128 << 10, sparseDensity: 0.55, tableDensity: 0.25}
	avx512Blocking = blocking{depth: 256, blockBytes: 256 << 10, sparseDensity: 0.45, tableDensity: 0.3}
)

func nativePaths() (paths []*path) {
	x := cpu.X86
	if !x.HasAVX2 || !x.HasFMA || !x.HasPOPCNT || !x.HasBMI1 || !x.HasBMI2 {
		return nil
	}
	if x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL {
		paths = append(paths, nativePath("avx512", avx512Blocking, avx2Install, avx512Install))
	}
	return append(paths, nativePath("avx2", avx2Blocking, avx2Install))
}

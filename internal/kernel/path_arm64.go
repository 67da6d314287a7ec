package kernel

// A block of B takes half of the L2 cache of a server core; Apple's are larger.
var neonBlocking = blocking{depth: 256, blockBytes: 512 << 10, sparseDepth: 192, sparseDensity: 0.35}

// Every arm64 processor that Go supports has NEON.
func nativePaths() []*path { return []*path{nativePath("neon", neonBlocking, neonInstall)} }

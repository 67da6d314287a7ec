package kernel

// These sizes are reasoned from a server core's 64 KiB of L1 and 1 MiB of L2, not tuned.
var neonBlocking = blocking{depth: 256, blockBytes: 384 << 10, sparseDensity: 0.35, tableDensity: 0.2}

// Every arm64 processor that Go supports has NEON.
func nativePaths() []*path { return []*path{nativePath("neon", neonBlocking, neonInstall)} }

package kernel

func nativePaths() []*path { return nil }

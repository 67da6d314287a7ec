//go:build !linux

package memory

// systemBounds has nothing to add to the machine's size and GOMEMLIMIT.
func systemBounds(_, _ int64) []bound { return nil }

func adviseHugePages(_, _ uintptr) {}

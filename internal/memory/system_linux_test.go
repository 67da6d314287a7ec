package memory

import (
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestNeedHeedsTheAddressLimit(t *testing.T) {
	var old syscall.Rlimit
	mapped, ok := procBytes("/proc/self/status", "VmSize:")
	if err := syscall.Getrlimit(syscall.RLIMIT_AS, &old); err != nil || !ok {
		t.Fatal(err, ok)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: uint64(mapped) + 512<<20, Max: old.Max}); err != nil {
		t.Fatal(err)
	}
	small, large := Need(64<<20, "it"), Need(600<<20, "it")
	const gaps = 4 << 30
	withGaps := systemBounds(0, gaps)
	if err := syscall.Setrlimit(syscall.RLIMIT_AS, &old); err != nil {
		t.Fatal(err)
	}
	if small != nil || large == nil || !strings.Contains(large.Error(), "ulimit -v") {
		t.Errorf("64 MiB gave %v, and 600 MiB %v", small, large)
	}
	b := withGaps[slices.IndexFunc(withGaps, func(b bound) bool { return b.name == "ulimit -v" })]
	if b.left <= 512<<20 || b.left >= gaps {
		t.Errorf("4 GiB of gaps leave %s for one array, which should be some of them but not all", Format(b.left))
	}
}

package memory

import (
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
	if err := syscall.Setrlimit(syscall.RLIMIT_AS, &old); err != nil {
		t.Fatal(err)
	}
	if small != nil || large == nil || !strings.Contains(large.Error(), "ulimit -v") {
		t.Errorf("64 MiB gave %v, and 600 MiB %v", small, large)
	}
}

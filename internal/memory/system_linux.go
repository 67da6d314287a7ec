package memory

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// The runtime maps the heap in arenas of 64 MiB, and needs room for its own tables beside them.
const mappingReserve = 128 << 20

// The heap's free bytes lie in gaps whose sizes the runtime does not tell, so an array may count on only one part in
// gapShare of them.
const gapShare = 4

// systemBounds returns the limits that Linux sets. The heap has free bytes that are resident and
// released ones that are only mapped; both can be used again.
func systemBounds(free, released int64) []bound {
	var bounds []bound
	if available, ok := procBytes("/proc/meminfo", "MemAvailable:"); ok {
		bounds = append(bounds, bound{"this machine", lessMargin(available + free)})
	}
	for _, l := range []struct {
		name, field string
		resource    int
	}{
		{"ulimit -v", "VmSize:", syscall.RLIMIT_AS},
		{"ulimit -d", "VmData:", syscall.RLIMIT_DATA},
	} {
		var r syscall.Rlimit
		err := syscall.Getrlimit(l.resource, &r)
		if limit := known(r.Cur, err); limit != unlimited {
			mapped, _ := procBytes("/proc/self/status", l.field)
			// An array takes either new address space or a gap in the heap, not some of each.
			bounds = append(bounds, bound{l.name, max(limit-mapped-mappingReserve, (free+released)/gapShare, min(limit-mapped, checkEvery))})
		}
	}
	return bounds
}

// procBytes reads a line such as "VmSize:  1234 kB".
func procBytes(path, field string) (int64, bool) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, false
	}
	_, rest, found := strings.Cut(string(text), field)
	number, _, _ := strings.Cut(rest, "kB")
	kib, err := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	return kib << 10, found && err == nil
}

// adviseHugePages covers whole pages around a range. Go maps its heap in larger units, so they are all the heap's.
func adviseHugePages(start, bytes uintptr) {
	const page = 2 << 20
	first, end := start&^(page-1), (start+bytes+page-1)&^(page-1)
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, first, end-first, syscall.MADV_HUGEPAGE) // A refusal only costs speed.
}

package memory

import (
	"cmp"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Variable names the environment variable that limits one process, in bytes. Processes that share a machine or a
// container cannot see each other's plans, so whoever starts them gives each its share.
const Variable = "HARMONIUM_MEMORY"

// A process that passes its limit is killed, so one part in marginShare of it, and marginBytes more, are kept for what
// nobody asks about: the program's code, stacks, small objects and garbage.
const marginShare, marginBytes = 20, 32 << 20

// A bound is what one limit leaves.
type bound struct {
	name string
	left int64
}

var fixedLimits = sync.OnceValues(func() (machine, cgroup int64) {
	return known(memlimit.FromSystem()), known(memlimit.FromCgroup())
})

func known(limit uint64, err error) int64 {
	if err != nil || limit == 0 || limit > unlimited {
		return unlimited
	}
	return int64(limit)
}

func lessMargin(limit int64) int64 { return limit - limit/marginShare - marginBytes }

// ownBound returns what Variable leaves. A value that cannot be read leaves nothing, so that it is noticed.
func ownBound(used int64) bound {
	text := os.Getenv(Variable)
	limit, err := strconv.ParseUint(text, 10, 63)
	if text != "" && err != nil {
		return bound{Variable + ", which must be a whole number of bytes,", 0}
	}
	return bound{Variable, lessMargin(known(limit, err)) - used}
}

// usage returns the bytes that the runtime has in use, those that are free and resident, and those that are free and
// only mapped.
func usage() (used, free, released int64) {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	free, released = int64(samples[1].Value.Uint64()), int64(samples[2].Value.Uint64())
	return int64(samples[0].Value.Uint64()) - free - released, free, released
}

func tightest() bound {
	used, free, released := usage()
	machine, cgroup := fixedLimits()
	bounds := append(systemBounds(free, released),
		bound{"this machine", lessMargin(machine) - used},
		bound{"the container's limit", lessMargin(cgroup) - used},
		ownBound(used))
	if soft := debug.SetMemoryLimit(-1); soft != confinedTo.Load() {
		bounds = append(bounds, bound{"GOMEMLIMIT", soft - used})
	}
	return slices.MinFunc(bounds, func(a, b bound) int { return cmp.Compare(a.left, b.left) })
}

// confinedTo is the limit that Confine gave to the collector, which is thus no limit of the user's.
var confinedTo atomic.Int64

// Confine tells Go's collector the tightest limit, unless GOMEMLIMIT has. Left alone, it lets garbage grow to the size
// of what is in use, which ends a process that is half full. The setting holds for the whole process, so only a
// program's main should call this.
func Confine() {
	if debug.SetMemoryLimit(-1) == unlimited {
		used, _, _ := usage()
		confinedTo.Store(used + max(Available(), marginBytes))
		debug.SetMemoryLimit(confinedTo.Load())
	}
}

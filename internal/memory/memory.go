// Package memory refuses an allocation that cannot fit, before the system ends the process for trying,
// and makes large ones quick to use.
package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/harmonium/harmonium/internal/fault"
)

// unlimited stands for a bound that is unknown, and for a size that overflows.
const unlimited = math.MaxInt64

// Small requests are added up, and the system is asked once they come to this much.
const checkEvery = 16 << 20

var unchecked atomic.Int64

// Need returns an input error if bytes more cannot be allocated now. what names the thing that
// needs them, as in "a 60000×784 matrix". A negative count is taken to have overflowed.
func Need(bytes int64, what string) error {
	if bytes < 0 || bytes == unlimited {
		return fault.Inputf("%s needs more memory than any machine has", what)
	}
	if bytes < checkEvery && unchecked.Add(bytes) < checkEvery {
		return nil
	}
	unchecked.Store(0)
	wanted := max(bytes, checkEvery)
	if wanted <= tightest().left {
		return nil
	}
	runtime.GC()
	b := tightest()
	if wanted <= b.left {
		return nil
	}
	return fault.Inputf("%s needs %s of memory, but %s leaves %s; make it smaller, or allow more memory",
		what, Format(bytes), b.name, Format(max(b.left, 0)))
}

// Bytes multiplies an element's size by an array's dimensions. Need refuses a product that overflows
// or has a negative factor.
func Bytes(factors ...int) int64 {
	product := int64(1)
	for _, f := range factors {
		if f < 0 || product > unlimited/max(int64(f), 1) {
			return unlimited
		}
		product *= int64(f)
	}
	return product
}

// Available returns how many more bytes can be allocated.
func Available() int64 { return max(tightest().left, 0) }

// Format writes a number of bytes for people: 1.5 GiB.
func Format(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%d B", bytes)
	}
	size, unit := float64(bytes)/1024, 0
	for ; size >= 1024; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGTPE"[unit])
}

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

func tightest() bound {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	free, released := int64(samples[1].Value.Uint64()), int64(samples[2].Value.Uint64())
	used := int64(samples[0].Value.Uint64()) - free - released

	machine, cgroup := fixedLimits()
	least := bound{"this machine", machine - used}
	for _, b := range append(systemBounds(free, released),
		bound{"the container's limit", cgroup - used},
		bound{"GOMEMLIMIT", debug.SetMemoryLimit(-1) - used},
	) {
		if b.left < least.left {
			least = b
		}
	}
	return least
}

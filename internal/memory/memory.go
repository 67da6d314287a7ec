// Package memory is the one account of what the process may allocate. It refuses what cannot fit, before the system
// ends the process for trying.
//
// Code that can name what it allocates asks [Need] first. Every array of numbers comes from [Make], which asks again,
// and which panics with the refusal, since few of its callers could return it. An entry point defers [Recover] to make
// that an error again.
package memory

import (
	"fmt"
	"math"
	"runtime"
	"sync/atomic"

	"github.com/harmonium/harmonium/internal/fault"
)

// unlimited stands for a bound that is unknown, and for a size that overflows.
const unlimited = math.MaxInt64

// Small requests are added up, and the system is asked once they come to this much.
const checkEvery = 16 << 20

var (
	unchecked atomic.Int64
	refused   atomic.Bool
)

// Refused reports whether Need has refused this process something that a higher limit might have allowed.
func Refused() bool { return refused.Load() }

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
	refused.Store(true)
	return fault.Inputf("%s needs %s of memory, but %s leaves %s; make it smaller, or allow more memory",
		what, Format(bytes), b.name, Format(max(b.left, 0)))
}

// A refusal is the error of Need, on its way up from Make as a panic.
type refusal struct{ error }

// Refuse stops work that has lost its memory, as Make does, for Recover to return err.
func Refuse(err error) { panic(refusal{err}) }

// Refusal returns the error that a recovered panic carries if Make raised it, and otherwise nil.
func Refusal(panicked any) error {
	r, _ := panicked.(refusal)
	return r.error
}

// Recover is to be deferred. It stores in *err a refusal that Make raised. Any other panic goes on.
func Recover(err *error) {
	if panicked := recover(); panicked != nil {
		if *err = Refusal(panicked); *err == nil {
			panic(panicked)
		}
	}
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

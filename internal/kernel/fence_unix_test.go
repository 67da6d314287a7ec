//go:build unix

package kernel

import (
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fenced returns a copy of x that ends where unmapped memory begins, so that a routine that reads
// or writes past its end crashes.
func fenced[E any](t *testing.T, x []E) []E {
	if len(x) == 0 {
		return nil
	}
	size := len(x) * int(unsafe.Sizeof(x[0]))
	fence := ceilDiv(size, unix.Getpagesize()) * unix.Getpagesize()
	memory, err := unix.Mmap(-1, 0, fence+unix.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		t.Cleanup(func() { _ = unix.Munmap(memory) })
		err = unix.Mprotect(memory[fence:], unix.PROT_NONE)
	}
	if err != nil {
		t.Fatal(err)
	}
	return append(unsafe.Slice((*E)(unsafe.Pointer(&memory[fence-size])), len(x))[:0], x...)
}

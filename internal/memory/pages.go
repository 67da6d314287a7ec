package memory

import "unsafe"

// leastForHugePages is the size in bytes from which an array spans more small pages than a TLB holds.
const leastForHugePages = 256 << 10

// Make is make for an array of numbers, or of records of them, and panics for Recover if that cannot fit. It asks the
// system to back a large one with huge pages, which spare most of the page faults and TLB misses of a pass over it.
func Make[T any](n int) []T {
	var element T
	bytes := Bytes(int(unsafe.Sizeof(element)), n)
	if err := Need(bytes, "an array of numbers"); err != nil {
		panic(refusal{err})
	}
	s := make([]T, n)
	if bytes >= leastForHugePages {
		adviseHugePages(uintptr(unsafe.Pointer(&s[0])), uintptr(bytes))
	}
	return s
}

// Aligned is Make for an array that starts a cache line, so that no vector straddles two.
func Aligned[T float32 | float64](n int) []T {
	const cacheLine = 64
	element := int(unsafe.Sizeof(T(0)))
	s := Make[T](n + cacheLine/element)
	skip := int(-uintptr(unsafe.Pointer(&s[0]))%cacheLine) / element
	return s[skip : skip+n]
}

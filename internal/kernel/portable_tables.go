package kernel

import (
	"math/bits"
	"unsafe"
)

func bitsOf[T Float](x *T) uint64 {
	if sizeOf[T]() == 4 {
		return uint64(*(*uint32)(unsafe.Pointer(x)))
	}
	return *(*uint64)(unsafe.Pointer(x))
}

// setBitsOf gives x the lowest bits of word.
func setBitsOf[T Float](x *T, word uint64) {
	if unsafe.Sizeof(*x) == 4 {
		*(*uint32)(unsafe.Pointer(x)) = uint32(word)
	} else {
		*(*uint64)(unsafe.Pointer(x)) = word
	}
}

func markLevelsGo[T Float](marks []uint64, a, seen []T, lda, cols int) {
	first, union, common := seen[:cols], seen[markBits:], seen[2*markBits:]
	for i := range marks {
		var word uint64
		for j, x := range a[i*lda:][:cols] {
			if x != first[j] {
				word |= 1 << j
				setBitsOf(&union[j], bitsOf(&union[j])|bitsOf(&x))
				setBitsOf(&common[j], bitsOf(&common[j])&bitsOf(&x))
			}
		}
		marks[i] = word
	}
}

func tabulateGo[T Float](tables, b, base, rise []T, ldb, cols int) {
	for group := range tableGroups {
		entry := func(subset int) []T { return tables[(group<<groupBits+subset)*portableSparseColumns:][:cols] }
		clear(entry(0))
		for k := group * groupBits; k < (group+1)*groupBits; k++ {
			addScaledGo(entry(0), entry(0), b[k*ldb:], base[k])
		}
		for subset := 1; subset < 1<<groupBits; subset++ {
			i := bits.Len(uint(subset)) - 1
			k := group*groupBits + i
			addScaledGo(entry(subset), entry(subset&^(1<<i)), b[k*ldb:], rise[k])
		}
	}
}

func lookUpGo[T Float](sums, tables []T, marks []uint64, _ *[5]int, firstByte, cols int) {
	for i, word := range marks {
		entry := func(group int) []T {
			subset := int(word>>(8*firstByte+group*groupBits)) & (1<<groupBits - 1)
			return tables[(group<<groupBits+subset)*portableSparseColumns:][:cols]
		}
		row, w, x, y, z := sums[i*portableSparseColumns:][:cols], entry(0), entry(1), entry(2), entry(3)
		for j := range row {
			row[j] += (w[j] + x[j]) + (y[j] + z[j])
		}
	}
}

func mergeSumsGo[T Float](c, sums []T, ldc, rows, cols int, alpha, beta T) {
	for i := range rows {
		mergeGo(c[i*ldc:][:cols], sums[i*portableSparseColumns:], alpha, beta)
	}
}

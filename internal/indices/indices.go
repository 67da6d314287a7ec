// Package indices makes lists of row and column numbers.
package indices

import "github.com/harmonium/harmonium/internal/memory"

// UpTo returns 0, 1, ..., n−1.
func UpTo(n int) []int { return Spaced(n, n) }

// Spaced returns at most limit of the numbers below n, evenly spaced from 0 on.
func Spaced(n, limit int) []int {
	list := memory.Make[int](min(n, limit))
	for i := range list {
		list[i] = i * n / len(list)
	}
	return list
}

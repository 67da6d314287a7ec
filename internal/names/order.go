package names

import (
	"cmp"
	"strings"
)

// Compare orders names as people count: part2 comes before part10, and knn.30 before knn.100.
//
// It decides the order of rows that come from many files, so it is a total order for numbers of any
// length and with any leading zeros, and it must never change.
func Compare(a, b string) int {
	for x, y := a, b; ; {
		if x == "" || y == "" {
			return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(a, b))
		}
		m, n := leadingDigits(x), leadingDigits(y)
		order := 0
		if m > 0 && n > 0 {
			p, q := strings.TrimLeft(x[:m], "0"), strings.TrimLeft(y[:n], "0")
			order = cmp.Or(cmp.Compare(len(p), len(q)), cmp.Compare(p, q))
		} else {
			m, n, order = 1, 1, cmp.Compare(x[0], y[0])
		}
		if order != 0 {
			return order
		}
		x, y = x[m:], y[n:]
	}
}

func leadingDigits(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }

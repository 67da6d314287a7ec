package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Natural orders dotted names part by part, and numbers by value: knn.30 comes before knn.100.
func Natural(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(a, b string) int {
		x, errA := strconv.Atoi(a)
		y, errB := strconv.Atoi(b)
		if errA == nil && errB == nil && x != y {
			return cmp.Compare(x, y)
		}
		return strings.Compare(a, b)
	})
}

package report

import (
	"math"
	"strconv"
)

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// count returns "1 unit", "2 units" and the like.
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

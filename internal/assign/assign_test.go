package assign

import (
	"math"
	"math/rand/v2"
	"testing"
)

// enumerate returns the largest gain of `pairs` pairs among these rows and the unused columns.
func enumerate(gain [][]float64, used uint, pairs int) float64 {
	if pairs == 0 {
		return 0
	}
	if len(gain) == 0 {
		return math.Inf(-1)
	}
	best := enumerate(gain[1:], used, pairs)
	for j, g := range gain[0] {
		if used&(1<<j) == 0 {
			best = max(best, g+enumerate(gain[1:], used|1<<j, pairs-1))
		}
	}
	return best
}

func TestBestAgreesWithEnumeration(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		gain, cols := make([][]float64, 1+r.IntN(6)), 1+r.IntN(6)
		for i := range gain {
			for range cols {
				gain[i] = append(gain[i], float64(r.IntN(9)-4))
			}
		}
		total, taken := 0.0, map[int]bool{}
		for i, j := range Best(gain) {
			if j >= 0 {
				total += gain[i][j]
				taken[j] = true
			}
		}
		pairs := min(len(gain), cols)
		if want := enumerate(gain, 0, pairs); total != want || len(taken) != pairs {
			t.Fatalf("%v: gain %v from %d columns, want %v from %d", gain, total, len(taken), want, pairs)
		}
	}
}

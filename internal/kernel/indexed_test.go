package kernel

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestFind(t *testing.T) { onEveryPath(t, testFind[float32], testFind[float64]) }

func testFind[T Float](t *testing.T) {
	rng := seeded()
	for _, n := range lengths {
		for range 10 {
			x, found := make([]T, n), fenced(t, make([]int32, n))
			var below, nonzero []int32
			for j := range int32(n) {
				x[j] = []T{0, 0, 1, -1, 2, -2, T(math.NaN())}[rng.IntN(7)]
				if x[j] < 1 {
					below = append(below, j)
				}
				if x[j] != 0 {
					nonzero = append(nonzero, j)
				}
			}
			if !slices.Equal(FindBelow(found, x, 1), below) || !slices.Equal(found[:NonZeros(found, x)], nonzero) {
				t.Fatalf("wrong indices for %v", x)
			}
		}
	}
}

func TestSubtractRows(t *testing.T) {
	onEveryPath(t, testSubtractRows[float32], testSubtractRows[float64])
}

func testSubtractRows[T Float](t *testing.T) {
	rng := seeded()
	for _, n := range lengths {
		for _, index := range [][]int32{nil, {4}, {2, 0, 4, 2}} {
			matrix, coef := fenced(t, noise[T](rng, 4*(n+1)+n)), noise[T](rng, len(index))
			base, dst := noise[T](rng, n), make([]T, n)
			want := widen(base)
			for i, row := range index {
				floats.AddScaled(want, -float64(coef[i]), widen(matrix[int(row)*(n+1):][:n]))
			}
			SubtractRows(dst, base, matrix, n+1, index, coef)
			for j := range dst {
				checkClose(t, "SubtractRows", dst[j], want[j], 8)
			}
		}
	}
}

func TestLaneMaxima(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		rng := seeded()
		for trial := range 40 {
			n, mirror := 16*(trial/4), float32(1-trial%2*2)
			x, limit := make([]float32, n), make([]float32, n)
			for j := range x {
				x[j], limit[j] = float32(rng.IntN(7)-3), []float32{0, 1, float32(math.Inf(1))}[rng.IntN(3)]
			}
			var best [16]float32
			var at [16]int32
			LaneMaxima(x, limit, mirror, &best, &at)
			for lane := range best {
				excess := []float64{math.Inf(-1)}
				for j := lane; j < n; j += 16 {
					excess = append(excess[:j/16], float64(max(x[j], mirror*x[j])-limit[j]))
				}
				if i := floats.MaxIdx(excess); float64(best[lane]) != excess[i] || int(at[lane]) != 16*i+lane {
					t.Fatalf("lane %d: %v at %d, of %v", lane, best[lane], at[lane], excess)
				}
			}
		}
	}, nil)
}

package kernel

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// The expected words are the known answers for threefry4x32 with 13 rounds in the Random123 library.
func TestThreefryKnownAnswers(t *testing.T) {
	const ones = math.MaxUint32
	for _, c := range []struct{ counter, key, want [4]uint32 }{
		{want: [4]uint32{0x531c7e4f, 0x39491ee5, 0x2c855a92, 0x3d6abf9a}},
		{[4]uint32{ones, ones, ones, ones}, [4]uint32{ones, ones, ones, ones}, [4]uint32{0xc4189358, 0x1c9cc83a, 0xd5881c67, 0x6a0a89e0}},
		{
			[4]uint32{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, [4]uint32{0xa4093822, 0x299f31d0, 0x082efa98, 0xec4e6c89},
			[4]uint32{0x4aa71d8f, 0x734738c2, 0x431fc6a8, 0xae6debf1},
		},
	} {
		if got := Key(c.key).Threefry(c.counter); got != c.want {
			t.Errorf("got %x, want %x", got, c.want)
		}
	}
}

var testKey = Key{1, 2, 3, 4}

func TestFillsAgreeAcrossPathsAndThreads(t *testing.T) {
	onEveryPath(t, testFills[float32], testFills[float64])
}

func testFills[T Float](t *testing.T) {
	const n, draw = 2*pagesPerPart*pageLength + 77, 5<<32 + 6
	tested := active
	for units, fill := range map[float64]func([]T, Key, uint64){0: Uniform[T], 40: Normal[T]} {
		want, whole := make([]T, n), make([]T, n)
		withThreads(t, 1)
		active = portablePath()
		fill(want, testKey, draw)
		active = tested
		fill(whole, testKey, draw)
		for i := range want {
			checkClose(t, "against the portable path", whole[i], float64(want[i]), units)
		}
		withThreads(t, 3)
		for _, length := range []int{0, 1, pageLength, n - 1} {
			start := fenced(t, make([]T, length))
			if fill(start, testKey, draw); !slices.Equal(start, whole[:length]) {
				t.Errorf("a fill of %d is not the start of a longer one", length)
			}
		}
	}
}

func TestUniformStaysInsideItsInterval(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		x := []float32{0, math.Float32frombits(math.MaxUint32)}
		if active.f32.uniform(x); !slices.Equal(x, []float32{0x1p-24, 1 - 0x1p-24}) {
			t.Errorf("the extremes are %v", x)
		}
	}, func(t *testing.T) {
		x := []float64{0, math.Float64frombits(math.MaxUint64)}
		if active.f64.uniform(x); !slices.Equal(x, []float64{0x1p-53, 1 - 0x1p-53}) {
			t.Errorf("the extremes are %v", x)
		}
	})
}

// The other paths agree with the fastest one, so only that is sampled at length.
func TestDistributions(t *testing.T) {
	t.Run("float32", testDistributions[float32])
	t.Run("float64", testDistributions[float64])
}

func testDistributions[T Float](t *testing.T) {
	const n = 1 << 17
	sample := func(fill func([]T, Key, uint64), key Key, draw uint64) []float64 {
		x := make([]T, n)
		fill(x, key, draw)
		return widen(x)
	}
	u, z := sample(Uniform[T], testKey, 0), sample(Normal[T], testKey, 1)
	if m, v, k := stat.Mean(z, nil), stat.Variance(z, nil), stat.ExKurtosis(z, nil); max(m*m, (v-1)*(v-1)/2, k*k/24) > 16.0/n {
		t.Errorf("normal numbers have mean %v, variance %v and excess kurtosis %v", m, v, k)
	}
	for i := range z {
		z[i] = distuv.UnitNormal.CDF(z[i])
	}
	for _, lag := range []int{1, groupCounters / 2, groupCounters, groupWords, pageLength / 2, pageLength} {
		for _, x := range [][]float64{u, z} {
			var first, second []float64
			for i := 0; i < n; i += 2 * lag {
				first, second = append(first, x[i:i+lag]...), append(second, x[i+lag:i+2*lag]...)
			}
			checkIndependentUniform(t, first, second)
		}
	}
	checkIndependentUniform(t, u, sample(Uniform[T], testKey, 1))
	checkIndependentUniform(t, u, sample(Uniform[T], Key{1, 2, 3, 5}, 0))
}

// checkIndependentUniform applies a two-sided χ² test to the pairs on a grid over the unit square.
func checkIndependentUniform(t *testing.T, x, y []float64) {
	t.Helper()
	const side = 32
	counts := make([]float64, side*side)
	for i := range x {
		counts[int(x[i]*side)*side+int(y[i]*side)]++
	}
	expected := slices.Repeat([]float64{float64(len(x)) / (side * side)}, side*side)
	if p := (distuv.ChiSquared{K: side*side - 1}).CDF(stat.ChiSquare(counts, expected)); min(p, 1-p) < 1e-4 {
		t.Errorf("χ² is at quantile %v", p)
	}
}

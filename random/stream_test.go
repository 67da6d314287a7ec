package random_test

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/random"
)

func TestForksDependOnSeedAndLabelsAlone(t *testing.T) {
	used := random.New(1)
	used.Fork("a").Uint64()
	if used.Uint64() != random.New(1).Uint64() {
		t.Error("a fork advanced its parent")
	}
	if used.Fork("a").Uint64() != random.New(1).Fork("a").Uint64() {
		t.Error("a fork depends on its parent's draws")
	}
	root, seen := random.New(1), map[uint64]bool{}
	for i, s := range []*random.Stream{
		root, random.New(0), root.Fork(""), root.Fork("a"), root.Fork("ab"), root.Fork("a").Fork("b"), random.New(2).Fork("a"),
	} {
		for range 10 {
			x := s.Uint64()
			if seen[x] {
				t.Fatalf("stream %d repeats a number", i)
			}
			seen[x] = true
		}
	}
}

func TestEachBitIsFairAndIndependentOfTheLastDraw(t *testing.T) {
	const n = 40_000
	var ones [64]float64
	s, previous, changes := random.New(1), uint64(0), 0.0
	for range n {
		x := s.Uint64()
		for i := range ones {
			ones[i] += float64(x >> i & 1)
		}
		changes, previous = changes+float64(bits.OnesCount64(x^previous))/64, x
	}
	for i, count := range ones {
		if math.Abs(count-n/2) > 4*math.Sqrt(n/4) {
			t.Errorf("bit %d was set %v times", i, count)
		}
	}
	if math.Abs(changes-n/2) > 4*math.Sqrt(n/4/64) {
		t.Errorf("a bit changed %v times on average", changes)
	}
}

func TestTensorsAreFilledLikeSlices(t *testing.T) {
	for _, shape := range [][]int{{1, 1}, {1, 9}, {9, 1}, {30, 70}, {}} {
		single := tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(shape...))
		double := tensor.New(tensor.Of(tensor.Float64), tensor.WithShape(shape...))
		s, twin := random.New(3), random.New(3)
		s.Uniform(single)
		s.Normal(double)
		n := max(1, single.Size())
		uniform, normal := make([]float32, n), make([]float64, n)
		random.FillUniform(twin, uniform)
		random.FillNormal(twin, normal)
		if !slices.Equal(single.Float32s(), uniform) || !slices.Equal(double.Float64s(), normal) {
			t.Errorf("shape %v differs from a slice", shape)
		}
		if count := testing.AllocsPerRun(5, func() { s.Normal(single) }); count != 0 {
			t.Errorf("shape %v: %v allocations", shape, count)
		}
	}
}

func TestViewWithGapsIsRefused(t *testing.T) {
	whole := tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(4, 4))
	columns, err := whole.Slice(nil, tensor.S(1, 3))
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if recover() == nil {
			t.Errorf("filled %v", whole)
		}
	}()
	random.New(1).Uniform(columns.(*tensor.Dense))
}

func TestSuccessiveFillsAreUncorrelated(t *testing.T) {
	const n = 40_000
	s, first, second := random.New(4), make([]float64, n), make([]float64, n)
	random.FillNormal(s, first)
	random.FillNormal(s, second)
	mean, variance := stat.MeanVariance(second, nil)
	if r := stat.Correlation(first, second, nil); max(r*r, mean*mean, (variance-1)*(variance-1)/2) > 16.0/n {
		t.Errorf("correlation %v, mean %v, variance %v", r, mean, variance)
	}
}

func TestSavedStreamContinues(t *testing.T) {
	s := random.New(5).Fork("chain")
	random.FillNormal(s, make([]float32, 7))
	state, err := s.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	var restored random.Stream
	for _, bad := range [][]byte{nil, state[1:], make([]byte, len(state)), append(slices.Clone(state), 0)} {
		if restored.UnmarshalBinary(bad) == nil {
			t.Errorf("accepted %q", bad)
		}
	}
	if err := restored.UnmarshalBinary(state); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(restored.Rand().Perm(20), s.Rand().Perm(20)) || restored.Fork("a").Uint64() != s.Fork("a").Uint64() {
		t.Error("the restored stream differs")
	}
}

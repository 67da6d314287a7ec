package dense

import (
	"slices"
	"testing"
)

func TestRowsMoveAlikeInBothPrecisions(t *testing.T) {
	for _, p := range []Precision{Float32, Float64} {
		m := Of(3, 2, []float64{1, 2, 3, 4, 5, 6}).As(p)
		for name, c := range map[string]struct {
			got  *Matrix
			want []float64
		}{
			"Take":  {m.Take([]int{2, 0}), []float64{5, 6, 1, 2}},
			"Slice": {m.Slice(1, 2), []float64{3, 4}},
			"empty": {m.Slice(1, 1), []float64{}},
			"Join":  {Join(m, Of(3, 1, []float32{7, 8, 9})), []float64{1, 2, 7, 3, 4, 8, 5, 6, 9}},
		} {
			if got := Values[float64](c.got); !slices.Equal(got, c.want) || c.got.Precision() != p {
				t.Errorf("%s in precision %d: got %v, want %v", name, p, got, c.want)
			}
		}
	}
}

func TestTensorsShareMemoryAndClonesDoNot(t *testing.T) {
	for _, size := range []int{1, 2} {
		m := New(Float32, size, size)
		clone := m.Clone()
		FromTensor(m.Tensor()).Set(size-1, 0, 5)
		if m.At(size-1, 0) != 5 || clone.At(size-1, 0) != 0 {
			t.Errorf("size %d: the matrix holds %v, and its clone %v", size, m.F32, clone.F32)
		}
	}
}

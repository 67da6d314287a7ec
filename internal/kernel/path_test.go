package kernel

import (
	"os"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/fault"
)

// Setting HARMONIUM_KERNEL therefore makes sure that a run under an emulator reaches that path.
func TestEnvironmentIsHonoured(t *testing.T) {
	want := os.Getenv(pathVariable)
	if want == "" {
		want = Paths()[0]
	}
	if Err() != nil || Name() != want {
		t.Errorf("using %s, with error %v", Name(), Err())
	}
}

func TestUseExplainsARefusal(t *testing.T) {
	foreign := "neon"
	if Paths()[0] == foreign {
		foreign = "avx2"
	}
	for name, reason := range map[string]string{"sse9": "no such kernel", foreign: "cannot run"} {
		before, err := Name(), Use(name)
		if !fault.IsInput(err) || !strings.Contains(err.Error(), reason) || !strings.Contains(err.Error(), "portable") || Name() != before {
			t.Errorf("Use(%q) = %v, and left %s in use", name, err, Name())
		}
	}
}

func TestShortSlicesPanic(t *testing.T) {
	four, three := make([]float32, 4), make([]float32, 3, 4)
	for name, call := range map[string]func(){
		"Map":          func() { Map(Exp, four, three) },
		"Zip":          func() { Zip(Add, four, four, three) },
		"Dot":          func() { Dot(four, three) },
		"Axpy":         func() { Axpy(1, four, three) },
		"FindBelow":    func() { FindBelow(make([]int32, 3), four, 1) },
		"SubtractRows": func() { SubtractRows(three, three, four, 2, []int32{1}, four) },
		"Transpose":    func() { Transpose(three, 2, four, 2, 2, 2) },
		"Gemm, A":      func() { Gemm(true, false, 2, 2, 2, 1, three, 2, four, 2, 0, four, 2) },
		"Gemm, C":      func() { Gemm(false, false, 2, 2, 2, 1, four, 2, four, 2, 0, three, 2) },
	} {
		if panicOf(call) == nil {
			t.Errorf("%s accepted a short slice", name)
		}
	}
}

func TestNothingAllocates(t *testing.T) {
	onEveryPath(t, testAllocations[float32], testAllocations[float64])
}

func testAllocations[T Float](t *testing.T) {
	const m, n, k = 30, 300, 70
	withThreads(t, 2)
	rng, found := seeded(), make([]int32, n)
	product, _, _ := randomProduct[T](rng, m, n, k)
	product.Epilogue = func(tile Tile[T]) { Scale(0.5, tile.Values[:tile.Cols]) }
	a, b, c := noise[T](rng, m*k), noise[T](rng, k*n), noise[T](rng, m*n)
	packed := new(Packed[T])
	product.Terms[0].Packed = packed
	part := func(_, i int) { Map(Sigmoid, c[i*n:][:n], b) }
	// The count is rounded down, which forgives a worker whose first turn comes late.
	if count := testing.AllocsPerRun(10, func() {
		product.Run()
		packed.Reset()
		Gemm(true, true, m, n, k, 1, a, m, b, k, 0, c, n)
		For(m, part)
		Normal(c, testKey, 0)
		ZipRight(Greater, c, c, Dot(a, b))
		ZipLeft(Pow, c[:9], 2, c)
		FindBelow(found, c[:n], 0)
	}); count != 0 {
		t.Errorf("%v allocations", count)
	}
}

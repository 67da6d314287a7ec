package kernel

import (
	"fmt"
	"testing"
)

// Run these with -cpu 1,2 to choose the threads, and with HARMONIUM_KERNEL to choose the path.

// benchmark reports how much work is done in a nanosecond.
func benchmark(b *testing.B, name, unit string, work int, run func()) {
	b.Run(name, func(b *testing.B) {
		withThreads(b, 0)
		run()
		b.ResetTimer()
		for range b.N {
			run()
		}
		b.ReportMetric(float64(work)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), unit)
	})
}

// BenchmarkGemm times the three products of a CD step, at a large and a small size.
func BenchmarkGemm(b *testing.B) {
	b.Run("float32", benchmarkGemm[float32])
	b.Run("float64", benchmarkGemm[float64])
}

func benchmarkGemm[T Float](b *testing.B) {
	rng := seeded()
	for _, size := range [][3]int{{128, 2048, 1000}, {100, 784, 200}} {
		batch, visible, hidden := size[0], size[1], size[2]
		v, h, w := noise[T](rng, batch*visible), noise[T](rng, batch*hidden), noise[T](rng, visible*hidden)
		c, flops := make([]T, len(w)), 2*batch*visible*hidden
		name := fmt.Sprintf("%dx%dx%d/", batch, visible, hidden)
		benchmark(b, name+"NN", "GFLOP/s", flops, func() {
			Gemm(false, false, batch, hidden, visible, 1, v, visible, w, hidden, 0, c, hidden)
		})
		benchmark(b, name+"NT", "GFLOP/s", flops, func() {
			Gemm(false, true, batch, visible, hidden, 1, h, hidden, w, hidden, 0, c, visible)
		})
		benchmark(b, name+"TN", "GFLOP/s", flops, func() {
			Gemm(true, false, visible, hidden, batch, 1, v, visible, h, hidden, 0, c, hidden)
		})
	}
}

// BenchmarkSkipZeros shows the density at which skipping zeros stops paying, which is what
// blocking.sparseDensity should be. Its rates count the skipped operations too.
func BenchmarkSkipZeros(b *testing.B) {
	defer func(before blocking) { active.f32.blocking = before }(active.f32.blocking)
	active.f32.sparseDensity = 1
	for _, size := range [][3]int{{128, 2048, 1000}, {100, 784, 200}} {
		rng, m, n, k := seeded(), size[0], size[1], size[2]
		for _, density := range []float64{0.1, 0.3, 0.5, 0.7, 1} {
			h, _ := randomOperand[float32](rng, m, k, false, density)
			w := Operand[float32]{Data: noise[float32](rng, n*k), Stride: k, Trans: true}
			term := Term[float32]{K: k, Alpha: 1, A: h, B: w, SkipZeros: density < 1}
			p := Product[float32]{M: m, N: n, Terms: []Term[float32]{term}, C: make([]float32, m*n), Stride: n}
			benchmark(b, fmt.Sprintf("%dx%dx%d/%v", m, n, k, density), "GFLOP/s", 2*m*n*k, p.Run)
		}
	}
}

// BenchmarkTwoValued shows the density from which tables beat skipping, which is what blocking.tableDensity should be.
func BenchmarkTwoValued(b *testing.B) {
	defer func(before blocking) { active.f32.blocking = before }(active.f32.blocking)
	const visible, hidden = 784, 500
	for _, rows := range []int{leastTableRows, 100, 1000} {
		rng, v := seeded(), make([]float32, rows*visible)
		term := Term[float32]{K: visible, Alpha: 1, A: Operand[float32]{Data: v, Stride: visible}, Packed: new(Packed[float32])}
		term.B = Operand[float32]{Data: noise[float32](rng, visible*hidden), Stride: hidden}
		run := func(name string, density, limit float64) {
			for i := range v {
				v[i] = float32(int(rng.Float64() + density))
			}
			active.f32.tableDensity, term.TwoValued = limit, density < 1
			p := Product[float32]{M: rows, N: hidden, Terms: []Term[float32]{term}, C: make([]float32, rows*hidden), Stride: hidden}
			benchmark(b, fmt.Sprint(rows, "/", name), "GFLOP/s", 2*rows*visible*hidden, p.Run)
		}
		run("dense", 1, 0)
		run("tables", 0.5, 0)
		for _, density := range []float64{0.1, 0.2, 0.3} {
			run(fmt.Sprint("skipping/", density), density, 1)
		}
	}
}

func BenchmarkElementwise(b *testing.B) {
	const n = 1000
	x, y := make([]float32, n), make([]float32, n)
	Uniform(x, testKey, 0)
	for op, name := range []string{Exp: "Exp", Log: "Log", Sigmoid: "Sigmoid", Softplus: "Softplus", Tanh: "Tanh"} {
		if name != "" {
			benchmark(b, name, "elements/ns", n, func() { Map(Unary(op), y, x) })
		}
	}
	benchmark(b, "Add", "elements/ns", n, func() { Zip(Add, y, x, x) })
	benchmark(b, "Less", "elements/ns", n, func() { Zip(Less, y, x, x) })
	benchmark(b, "Dot", "elements/ns", n, func() { y[0] = Dot(x, x) })
}

func BenchmarkRandom(b *testing.B) {
	x := make([]float32, 400_000)
	benchmark(b, "Uniform", "numbers/ns", len(x), func() { Uniform(x, testKey, 0) })
	benchmark(b, "Normal", "numbers/ns", len(x), func() { Normal(x, testKey, 0) })
}

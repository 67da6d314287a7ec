package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// randomOperand returns a rows×cols operand with NaN between its rows, and its copy in gonum.
func randomOperand[T Float](rng *rand.Rand, rows, cols int, trans bool, density float64) (Operand[T], *mat.Dense) {
	height, width := rows, cols
	if trans {
		height, width = cols, rows
	}
	o := Operand[T]{Stride: width + rng.IntN(3), Trans: trans}
	o.Data = slices.Repeat([]T{T(math.NaN())}, (height-1)*o.Stride+width)
	twin := mat.NewDense(rows, cols, nil)
	for i := range rows {
		for j := range cols {
			var v T
			if u := rng.Float64() / density; u < 1 {
				v = T(2*u - 1)
			}
			o.from(i, j)[0] = v
			twin.Set(i, j, float64(v))
		}
	}
	return o, twin
}

// checkMatrix compares c with want, and checks that the gaps between its rows still hold NaN.
func checkMatrix[T Float](t *testing.T, name string, c Operand[T], want *mat.Dense, depth int) {
	t.Helper()
	_, cols := want.Dims()
	for at, got := range c.Data {
		i, j := at/c.Stride, at%c.Stride
		if j >= cols {
			if !math.IsNaN(float64(got)) {
				t.Fatalf("%s: wrote beyond row %d", name, i)
			}
		} else if !(math.Abs(float64(got)-want.At(i, j)) <= 2*epsilon[T]()*float64(depth+2)) {
			t.Fatalf("%s: (%d, %d) = %v, want %v", name, i, j, got, want.At(i, j))
		}
	}
}

func addProduct(sum *mat.Dense, alpha float64, a, b *mat.Dense) {
	var product mat.Dense
	product.Mul(a, b)
	product.Scale(alpha, &product)
	sum.Add(sum, &product)
}

func TestGemmMatchesGonum(t *testing.T) { onEveryPath(t, testGemm[float32], testGemm[float64]) }

func testGemm[T Float](t *testing.T) {
	rng := seeded()
	shapes := [][3]int{{1, 1, 1}, {1, 128, 300}, {300, 1, 530}, {40, 50, 1}, {100, 200, 100}, {140, 19, 270}, {7, 1100, 260}}
	for n := 1; n <= 70; n++ { // Every width of a panel's tail meets several heights of a strip.
		shapes = append(shapes, [3]int{1 + n%6, n, 1 + rng.IntN(20)}, [3]int{1 + rng.IntN(20), n, 1 + rng.IntN(20)})
	}
	for _, shape := range shapes {
		m, n, k := shape[0], shape[1], shape[2]
		for form := range 4 {
			a, twinA := randomOperand[T](rng, m, k, form&1 != 0, 1)
			b, twinB := randomOperand[T](rng, k, n, form&2 != 0, 1)
			c, want := randomOperand[T](rng, m, n, false, 1)
			alpha, beta := []T{1, -0.5}[rng.IntN(2)], []T{0, 1, 0.25}[rng.IntN(3)]
			if beta == 0 {
				Fill(c.Data, T(math.NaN()))
			}
			a.Data, b.Data, c.Data = fenced(t, a.Data), fenced(t, b.Data), fenced(t, c.Data)
			want.Scale(float64(beta), want)
			addProduct(want, float64(alpha), twinA, twinB)
			Gemm(a.Trans, b.Trans, m, n, k, alpha, a.Data, a.Stride, b.Data, b.Stride, beta, c.Data, c.Stride)
			checkMatrix(t, fmt.Sprint(shape, a.Trans, b.Trans), c, want, k)
		}
	}
}

// makeTwoValued overwrites a and its twin with states that are 0 and 1, ±1, or centred and gated.
func makeTwoValued[T Float](rng *rand.Rand, a Operand[T], twin *mat.Dense) {
	rows, cols := twin.Dims()
	coding, share := rng.IntN(3), []float64{0.03, 0.5, 0.97}[rng.IntN(3)]
	for j := range cols {
		centre, gate := T(share*rng.Float64()), T(2*rng.Float64()-1)
		values := [][2]T{{0, 1}, {-1, 1}, {-centre * gate, (1 - centre) * gate}}[coding]
		for i := range rows {
			a.from(i, j)[0] = values[int(rng.Float64()+share)]
			twin.Set(i, j, float64(a.from(i, j)[0]))
		}
	}
}

// randomProduct mixes dense, sparse, two-valued, transposed and packed terms, and returns their sum in gonum.
func randomProduct[T Float](rng *rand.Rand, m, n, maxDepth int) (p Product[T], want *mat.Dense, depth int) {
	c, want := randomOperand[T](rng, m, n, false, 1)
	p = Product[T]{M: m, N: n, C: c.Data, Stride: c.Stride, Beta: []T{0, 1, 0.5}[rng.IntN(3)]}
	want.Scale(float64(p.Beta), want)
	for range 1 + rng.IntN(5) {
		k := 1 + rng.IntN(maxDepth)
		a, twinA := randomOperand[T](rng, m, k, rng.IntN(2) == 0, []float64{0.01, 0.2, 1}[rng.IntN(3)])
		b, twinB := randomOperand[T](rng, k, n, rng.IntN(2) == 0, 1)
		if rng.IntN(2) == 0 {
			makeTwoValued(rng, a, twinA)
		}
		term := Term[T]{K: k, Alpha: []T{1, -0.5}[rng.IntN(2)], A: a, B: b, SkipZeros: rng.IntN(3) > 0, TwoValued: rng.IntN(4) > 0}
		if rng.IntN(2) == 0 {
			term.Packed = new(Packed[T])
		}
		p.Terms, depth = append(p.Terms, term), depth+k
		addProduct(want, float64(term.Alpha), twinA, twinB)
	}
	return p, want, depth
}

func TestProductMatchesGonum(t *testing.T) {
	onEveryPath(t, testProduct[float32], testProduct[float64])
}

func testProduct[T Float](t *testing.T) {
	rng := seeded()
	shapes := [][3]int{{140, 20, 300}, {9, 600, 300}, {30, 1, 600}, {700, 70, 40}, {30, 600, 300}}
	for n := 1; n <= 135; n += 2 {
		shapes = append(shapes, [3]int{leastTableRows + rng.IntN(4), n + rng.IntN(2), 90})
		shapes = append(shapes, [3]int{1 + rng.IntN(14), n + rng.IntN(2), 20})
	}
	for _, shape := range shapes {
		p, want, depth := randomProduct[T](rng, shape[0], shape[1], shape[2])
		p.C = fenced(t, p.C)
		p.Run()
		checkMatrix(t, fmt.Sprint(shape), Operand[T]{Data: p.C, Stride: p.Stride}, want, depth)
	}
}

func TestTheMethodFollowsFromTheOperand(t *testing.T) {
	onEveryPath(t, testMethods[float32], testMethods[float64])
}

func testMethods[T Float](t *testing.T) {
	const m, n, k = 150, 64, 70
	for name, c := range map[string]struct {
		element func(i, j int) float64
		want    method
		asBits  bool
	}{
		"half ones":       {func(i, j int) float64 { return float64((i + j) % 2) }, byTables, true},
		"few, centred":    {func(i, j int) float64 { return float64((i+j)%50/49) - 0.02 }, skipping, true},
		"mostly, centred": {func(i, j int) float64 { return 0.02 - float64((i+j)%50/49) }, skipping, true},
		"a third value":   {func(i, j int) float64 { return float64(1 + i%2 + i/(m-1)*j/(k-1)) }, everyElement, false},
		"sparse counts":   {func(i, j int) float64 { return float64((i + j) % 50 / 49 * i) }, skipping, false},
		"NaN":             {func(i, _ int) float64 { return []float64{1, math.NaN()}[i%2] }, everyElement, false},
		"infinity":        {func(i, _ int) float64 { return []float64{1, math.Inf(1)}[i%2] }, everyElement, false},
	} {
		for _, trans := range []bool{false, true} {
			a, _ := randomOperand[T](seeded(), m, k, trans, 1)
			for at := range m * k {
				a.from(at/k, at%k)[0] = T(c.element(at/k, at%k))
			}
			a.Data = fenced(t, a.Data)
			p := plan[T]{routines: current[T](), m: m, n: n, workers: make([]workspace[T], Threads())}
			s := p.choose(&Term[T]{K: k, A: a, SkipZeros: true, TwoValued: true}, new(levels[T]))
			if min(s.method, byTables) != c.want || (s.levels != nil) != c.asBits {
				t.Errorf("%s, transposed %v: the method is %d, with levels %v", name, trans, s.method, s.levels != nil)
			}
		}
	}
}

func TestAPackedOperandIsKeptUntilReset(t *testing.T) {
	b, packed := []float64{1, 2}, new(Packed[float64])
	p := Product[float64]{M: 1, N: 2, C: make([]float64, 2), Terms: []Term[float64]{
		{K: 1, Alpha: 1, A: Operand[float64]{Data: []float64{1}}, B: Operand[float64]{Data: b}, Packed: packed},
	}}
	p.Run()
	b[0] = 3
	if p.Run(); p.C[0] != 1 {
		t.Errorf("it was packed again: %v", p.C)
	}
	packed.Reset()
	if p.Run(); p.C[0] != 3 {
		t.Errorf("it was not packed again: %v", p.C)
	}
}

func TestThreadsChangeNoBit(t *testing.T) { onEveryPath(t, testThreads[float32], testThreads[float64]) }

func testThreads[T Float](t *testing.T) {
	rng := seeded()
	for _, shape := range [][3]int{{100, 200, 60}, {13, 330, 300}, {150, 400, 50}, {700, 9, 100}, {900, 1, 100}} {
		p, _, _ := randomProduct[T](rng, shape[0], shape[1], shape[2])
		start, first := p.C, []T(nil)
		for _, threads := range []int{1, 2, 3, 16} {
			withThreads(t, threads)
			p.C = slices.Clone(start)
			p.Run()
			if first == nil {
				first = p.C
			} else if !slices.EqualFunc(first, p.C, identical) {
				t.Errorf("%v differs at %d threads", shape, threads)
			}
		}
	}
}

func TestEpilogueSeesEachElementOnce(t *testing.T) {
	onEveryPath(t, testEpilogue[float32], testEpilogue[float64])
}

func testEpilogue[T Float](t *testing.T) {
	withThreads(t, 3)
	rng := seeded()
	for _, shape := range [][3]int{{1, 1, 3}, {20, 1, 9}, {31, 45, 9}, {29, 70, 9}, {15, 33, 300}, {600, 21, 30}, {9, 1200, 20}} {
		p, _, _ := randomProduct[T](rng, shape[0], shape[1], shape[2])
		p.Beta = 0
		p.Run()
		want := p.C
		for _, p.C = range [][]T{make([]T, len(want)), nil} {
			seen := make([]T, len(want))
			p.Companions = [][]T{seen, want}
			p.Epilogue = func(tile Tile[T]) {
				for i := range tile.Rows {
					Axpy(1, tile.Values[i*tile.Stride:][:tile.Cols], seen[(tile.Row+i)*p.Stride+tile.Col:])
				}
			}
			p.Run()
			for i := range p.M {
				if !slices.Equal(seen[i*p.Stride:][:p.N], want[i*p.Stride:][:p.N]) {
					t.Fatalf("%v, stored %v: row %d differs", shape, p.C != nil, i)
				}
			}
		}
	}
}

func TestEmptySumScales(t *testing.T) {
	c := []float64{2, math.NaN()}
	Gemm(false, false, 1, 1, 0, 1, nil, 0, nil, 1, 0.5, c, 1)
	Gemm(false, false, 1, 1, 0, 1, nil, 0, nil, 1, 0, c[1:], 1)
	Gemm[float64](false, false, 0, 3, 2, 1, nil, 2, nil, 3, 0, nil, 3)
	if !slices.Equal(c, []float64{1, 0}) {
		t.Errorf("got %v", c)
	}
}

func TestTranspose(t *testing.T) { onEveryPath(t, testTranspose[float32], testTranspose[float64]) }

func testTranspose[T Float](t *testing.T) {
	rng := seeded()
	sizes := []int{1, 2, 3, 4, 7, 8, 9, 16, 21, 67}
	for _, rows := range sizes {
		for _, cols := range sizes {
			src, twin := randomOperand[T](rng, rows, cols, false, 1)
			dst, _ := randomOperand[T](rng, cols, rows, false, 1)
			src.Data, dst.Data = fenced(t, src.Data), fenced(t, dst.Data)
			Transpose(dst.Data, dst.Stride, src.Data, src.Stride, rows, cols)
			checkMatrix(t, fmt.Sprint(rows, cols), dst, mat.DenseCopyOf(twin.T()), 0)
		}
	}
}

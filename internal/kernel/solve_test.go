package kernel

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestTriangularSolvesInvertAProduct(t *testing.T) {
	onEveryPath(t, nil, func(t *testing.T) {
		rng := seeded()
		for n := 1; n <= 21; n++ {
			ld, inverse, twin := n+n%3, make([]float64, n), mat.NewTriDense(n, mat.Lower, nil)
			l := fenced(t, slices.Repeat([]float64{math.NaN()}, (n-1)*(ld+1)))
			for i := range n {
				inverse[i] = 0.1 + 0.1*rng.Float64()
				twin.SetTri(i, i, 1/inverse[i])
				for j, v := range noise[float64](rng, i) {
					l[i*ld+j] = v
					twin.SetTri(i, j, v)
				}
			}
			want := noise[float64](rng, n)
			check := func(name string, a mat.Matrix, solve func([]float64, int, []float64, []float64)) {
				x := mat.NewVecDense(n, fenced(t, want))
				x.MulVec(a, mat.NewVecDense(n, want))
				solve(l, ld, inverse, x.RawVector().Data)
				for i := range want {
					checkClose(t, name, x.AtVec(i), want[i], 20)
				}
			}
			check("SolveLower", twin, SolveLower)
			check("SolveLowerT", twin.T(), SolveLowerT)
		}
	})
}

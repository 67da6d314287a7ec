package spd

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestInverseFactorAgreesWithGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 16, 17, 33, 70} {
		x := mat.NewDense(n+3, n, nil)
		x.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, x)
		var a, want, got mat.Dense
		a.Mul(x.T(), x)
		if err := want.Inverse(&a); err != nil {
			t.Fatal(err)
		}
		m := mat.NewDense(n, n, nil)
		if !InverseFactor(m.RawMatrix().Data, a.RawMatrix().Data, n) {
			t.Fatalf("order %d: refused", n)
		}
		if got.Mul(m.T(), m); !mat.EqualApprox(&got, &want, 1e-10) {
			t.Errorf("order %d: MᵀM is not the inverse", n)
		}
	}
}

func TestIndefiniteIsRefused(t *testing.T) {
	if InverseFactor(make([]float64, 4), []float64{1, 2, 2, 1}, 2) {
		t.Error("a matrix with an eigenvalue of −1 was factorised")
	}
}

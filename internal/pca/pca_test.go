package pca

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

// sample returns rows whose columns' spreads fall by the given factor from each to the next.
func sample(rows, cols int, decay float64) *dense.Matrix {
	r, m := rand.New(rand.NewPCG(1, 1)), dense.New(dense.Float64, rows, cols)
	for i := range m.F64 {
		m.F64[i] = 10 + math.Pow(decay, float64(i%cols))*r.NormFloat64()
	}
	return m
}

func mustFit(t *testing.T, x *dense.Matrix, k int) *Model {
	t.Helper()
	m, err := Fit(x, k)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEveryMethodAgreesWithTheSVD(t *testing.T) {
	defer kernel.SetThreads(kernel.Threads())
	for _, c := range []struct {
		method        string
		rows, cols, k int
		decay         float64
	}{
		{"covariance", 600, 20, 20, 0.9}, {"one column", 5, 1, 1, 1}, {"Gram", 20, 600, 19, 0.99},
		{"iterated covariance", 300, 200, 4, 0.9}, {"iterated Gram", 100, 150, 3, 0.9}, {"flat spectrum", 1000, 100, 2, 1},
	} {
		t.Run(c.method, func(t *testing.T) {
			x := sample(c.rows, c.cols, c.decay)
			kernel.SetThreads(1)
			m := mustFit(t, x, c.k)
			if kernel.SetThreads(3); !reflect.DeepEqual(m, mustFit(t, x, c.k)) {
				t.Error("the result depends on the threads")
			}
			var pc stat.PC
			var vectors mat.Dense
			pc.PrincipalComponents(mat.NewDense(c.rows, c.cols, x.F64), nil)
			pc.VectorsTo(&vectors)
			variances := pc.VarsTo(nil)
			if !floats.EqualApprox(m.Variances, variances[:c.k], 1e-9) || math.Abs(m.Total-floats.Sum(variances)) > 1e-9 {
				t.Errorf("variances %v, want %v", m.Variances, variances[:c.k])
			}
			for i := range c.k {
				if cos := floats.Dot(m.Components.Slice(i, i+1).F64, mat.Col(nil, i, &vectors)); math.Abs(math.Abs(cos)-1) > 1e-9 {
					t.Errorf("component %d has cosine %g", i, cos)
				}
			}
		})
	}
}

func TestIteratingOverTheRowsThemselves(t *testing.T) {
	x := sample(700, 60, 0.9)
	e, _, err := iterate(centre(x).timesScatter, 60, 3, implicitRounds)
	floats.Scale(1.0/699, e.values)
	if want := mustFit(t, x, 3).Variances; err != nil || !floats.EqualApprox(e.values, want, 1e-9) {
		t.Errorf("got %v and %v, want %v", e.values, err, want)
	}
}

func TestLowRankStaysFinite(t *testing.T) {
	for _, decay := range []float64{0, -1} { // one column that varies, and none
		for _, size := range [][2]int{{150, 100}, {100, 150}, {3, 5}} {
			x := sample(size[0], size[1], decay)
			if decay < 0 {
				clear(x.F64)
			}
			m := mustFit(t, x, 3)
			forward, _ := m.ZCA(0)
			if forward.Apply(x, x); !kernel.AllFinite(x.F64) || m.Variances[1] > 1e-12 || math.Abs(m.Variances[0]-m.Total) > 1e-12 {
				t.Error(size, m.Variances, m.Total)
			}
		}
	}
}

func TestZCAIsInvertibleOutsideTheSpanOfWideRows(t *testing.T) {
	forward, inverse := mustFit(t, sample(5, 12, 0.9), 0).ZCA(0.1)
	x := sample(300, 12, 1)
	y := x.Clone()
	forward.Apply(y, y)
	if inverse.Apply(y, y); !floats.EqualApprox(x.F64, y.F64, 1e-10) {
		t.Error("the rows did not come back")
	}
}

package main

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
)

// gemm times the three products of a CD step, as the peers do: once to warm up, and then 40 times.
func gemm(t *trial) (out []measurement) {
	v, h, w := t.input("v"), t.input("h"), t.input("w")
	for _, p := range []struct {
		form string
		a, b *dense.Matrix
	}{{"NN", v, w}, {"NT", h, w}, {"TN", v, h}} {
		c, product := prepareProduct[float32](p.form, p.a, p.b)
		product()
		seconds := make([]float64, 40)
		for i := range seconds {
			start := time.Now()
			product()
			seconds[i] = time.Since(start).Seconds()
		}
		var exact mat.Dense
		exact.Mul(oriented(p.form[0], p.a), oriented(p.form[1], p.b))
		out = append(out, measured("/"+p.form, seconds, quality{
			"best_gflops": math.Round(2e-8*float64(v.Rows*w.Rows*w.Cols)/slices.Min(seconds)) / 10,
			"max_error":   floats.Distance(dense.Values[float64](c), exact.RawMatrix().Data, math.Inf(1)),
		}))
	}
	return out
}

func oriented(form byte, m *dense.Matrix) mat.Matrix {
	matrix := mat.NewDense(m.Rows, m.Cols, dense.Values[float64](m))
	if form == 'T' {
		return matrix.T()
	}
	return matrix
}

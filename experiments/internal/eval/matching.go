package eval

import (
	"math"

	"github.com/harmonium/harmonium/experiments/internal/eval/assign"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
)

// matching pairs each planted factor with a feature of its own, so that the sum of |correlation| is largest.
type matching struct {
	rows        Rows
	units       []int     // of each factor; -1 if the features ran out
	correlation []float64 // |corr| of each factor with its unit; 0 without one
}

func checkPlanted(plan Plan) error {
	if plan.Set.Truth == nil || plan.Set.Train.Latents == nil {
		return fault.Inputf("this score needs the true factors, which only generated data have; set data.generate to planted or sinusoids, or remove it")
	}
	return nil
}

// match uses the test rows, or the training rows if there are none.
func match(in *Input) (matching, error) {
	m := matching{rows: in.Test}
	if m.rows.Split == nil {
		m.rows = in.Train
	}
	if err := checkFinite(m.rows.Features); err != nil {
		return m, err
	}
	factors, features := unitColumns(m.rows.Latents), unitColumns(m.rows.Features)
	gain := make([][]float64, len(factors))
	for f, factor := range factors {
		for _, feature := range features {
			gain[f] = append(gain[f], min(1, math.Abs(kernel.Dot(factor, feature))))
		}
	}
	m.units, m.correlation = assign.Best(gain), make([]float64, len(factors))
	for f, unit := range m.units {
		if unit >= 0 {
			m.correlation[f] = gain[f][unit]
		}
	}
	return m, nil
}

// unitColumns returns the columns, centred and of norm 1. A constant column becomes zero.
func unitColumns(m *dense.Matrix) [][]float64 {
	columns := make([][]float64, m.Cols)
	for j := range columns {
		column := make([]float64, m.Rows)
		for i := range column {
			column[i] = m.At(i, j) - m.At(0, j) // exactly zero if constant
		}
		mean := kernel.Sum(column) / float64(m.Rows)
		for i := range column {
			column[i] -= mean
		}
		if norm := math.Sqrt(kernel.Dot(column, column)); norm > 0 {
			kernel.Scale(1/norm, column)
		}
		columns[j] = column
	}
	return columns
}

func columnMeans(m *dense.Matrix) []float64 {
	mean, row := make([]float64, m.Cols), make([]float64, m.Cols)
	for i := range m.Rows {
		kernel.Axpy(1/float64(m.Rows), m.ReadRow(row, i), mean)
	}
	return mean
}

// centred returns m less a mean row, in float64.
func centred(m *dense.Matrix, mean []float64) *dense.Matrix {
	out := dense.New(dense.Float64, m.Rows, m.Cols)
	for i := range m.Rows {
		kernel.Axpy(-1, mean, m.ReadRow(out.F64[i*m.Cols:], i))
	}
	return out
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

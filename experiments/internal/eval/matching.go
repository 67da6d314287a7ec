package eval

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/assign"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
)

// matching pairs each planted factor with a feature of its own, so that the sum of |correlation| is largest.
type matching struct {
	rows        evaluate.Rows
	units       []int     // of each factor; -1 if the features ran out
	correlation []float64 // |corr| of each factor with its unit; 0 without one
}

func checkPlanted(in *evaluate.Input) error {
	if in.Truth == nil || in.Train.Factors == nil {
		return fault.Inputf("this score needs the true factors, which only generated data have; set data.generate to planted or sinusoids, or remove it")
	}
	return nil
}

// match uses the test rows, or the training rows if there are none.
func match(in *evaluate.Input) (matching, error) {
	m := matching{rows: in.Test}
	if m.rows.Data == nil {
		m.rows = in.Train
	}
	if err := checkFinite(dense.From(m.rows.Features)); err != nil {
		return m, err
	}
	factors, features := unitColumns(dense.From(m.rows.Factors)), unitColumns(dense.From(m.rows.Features))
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
	centered, columns := m.Centered(m.Statistics().Means), make([][]float64, m.Cols)
	for j := range columns {
		column := mat.Col(nil, j, centered)
		if norm := math.Sqrt(kernel.Dot(column, column)); norm > 0 {
			kernel.Scale(1/norm, column)
		}
		columns[j] = column
	}
	return columns
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

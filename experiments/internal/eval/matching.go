package eval

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/assign"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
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
	correlations := Correlations(m.rows.Factors, m.rows.Features)
	gain := make([][]float64, correlations.Rows)
	for f := range gain {
		for _, r := range correlations.Slice(f, f+1).F64 {
			gain[f] = append(gain[f], min(1, math.Abs(r)))
		}
	}
	m.units, m.correlation = assign.Best(gain), make([]float64, len(gain))
	for f, unit := range m.units {
		if unit >= 0 {
			m.correlation[f] = gain[f][unit]
		}
	}
	return m, nil
}

// Correlations returns that of each column of a with each of b. It is 0 for a constant one.
func Correlations(a, b mat.Matrix) *dense.Matrix {
	return dense.Product(dense.From(a).UnitColumns(), true, dense.From(b).UnitColumns(), false)
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

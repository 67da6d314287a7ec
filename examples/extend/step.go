package main

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// medianCenter is a preprocessing step that subtracts each column's median.
type medianCenter struct{}

func (*medianCenter) Learn(_ context.Context, rows mat.Matrix) (map[string]mat.Matrix, error) {
	_, columns := rows.Dims()
	medians := mat.NewDense(1, columns, nil)
	for j := range columns {
		if observed := slices.DeleteFunc(mat.Col(nil, j, rows), math.IsNaN); len(observed) > 0 {
			slices.Sort(observed)
			medians.Set(0, j, stat.Quantile(0.5, stat.Empirical, observed, nil))
		}
	}
	return map[string]mat.Matrix{"medians": medians}, nil
}

func (*medianCenter) Apply(_ context.Context, rows mat.Matrix, learned map[string]mat.Matrix) (mat.Matrix, error) {
	return shifted(rows, learned["medians"], -1), nil
}

func (*medianCenter) Invert(rows mat.Matrix, learned map[string]mat.Matrix) mat.Matrix {
	return shifted(rows, learned["medians"], 1)
}

func shifted(rows, medians mat.Matrix, sign float64) mat.Matrix {
	var out mat.Dense
	out.Apply(func(_, j int, x float64) float64 { return x + sign*medians.At(0, j) }, rows)
	return &out
}

// Package cellloss gives the sparse solvers what they need of a data term other than plain squared error: its value
// and its first two derivatives in y = aB, all taken from the graph.
package cellloss

import (
	"math"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/objectives"
)

// Evaluator computes a loss for some rows at a time. It implements lasso.Loss, and serves one thread.
type Evaluator struct {
	program                        graph.Program
	x, y, values, slope, curvature []float64
	columns                        int
	missing                        bool
}

// New compiles an objective's data term for at most the given rows.
func New(objective objectives.SparseCoding, rows, columns int) (*Evaluator, error) {
	b := graph.NewBuilder(tensor.Float64)
	x, y := b.Input("x", rows, columns), b.Input("y", rows, columns)
	values, err := objective.DataTerm(b, x, y)
	if err != nil {
		return nil, err
	}
	slope := b.Grad(b.Sum(values, graph.All), y)[0]
	curvature := b.Grad(b.Sum(slope, graph.All), y)[0] // the Hessian's diagonal, if each cell's loss is its own
	program, err := b.Compile(graph.Fast, []*gorgonia.Node{values, slope, curvature, x, y})
	if err != nil {
		return nil, err
	}
	of := func(n *gorgonia.Node) []float64 { return program.Value(n).Data().([]float64) }
	return &Evaluator{program, of(x), of(y), of(values), of(slope), of(curvature), columns, objective.Missing}, nil
}

// Evaluate returns the sum of the loss over some rows, and writes its derivatives in each cell of y.
func (e *Evaluator) Evaluate(x, y, slope, curvature []float64) (float64, error) {
	copy(e.x, x)
	copy(e.y, y)
	if err := e.program.RunAll(); err != nil {
		return 0, err
	}
	copy(slope, e.slope[:len(x)])
	copy(curvature, e.curvature[:len(x)])
	values := e.values[:len(x)*len(e.values)/len(e.x)]
	if !e.missing || len(values) < len(x) || kernel.AllFinite(x) {
		return kernel.Sum(values), nil
	}
	sum := 0.0
	for i, value := range x {
		if math.IsNaN(value) {
			slope[i], curvature[i] = 0, 0
		} else {
			sum += values[i]
		}
	}
	return sum, nil
}

// SuitsNewton tests whether an objective's loss is convex, has no kink, and takes each cell by itself. It walks each
// cell's y along a path of its own, on which the slope may only rise, and no faster than the curvature allows. Where the
// loss is not finite, nothing is asked of it. A solver still tests the descent of every step.
func SuitsNewton(objective objectives.SparseCoding, columns int) (bool, error) {
	objective.Offset = nil // It would move a kink off the path.
	e, err := New(objective, 1, columns)
	if err != nil {
		return false, err
	}
	vector := func() []float64 { return make([]float64, columns) }
	x, y, slope, curvature := vector(), vector(), vector(), vector()
	lastY, lastSlope, lastCurvature := vector(), vector(), vector()
	const steps, firstOffset, growth, allowance = 60, 1e-3, 1.15, 2
	for _, cell := range []float64{0, 0.3, 1, 7} {
		kernel.Fill(x, cell)
		for step := -steps; step <= steps; step++ {
			for c := range y { // A kink is likeliest at y = x, so the path passes through that.
				y[c] = cell + math.Copysign(firstOffset*(math.Pow(growth, math.Abs(float64(step)))-1), float64(step))*float64(1+c%3)
			}
			if _, err := e.Evaluate(x, y, slope, curvature); err != nil {
				return false, err
			}
			for c := range slope {
				if !(math.Abs(e.values[c%len(e.values)]) <= math.MaxFloat64) {
					slope[c], curvature[c] = math.NaN(), math.NaN()
				}
				rise, rounding := slope[c]-lastSlope[c], 1e-12*(1+math.Abs(slope[c]))
				most := allowance * max(curvature[c], lastCurvature[c]) * (y[c] - lastY[c])
				if step > -steps && (rise < -rounding || rise > most+rounding) || curvature[c] < -rounding {
					return false, nil
				}
			}
			y, lastY, slope, lastSlope, curvature, lastCurvature = lastY, y, lastSlope, slope, lastCurvature, curvature
		}
	}
	return true, nil
}

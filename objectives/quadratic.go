package objectives

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
)

// quadratic integrates a model whose log density, over all n units together, is a + b·x − xᵀPx/2:
//
//	log Z = a + bᵀP⁻¹b/2 − log det P / 2 + n log(2π)/2.
//
// It reads a, b and P from the density's gradient at 0 and at each unit vector.
type quadratic struct {
	energy *Energy
	probe  *jointProgram // the log density and its gradient in the units
	mean   *jointProgram // the gradient of its mean in the parameters
}

// jointProgram is a function of rows that hold all the units side by side.
type jointProgram struct {
	graph.Program
	points  []float64
	outputs [][]float64
}

func (e *Energy) units() (n int) {
	for _, block := range e.blocks {
		n += block.Size
	}
	return n
}

// jointDensity returns a new input with a column for every unit, and the log density of its rows.
func (e *Energy) jointDensity(b *graph.Builder, rows int) (x, logDensity *gorgonia.Node) {
	x = b.Input("units", rows, e.units())
	var values []*gorgonia.Node
	first := 0
	for _, block := range e.blocks {
		values = append(values, b.SliceCols(x, first, first+block.Size))
		first += block.Size
	}
	f := e.On(b)
	return x, f.LogDensity(f.Observe(values...))
}

func isQuadratic(e *Energy) bool {
	for _, block := range e.blocks {
		if s := block.Family.Support(); s.Discrete || !math.IsInf(s.Min, 0) || !math.IsInf(s.Max, 0) {
			return false
		}
	}
	if e.units() > maxGaussianUnits {
		return false
	}
	b := graph.NewBuilder(tensor.Float64)
	x, logDensity := e.jointDensity(b, 2)
	slope := b.Grad(b.Sum(logDensity, graph.All), x)
	// A step, as of Less or Stop, would not show in the slope, but would make the energy not affine.
	for k := range e.blocks {
		if !e.Affine(k) {
			return false
		}
	}
	return b.Err() == nil && graph.NotAffine(slope[0], x) == nil
}

func (*quadratic) String() string { return "in closed form, as the units are jointly Gaussian" }

func (q *quadratic) compile(rows int, build func(b *graph.Builder, x, logDensity *gorgonia.Node) []*gorgonia.Node) (*jointProgram, error) {
	b := graph.NewBuilder(tensor.Float64)
	x, logDensity := q.energy.jointDensity(b, rows)
	outputs := build(b, x, logDensity)
	program, err := b.Compile(graph.Fast, append(outputs, x))
	if err != nil {
		return nil, err
	}
	return &jointProgram{program, program.Value(x).Float64s(), storage(program, outputs)}, nil
}

func (q *quadratic) evaluate(ctx context.Context, gradient bool) (logZ float64, gradients [][]float64, err error) {
	n := q.energy.units()
	if q.probe == nil {
		q.probe, err = q.compile(n+1, func(b *graph.Builder, x, logDensity *gorgonia.Node) []*gorgonia.Node {
			return append(b.Grad(b.Sum(logDensity, graph.All), x), logDensity)
		})
		if err != nil {
			return 0, nil, err
		}
		for i := range n {
			q.probe.points[i*n+i] = 1 // The last row stays 0.
		}
	}
	if err := cmp.Or(ctx.Err(), q.probe.RunAll(), needFactorisation(n)); err != nil {
		return 0, nil, err
	}
	slopes, a := q.probe.outputs[0], q.probe.outputs[1][n]
	b, precision := mat.NewVecDense(n, slopes[n*n:]), mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			precision.SetSym(i, j, b.AtVec(j)-slopes[i*n+j])
		}
	}
	var factor mat.Cholesky
	var mean mat.VecDense
	if !factor.Factorize(precision) || factor.SolveVecTo(&mean, b) != nil {
		return 0, nil, errors.New("the model is not normalisable: the Gaussian units' joint precision is not positive definite")
	}
	logZ = a + (mat.Dot(b, &mean)-factor.LogDet()+float64(n)*math.Log(2*math.Pi))/2
	if gradient {
		gradients, err = q.gradient(&factor, mean.RawVector().Data)
	}
	return logZ, gradients, err
}

// gradient averages −∂E/∂θ over 2n points with the model's mean and covariance, which is exact for a quadratic.
func (q *quadratic) gradient(factor *mat.Cholesky, mean []float64) (gradients [][]float64, err error) {
	n := len(mean)
	if q.mean == nil {
		q.mean, err = q.compile(2*n, func(b *graph.Builder, _, logDensity *gorgonia.Node) []*gorgonia.Node {
			return b.Grad(b.Mean(logDensity, graph.All), q.energy.trainableNodes(b)...)
		})
		if err != nil {
			return nil, err
		}
	}
	var root mat.TriDense // of the covariance: root × rootᵀ = P⁻¹
	if err := root.InverseTri(factor.RawU()); err != nil {
		return nil, err
	}
	for i := range n {
		for j, center := range mean {
			step := math.Sqrt(float64(n)) * root.At(j, i)
			q.mean.points[2*i*n+j], q.mean.points[(2*i+1)*n+j] = center+step, center-step
		}
	}
	if err := q.mean.RunAll(); err != nil {
		return nil, err
	}
	for _, g := range q.mean.outputs {
		gradients = append(gradients, slices.Clone(g))
	}
	return gradients, nil
}

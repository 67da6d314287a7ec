// Package factor is the arithmetic of factor models: a few normal factors z, given which the cells of a row are
// independent, with natural parameters η = offsets + z · loadings.
//
// A [Model] infers a row's factors from whatever cells it has, at a cost that is linear in the columns. That is exact
// for Gaussian cells. A [Fit] learns a model by variational Bayes, and with it how many factors there are and which
// views each one enters.
package factor

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

// Model is a distribution over rows. All its matrices are of float64.
type Model struct {
	Families []Family      // of each column
	Scales   []float64     // a cell times this follows its Family: 1 over the noise's sd if that is Gaussian, and otherwise 1
	Offsets  []float64     // η where z is 0
	Loadings *dense.Matrix // factors × columns

	// The factors' prior is ∝ exp(Drive·z − zᵀ Precision z / 2).
	Precision *mat.SymDense
	Drive     []float64

	// Doubts may have, for each view and factor, the variance of a learned loading, times its cell's slope. Each observed cell
	// then adds that to the factor's precision, as in variational Bayes. Otherwise the rows that the loadings were fitted to
	// would show every weak factor too strongly. A likelihood needs a model without.
	Doubts *dense.Matrix
}

// IsGaussian reports whether all that the model infers is exact.
func (m *Model) IsGaussian() bool {
	return !slices.ContainsFunc(m.Families, func(f Family) bool { return f != Gaussian })
}

// IsProper reports whether the prior has a finite integral, as Infer and Sample need.
func (m *Model) IsProper() bool { return new(mat.Cholesky).Factorize(m.Precision) }

// Posterior is the normal distribution of one row's factors. For cells that are not Gaussian it is Laplace's
// approximation, at the mode.
type Posterior struct {
	*Model
	Mean []float64

	cells     []float64 // the row, times Scales
	doubt     []float64 // of each factor, summed over the row's observed cells
	eta       []float64 // at Mean
	slopes    []float64 // of each cell's mean in η, and 0 where it is missing
	precision mat.Cholesky
	weighted  *dense.Matrix // scratch: the loadings times the slopes
	logPrior  float64       // the log of the prior's normalising constant
}

// Infer calls use with each row's posterior, which is valid only during the call. The views hold the model's columns
// side by side, and NaN marks a missing cell.
func (m *Model) Infer(ctx context.Context, views []*dense.Matrix, use func(row int, p *Posterior)) error {
	factors, columns := m.Loadings.Dims()
	p := &Posterior{Model: m, Mean: make([]float64, factors), cells: make([]float64, columns), doubt: make([]float64, factors), eta: make([]float64, columns), weighted: m.Loadings.Clone()}
	var prior mat.Cholesky
	prior.Factorize(m.Precision)
	p.logPrior = (floats.Dot(m.Drive, solve(&prior, m.Drive)) - prior.LogDet()) / 2
	for i := range views[0].Rows {
		rest := p.cells
		clear(p.doubt)
		for v, x := range views {
			own := x.ReadRow(rest, i)
			if rest = rest[len(own):]; m.Doubts != nil {
				floats.AddScaled(p.doubt, float64(len(own)-floats.Count(math.IsNaN, own)), row(m.Doubts, v)[:factors])
			}
		}
		floats.Mul(p.cells, m.Scales)
		if err := cmp.Or(ctx.Err(), p.findMode()); err != nil {
			return err
		}
		use(i, p)
	}
	return nil
}

func solve(c *mat.Cholesky, b []float64) []float64 {
	var x mat.VecDense
	_ = c.SolveVecTo(&x, mat.NewVecDense(len(b), b)) // Its only error is a warning of a poor condition.
	return x.RawVector().Data
}

// Newton's method stops at a step that would gain less than leastGain nats, or after mostSteps.
const leastGain, mostSteps, mostHalvings = 1e-10, 100, 60

// findMode climbs the log posterior, which is concave. If every cell is Gaussian, the first step lands on the mode.
func (p *Posterior) findMode() error {
	clear(p.Mean)
	height := p.logJoint(p.Mean)
	for range mostSteps {
		gradient, err := p.expand()
		if err != nil {
			return err
		}
		step, next := solve(&p.precision, gradient), make([]float64, len(p.Mean))
		isLast := p.IsGaussian() || floats.Dot(step, gradient) < leastGain
		for halvings := 0; ; halvings++ {
			if reached := p.logJoint(floats.AddTo(next, p.Mean, step)); reached >= height || isLast || halvings == mostHalvings {
				p.Mean, height = next, reached
				break
			}
			floats.Scale(0.5, step)
		}
		if isLast {
			break
		}
	}
	return nil
}

// logJoint sets η from z, and returns log p(z, observed cells) less the terms that do not depend on z.
func (p *Posterior) logJoint(z []float64) (total float64) {
	copy(p.eta, p.Offsets)
	for j, value := range z {
		kernel.Axpy(value, row(p.Loadings, j), p.eta)
		total += value * (p.Drive[j] - p.doubt[j]*value/2)
	}
	vector := mat.NewVecDense(len(z), z)
	total -= mat.Inner(vector, p.Precision, vector) / 2
	for d, x := range p.cells {
		if !math.IsNaN(x) {
			total += p.Families[d].logMass(x, p.eta[d])
		}
	}
	return total
}

// expand returns the gradient of logJoint at Mean, and factorises its curvature unless that is the same as before.
func (p *Posterior) expand() ([]float64, error) {
	k, columns := p.Loadings.Dims()
	residuals, slopes := make([]float64, columns), make([]float64, columns)
	for d, x := range p.cells {
		if !math.IsNaN(x) {
			mean, slope := p.Families[d].moments(p.eta[d], 0)
			residuals[d], slopes[d] = x-mean, slope
		}
	}
	gradient := make([]float64, k)
	for j := range gradient {
		gradient[j] = p.Drive[j] - p.doubt[j]*p.Mean[j] - floats.Dot(mat.Row(nil, j, p.Precision), p.Mean) + kernel.Dot(residuals, row(p.Loadings, j))
	}
	if slices.Equal(slopes, p.slopes) {
		return gradient, nil
	}
	p.slopes = slopes
	for j := range k {
		kernel.Zip(kernel.Mul, row(p.weighted, j), row(p.Loadings, j), slopes)
	}
	curvature := mat.NewSymDense(k, dense.Product(p.weighted, false, p.Loadings, true).F64)
	for j, doubt := range p.doubt {
		curvature.SetSym(j, j, curvature.At(j, j)+doubt)
	}
	if curvature.AddSym(curvature, p.Precision); !p.precision.Factorize(curvature) {
		return nil, errors.New("a row's factors cannot be inferred: its values are too large for the model")
	}
	return gradient, nil
}

// Expected returns the mean of every cell of a new row that has this row's factors.
func (p *Posterior) Expected() []float64 {
	doubts := make([]float64, len(p.eta)) // the variance of each η
	if !p.IsGaussian() {
		var covariance mat.SymDense
		_ = p.precision.InverseTo(&covariance) // As in solve.
		spread := dense.Product(dense.From(&covariance), false, p.Loadings, false)
		for j := range spread.Rows {
			kernel.MulAdd(doubts, row(spread, j), row(p.Loadings, j), doubts)
		}
	}
	means := doubts
	for d, eta := range p.eta {
		mean, _ := p.Families[d].moments(eta, doubts[d])
		means[d] = mean / p.Scales[d]
	}
	return means
}

// LogLikelihood returns log p(observed cells). If any is not Gaussian, that is estimated by importance sampling with the
// given number of draws from the posterior, and variance is the estimate's.
func (p *Posterior) LogLikelihood(draws int, source *rand.Rand) (value, variance float64) {
	value = -p.precision.LogDet()/2 - p.logPrior
	for d, x := range p.cells {
		if !math.IsNaN(x) {
			value += p.Families[d].logBase(x) + math.Log(p.Scales[d])
		}
	}
	atMode := p.logJoint(p.Mean)
	if p.IsGaussian() {
		return value + atMode, 0
	}
	weights := make([]float64, draws)
	for i := range weights {
		z, squares := p.drawFactors(source)
		weights[i] = p.logJoint(z) + squares/2
	}
	p.logJoint(p.Mean)
	total := floats.LogSumExp(weights)
	floats.Scale(2, weights)
	return value + total - math.Log(float64(draws)), math.Exp(floats.LogSumExp(weights)-2*total) - 1/float64(draws)
}

// drawFactors also returns the draw's squared Mahalanobis distance from the mean.
func (p *Posterior) drawFactors(source *rand.Rand) (z []float64, squares float64) {
	noise := make([]float64, len(p.Mean))
	for j := range noise {
		noise[j] = source.NormFloat64()
	}
	var turned mat.VecDense // With the precision UᵀU, U⁻¹ noise = (UᵀU)⁻¹ Uᵀ noise has its inverse as covariance.
	turned.MulVec(p.precision.RawU().T(), mat.NewVecDense(len(noise), noise))
	z = solve(&p.precision, turned.RawVector().Data)
	floats.Add(z, p.Mean)
	return z, floats.Dot(noise, noise)
}

// Sample calls use with each of some new rows.
func (m *Model) Sample(ctx context.Context, rows int, source *rand.Rand, use func(row int, cells []float64)) error {
	cells := make([]float64, len(m.Offsets))
	err := m.Infer(ctx, []*dense.Matrix{dense.Missing(1, len(cells))}, func(_ int, prior *Posterior) {
		for i := 0; i < rows && ctx.Err() == nil; i++ {
			z, _ := prior.drawFactors(source)
			prior.logJoint(z)
			for d, eta := range prior.eta {
				cells[d] = m.Families[d].draw(eta, source) / m.Scales[d]
			}
			use(i, cells)
		}
	})
	return cmp.Or(err, ctx.Err())
}

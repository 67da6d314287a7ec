package harmonium

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/factor"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
)

// factorFamily returns what package factor calls a family, if it knows it.
func factorFamily(family layers.Family) (_ factor.Family, ok bool) {
	switch f := family.(type) {
	case *layers.Gaussian, *layers.GaussianVariance:
		return factor.Gaussian, true
	case *layers.Bernoulli:
		return 1, true
	case *layers.Binomial:
		return factor.Family(f.Trials), true
	case *layers.Poisson:
		return factor.Poisson, true
	}
	return 0, false
}

// readFactors returns the model as a factor model, or nil if it is none. The graph must show normal hidden units, and views
// that are independent given those, with natural parameters that are linear in them and variances that are fixed. The
// variational solver's units are then standard normal. Any other model must be jointly Gaussian, and summing its views out
// leaves its hidden units the precision I − WᵀΨW, which may not be positive definite.
func (m *Model) readFactors() (*factor.Model, error) {
	h, isIndependent := m.energy.Hidden(), m.options.isFactorModel()
	var views []int
	var families []factor.Family
	for k, block := range m.energy.Blocks() {
		family, ok := factorFamily(block.Family)
		if !ok || family != factor.Gaussian && (k == h || !isIndependent) {
			return nil, nil
		}
		if k != h {
			views, families = append(views, k), append(families, slices.Repeat([]factor.Family{family}, block.Size)...)
		}
	}
	if !m.hasStructure() || !m.energy.Affine(views...) || m.isRowwise() {
		return nil, nil
	}
	naturals, precisions, err := restingUnits(m.energy.Copy(tensor.Float64))
	if err != nil || naturals == nil {
		return nil, err
	}
	couplings, err := m.couplings()
	if err != nil {
		return nil, err
	}
	columns := len(families)
	f := &factor.Model{Families: families, Offsets: naturals[:columns], Loadings: dense.Join(couplings...), Drive: naturals[columns:], Doubts: m.doubts}
	for _, precision := range precisions[:columns] {
		f.Scales = append(f.Scales, math.Sqrt(precision))
	}
	floats.Div(f.Offsets, f.Scales)
	inUse := 1
	for j := range f.Loadings.Rows {
		row := f.Loadings.Slice(j, j+1)
		if floats.Div(row.F64, f.Scales); row.Largest() > 0 || !isIndependent {
			inUse = j + 1
		}
	}
	f.Loadings, f.Precision = f.Loadings.Slice(0, inUse), mat.NewSymDense(inUse, nil) // The later units stay at their prior.
	if isIndependent {
		f.Drive, precisions = make([]float64, inUse), slices.Repeat([]float64{1}, columns+inUse)
	} else {
		f.Precision.ScaleSym(-1, mat.NewSymDense(inUse, dense.Product(f.Loadings, false, f.Loadings, true).F64))
		floats.Add(f.Drive, dense.Product(f.Loadings, false, dense.Of(columns, 1, f.Offsets), false).F64)
	}
	for j := range inUse {
		f.Precision.SetSym(j, j, f.Precision.At(j, j)+precisions[columns+j])
	}
	return f, nil
}

// restingUnits returns each unit's first natural parameter while all the others are 0, and its precision, which is 1 unless
// it has a second statistic. It returns nil if a precision depends on other units, or is not positive.
func restingUnits(e *objectives.Energy) (naturals, precisions []float64, err error) {
	for k, block := range e.Blocks() {
		b := graph.NewBuilder(tensor.Float64)
		state := make(objectives.State, len(e.Blocks()))
		for n, other := range e.Blocks() {
			for range other.NumStatistics() {
				state[n] = append(state[n], b.Input("zero", 1, other.Size))
			}
		}
		eta := e.On(b).Natural(state, k)
		if len(eta) > 1 && graph.DependsOn(eta[1], slices.Concat(state...)...) {
			return nil, nil, nil
		}
		values, err := layers.Evaluate(b, eta...)
		if err != nil {
			return nil, nil, err
		}
		own := slices.Repeat([]float64{1}, block.Size)
		if len(values) > 1 {
			floats.AddScaled(own, -2, values[1].Float64s())
		}
		if !(floats.Min(own) > 0) {
			return nil, nil, nil
		}
		naturals, precisions = append(naturals, values[0].Float64s()...), append(precisions, own...)
	}
	return naturals, precisions, nil
}

// factors returns the model as a factor model, in which inference needs no chains, or nil if it is none or is not normalisable.
func (m *Model) factors() (*factor.Model, error) {
	f, err := m.readFactors()
	if f == nil || !f.IsProper() {
		return nil, err
	}
	return f, nil
}

// normalizable is objectives.Energy.Normalizable, which it settles at any width for a factor model.
func (m *Model) normalizable() (verdict objectives.Verdict, reason string, err error) {
	switch f, err := m.readFactors(); {
	case err != nil:
		return objectives.Unknown, "", err
	case f == nil:
		return m.energy.Normalizable()
	case m.options.isFactorModel():
		return objectives.Yes, "the hidden units are standard normal, and the views have their own distributions given those", nil
	case f.IsProper():
		return objectives.Yes, "the Gaussian units' joint precision is positive definite, as long as the gated weights stay small", nil
	}
	return objectives.No, "the Gaussian units' joint precision is not positive definite: with unit variances, the gated weights need a 2-norm below 1", nil
}

// inferred returns a matrix of the given width, each row of which starts with some function of that row's posterior.
func inferred(ctx context.Context, f *factor.Model, rows []*dense.Matrix, width int, value func(p *factor.Posterior) []float64) (*dense.Matrix, error) {
	out, err := dense.Allocate(dense.Float64, rows[0].Rows, width, "the matrix of what is inferred")
	if err != nil {
		return nil, err
	}
	return out, f.Infer(ctx, rows, func(i int, p *factor.Posterior) { copy(out.Slice(i, i+1).F64, value(p)) })
}

func posteriorMean(p *factor.Posterior) []float64 { return p.Mean }

// expectedView returns the means of a view's cells, given each row's posterior.
func (m *Model) expectedView(ctx context.Context, f *factor.Model, rows []*dense.Matrix, view int) (*dense.Matrix, error) {
	return inferred(ctx, f, rows, m.views[view].Width, func(p *factor.Posterior) []float64 { return m.cut(p.Expected())[view].F64 })
}

// cut splits a row of all the columns into a row for each view.
func (m *Model) cut(cells []float64) (views []*dense.Matrix) {
	for _, view := range m.views {
		views, cells = append(views, dense.Of(1, view.Width, cells[:view.Width])), cells[view.Width:]
	}
	return views
}

const closedForm = "exact, in closed form, as the units are jointly Gaussian"

// factorLikelihood scores each row by the cells that it has.
func (m *Model) factorLikelihood(ctx context.Context, f *factor.Model, rows []*dense.Matrix, how *models.Estimation, stream *random.Stream) (*models.Likelihood, error) {
	l := models.Likelihood{Exact: f.IsGaussian(), Method: closedForm, Reverse: math.NaN()}
	switch {
	case l.Exact && how.Method != "ais":
		stream = random.New(0)
	case how.Method != "auto" || how.Reverse:
		return nil, fault.Atf("method", "a factor model's likelihood is exact for Gaussian views, and is otherwise found by importance sampling, with no AIS; use auto, without reverse")
	case stream == nil:
		return nil, fault.Inputf("importance sampling needs a stream of random numbers, such as random.New(1)")
	}
	f.Doubts = nil
	n, variance, source := rows[0].Rows, 0.0, stream.Rand()
	if n == 0 {
		return &l, nil
	}
	scores, err := inferred(ctx, f, rows, 1, func(p *factor.Posterior) []float64 {
		score, own := p.LogLikelihood(how.Chains, source)
		variance += own
		return []float64{score}
	})
	if err != nil {
		return nil, err
	}
	if !l.Exact {
		const z95 = 1.96
		l.High, l.EffectiveChains = z95*math.Sqrt(variance)/float64(n), 1/(variance/float64(n)+1/float64(how.Chains))
		l.Low, l.Method = -l.High, fmt.Sprintf("estimated by importance sampling, with %d draws of each row's factors", how.Chains)
	}
	if !m.options.isFactorModel() { // Z is what the free energy of any one row lacks of its likelihood.
		var means []*dense.Matrix
		for _, row := range m.joint().MeanRows() {
			means = append(means, dense.FromTensor(row))
		}
		sums, err := m.joint().SumMissing(ctx, means, nil)
		if err == nil {
			err = f.Infer(ctx, means, func(_ int, p *factor.Posterior) { l.LogPartition, _ = p.LogLikelihood(0, nil) })
		}
		if err != nil {
			return nil, err
		}
		l.LogPartition = sums.LogMass[0] - l.LogPartition
	}
	if how.Reverse {
		l.Reverse = floats.Sum(scores.F64) / float64(n)
	}
	return m.sumUp(rows, scores.F64, 0, l)
}

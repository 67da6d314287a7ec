package harmonium

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

// The default learning rate starts from fullRate, and is lowered for whatever raises the gradient's curvature or its
// noise. These constants were set by trials on factor data of 100 to 6,000 columns, with 50 to 1,000 hidden units.
const (
	fullRate       = 0.1
	switchFactor   = 3   // the switches' rate, as a multiple of the others'
	varianceFactor = 0.1 // likewise for log variances, whose gradients hold the squares of outliers

	// The load is the views' total variance, raised for a batch under defaultBatch and for hidden units over easyHidden.
	// The full rate is stable up to easyLoad, and falls beyond it as load^−loadExponent.
	easyLoad     = 700
	easyHidden   = 200
	loadExponent = 0.75
	// Below this many rows, a batch's noise calls for a rate in proportion to its size.
	easyBatch = 10

	// A model's own draws have about this variance, however little the data's is.
	discreteVariance, continuousVariance = 0.25, 1

	// Gates start near σ(−2), which slows the weights behind them. Without gates, real-valued views need this factor.
	ungatedFactor = 0.3
	// The curvature of a product of three blocks grows with its factors.
	threeWayFactor = 0.1
	// Chains that do not restart at the data must keep up with the model.
	persistentFactor = 0.3
	// A momentum μ multiplies a steady gradient by 1 / (1 − μ). The full rate allows for a gain this large.
	easyMomentumGain = 10

	// The bias of a count has about its mean as curvature, and a rate must stay under countCeiling / curvature.
	countCeiling = 0.5
	// Unbounded hidden units never saturate, so the curvature can reach the views' whole variance. The rate is divided
	// by unboundedDivisor, and kept under one of these ceilings over √(variance × load).
	unboundedDivisor             = 5
	gatedCeiling, ungatedCeiling = 1.5, 0.3

	// Under this load, a few binary columns give so weak a signal that the gates would not open in time.
	// The rate is raised by √(weakLoad / load), up to mostBoost.
	weakLoad, mostBoost = 90, 3
)

// chooseRates fills in the learning rates, unless the options give one.
func (t *trainer) chooseRates() {
	rule, ok := t.options.Optimizer.Part.(optim.Rule)
	if !ok || rule.Pacing().Rate != nil {
		return
	}
	pace, rate := rule.Pacing(), t.model.stableRate(t.model.demandOf(t.summaries), t.batch)*t.options.solverFactor()
	if _, isAdam := rule.(*optim.Adam); isAdam && t.options.name == rbmName {
		rate = t.rbmRate()
	}
	pace.Rate = new(setting.TwoDigits(rate))
	scale := func(name string, factor float64) {
		if !slices.ContainsFunc(pace.Rates, func(r optim.ParameterRate) bool { return r.Of == name }) {
			pace.Rates = append(pace.Rates, optim.ParameterRate{Of: name, Rate: setting.TwoDigits(factor * rate)})
		}
	}
	if t.model.switches() != nil {
		scale(objectives.SwitchName, switchFactor)
	}
	if t.model.hasLogVariances() {
		scale(logVariancePrefix, varianceFactor)
	}
}

// demand is what the views ask of the learning rate.
type demand struct {
	variance float64 // the sum of the columns' mean squares, as the weights see them
	binary   bool    // every view has two-valued units that are drawn exactly
	affine   bool    // the energy is affine in every view
	ceiling  float64 // for the rate
}

func (m *Model) demandOf(summaries []summary) demand {
	d := demand{binary: true, affine: true, ceiling: math.Inf(1)}
	for k, view := range m.energy.Views() {
		s, support := summaries[k], view.Family.Support()
		var least float64 = continuousVariance
		if support.Discrete {
			least = discreteVariance
		}
		d.variance += float64(view.Size) * max(s.variance, least)
		if !m.options.Center {
			d.variance += floats.Dot(s.means, s.means)
		}
		d.binary = d.binary && support.Max-support.Min <= 1 && m.energy.Conjugate(k) == nil
		d.affine = d.affine && m.energy.Affine(k)
		if support.Discrete && support.Max > 1 {
			d.ceiling = min(d.ceiling, countCeiling/max(1, slices.Max(s.means)))
		}
	}
	return d
}

// stableRate returns the rate for contrastive divergence with the default momentum.
func (m *Model) stableRate(d demand, batch int) float64 {
	e, gated, rate := m.energy, m.switches() != nil, fullRate
	if !gated && !d.binary {
		rate *= ungatedFactor
	}
	if d.affine && !e.Pairwise() {
		rate *= threeWayFactor
	}
	load := d.variance * max(1, defaultBatch/float64(batch)) * max(1, float64(m.hiddenUnits())/easyHidden)
	if h := e.Hidden(); h >= 0 {
		support := e.Blocks()[h].Family.Support()
		switch width := support.Max - support.Min; {
		case !math.IsInf(width, 0):
			rate /= max(1, width)
		case gated:
			rate, d.ceiling = rate/unboundedDivisor, min(d.ceiling, gatedCeiling/math.Sqrt(d.variance*load))
		default:
			rate, d.ceiling = rate/unboundedDivisor, min(d.ceiling, ungatedCeiling/math.Sqrt(d.variance*load))
		}
	}
	if gated && d.binary {
		rate *= min(max(1, math.Sqrt(weakLoad/load)), mostBoost)
	}
	rate *= min(1, math.Pow(easyLoad/load, loadExponent))
	return min(rate, d.ceiling) * min(1, float64(batch)/easyBatch)
}

// solverFactor lowers the rate for a solver or a momentum that is less forgiving than the default.
func (o *Options) solverFactor() float64 {
	factor := 1.0
	if cd, ok := o.Solver.Part.(*optim.CD); !ok || cd.Persistent {
		factor = persistentFactor
	}
	if m, ok := o.Optimizer.Part.(*optim.Momentum); ok {
		factor *= min(1, easyMomentumGain*(1-m.Momentum))
	}
	return factor
}

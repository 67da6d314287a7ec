package harmonium

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

// These were set by trials on factor data of 100 to 6,000 columns, with 50 to 1,000 hidden units.
const (
	fullRate       = 0.1
	switchFactor   = 3   // the switches' rate, as a multiple of the others'
	varianceFactor = 0.1 // likewise for log variances, whose gradients hold the squares of outliers
	easyLoad       = 700 // up to this load, the full rate is stable
)

// chooseRates fills in the learning rates, unless the config gives one.
func (t *trainer) chooseRates(surveys []survey) {
	rule, ok := t.cfg.Train.Optimizer.Part.(optim.Rule)
	if !ok || rule.Pacing().Rate != nil {
		return
	}
	pace, rate := rule.Pacing(), t.stableRate(surveys)
	pace.Rate = new(twoDigits(rate))
	scale := func(name string, factor float64) {
		if !slices.ContainsFunc(pace.Rates, func(r optim.ParameterRate) bool { return r.Of == name }) {
			pace.Rates = append(pace.Rates, optim.ParameterRate{Of: name, Rate: twoDigits(factor * rate)})
		}
	}
	if t.model.switches() != nil {
		scale(objectives.SwitchName, switchFactor)
	}
	if slices.ContainsFunc(t.model.energy.Trainable(), func(p *graph.Parameter) bool { return strings.HasPrefix(p.Name(), "z_") }) {
		scale("z", varianceFactor)
	}
}

// stableRate lowers the full rate for whatever raises the gradient's curvature or its noise.
func (t *trainer) stableRate(surveys []survey) float64 {
	e, gated := t.model.energy, t.model.switches() != nil
	rate, ceiling := fullRate, math.Inf(1)

	// power is the sum of the columns' mean squares, as the weights see them.
	power, binary, affine := 0.0, true, true
	for k, view := range e.Views() {
		s, support := surveys[k], view.Family.Support()
		least := 1.0 // the variance of the model's own draws
		if support.Discrete {
			least = 0.25
		}
		power += float64(view.Size) * max(s.variance, least)
		if !t.cfg.Model.Center {
			power += floats.Dot(s.means, s.means)
		}
		binary = binary && support.Max-support.Min <= 1 && e.Conjugate(k) == nil
		affine = affine && e.Affine(k)
		if support.Discrete && support.Max > 1 {
			ceiling = min(ceiling, 0.5/max(1, slices.Max(s.means))) // A count's bias has about its mean as curvature.
		}
	}
	// Gates start near σ(−2), which slows the weights behind them.
	if !gated && !binary {
		rate *= 0.3
	}
	if affine && !e.Pairwise() { // The curvature of a product of three blocks grows with its factors.
		rate *= 0.1
	}
	load := power * max(1, float64(defaultBatch)/float64(t.batch))
	if h := e.Hidden(); h >= 0 {
		hidden := e.Blocks()[h]
		load *= max(1, float64(hidden.Size)/200)
		switch support := hidden.Family.Support(); {
		case !math.IsInf(support.Max-support.Min, 0):
			rate /= max(1, support.Max-support.Min)
		case gated: // Nothing saturates, so the curvature can reach the whole power.
			rate, ceiling = rate/5, min(ceiling, 1.5/math.Sqrt(power*load))
		default:
			rate, ceiling = rate/5, min(ceiling, 0.3/math.Sqrt(power*load))
		}
	}
	// A few binary columns give so weak a signal that the gates would not open in time.
	if gated && binary {
		rate *= min(max(1, math.Sqrt(90/load)), 3)
	}
	rate = min(ceiling, rate*min(1, math.Pow(easyLoad/load, 0.75))) * min(1, float64(t.batch)/10)

	// Chains that do not restart at the data must keep up with the model.
	if cd, ok := t.cfg.Train.Solver.Part.(*optim.CD); !ok || cd.Persistent {
		rate *= 0.3
	}
	if m, ok := t.cfg.Train.Optimizer.Part.(*optim.Momentum); ok {
		rate *= min(1, 10*(1-m.Momentum))
	}
	return rate
}

// twoDigits rounds a rate, so that the completed config is easy to read.
func twoDigits(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 2, 64), 64)
	return rounded
}

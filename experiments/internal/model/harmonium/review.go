package harmonium

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/objectives"
)

// reviewedRows bounds the rows on which a trained model is examined.
const reviewedRows = 10000

// review says how training went.
func (t *trainer) review(m *Model) (*model.Findings, error) {
	f := &model.Findings{Metrics: map[string]float64{"steps": float64(t.step), "epochs": float64(t.step / t.perEpoch)}, Warnings: slices.Clone(t.warnings)}
	warn := func(warning string) {
		if warning != "" {
			f.Warnings = append(f.Warnings, warning)
		}
	}
	if m.energy.Centers() != nil {
		warn("The energy's biases cannot hold its centring, so model.npz keeps it as center.NAME: in the formula, each block stands for its value less that.")
	}
	if t.guard.diverged {
		return f, nil
	}
	fit, err := m.examine(context.Background(), spread(t.data, reviewedRows))
	if err != nil {
		return nil, err
	}
	if fit.reconstructs && !notFinite(fit.errors.mean()) {
		f.Metrics[reconstructionMetric] = fit.errors.mean()
	}
	if len(t.curve) == 0 { // No epoch was finished.
		return f, nil
	}
	for i, name := range t.reportNames() {
		f.Metrics[name] = t.latest[i]
		if view, ok := strings.CutPrefix(name, "acceptance."); ok && t.latest[i] < 0.1 {
			warn(fmt.Sprintf("The sampler of %s accepted only %.1f%% of its proposals, so its chains hardly move. Standardise the view, or smooth the energy.", view, 100*t.latest[i]))
		}
	}
	verdict, reason, err := m.energy.Normalizable()
	if err != nil {
		return nil, err
	}
	if verdict == objectives.No {
		warn(fmt.Sprintf("The model is not normalisable: %s. Its features may still be of use, but it has no likelihood, and long chains run away. "+
			"Try bounded hidden units, or an l2 penalty.", reason))
	}
	warn(t.switchWarning(m))
	warn(saturationWarning(m, fit))
	if fit.reconstructs {
		warn(t.curveWarning())
	}
	return f, nil
}

// switchWarning speaks up if no switch has opened.
func (t *trainer) switchWarning(m *Model) string {
	s := m.switches()
	if s == nil || slices.Max(dense.Values[float64](s)) >= 0 {
		return ""
	}
	const opening = "Every switch is off: no gate sigmoid(s) reached 0.5. "
	for i, term := range t.cfg.Model.Penalties {
		switch term.Penalty.Part.(type) {
		case *objectives.L1MinusL2:
			if term.Of == objectives.SwitchName && term.Weight < 0 && term.Start < 0.5 {
				return opening + fmt.Sprintf("The l1-l2 penalty with a negative weight pushes each switch away from 0, and so holds it at its sign; "+
					"it began while all were negative. Set model.penalties.%d.start to 0.5, and leave train.optimizer.rate to its default.", i)
			}
		case *objectives.GateCost:
			if term.Weight > 0 {
				return opening + fmt.Sprintf("The gate-cost penalty outweighs what the data gain from them. Lower model.penalties.%d.weight, or raise its start.", i)
			}
		}
	}
	return opening + "The switches start closed, and did not move far enough before training ended or a penalty held them. " +
		"Raise train.epochs, the rate of s in train.optimizer.rates, or model.switch_start. The gated norms in structure.csv may still show a structure."
}

// saturationWarning counts the hidden units whose mean stays at one end of its range on every row.
func saturationWarning(m *Model, fit *examination) string {
	if fit.low == nil {
		return ""
	}
	support, saturated := m.energy.Blocks()[m.energy.Hidden()].Family.Support(), 0
	for j := range fit.low {
		if fit.high[j] < support.Min+0.01 || fit.low[j] > support.Max-0.01 {
			saturated++
		}
	}
	if 10*saturated <= len(fit.low) {
		return ""
	}
	return fmt.Sprintf("%d of %d hidden units are saturated: always on, or always off, whatever the row. "+
		"Lower train.optimizer.rate, standardise the views, or set model.center.", saturated, len(fit.low))
}

// curveWarning reads the reconstruction error's history for training that was cut short, or that was unstable.
func (t *trainer) curveWarning() string {
	n := len(t.curve)
	curve := append([]float64{t.startingError}, t.curve...)
	last, earlier := curve[n], curve[n-max(1, n/10)]
	switch {
	case last > 2*slices.Min(curve) && last > curve[0]/2:
		return fmt.Sprintf("Training was unstable: the reconstruction error ended at %.4g, after being as low as %.4g. Lower train.optimizer.rate.", last, slices.Min(curve))
	case t.step == t.total && last < 0.95*earlier:
		return fmt.Sprintf("Training has not converged: the reconstruction error was still falling at the end, from %.4g to %.4g. Raise train.epochs.", earlier, last)
	}
	return ""
}

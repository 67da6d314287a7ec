package harmonium

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/objectives"
)

// reviewedRows bounds the rows on which a trained model is examined.
const reviewedRows = 10000

// The thresholds of the warnings.
const (
	leastAcceptance = 0.1  // of a sampler's proposals
	saturatedWithin = 0.01 // of an end of a hidden unit's range
	mostSaturated   = 0.1  // the share of the hidden units that may be so
	relapse         = 2    // training was unstable if the error ended this many times above its lowest
	lastStretch     = 10   // training has not converged if, in the last tenth of it, the error fell below stillFalling of itself
	stillFalling    = 0.95
	negligibleError = 1e-3 // of the starting error; below it, a fall says nothing
)

// Review implements models.Reviewer.
func (t *trainer) Review(ctx context.Context, fitted models.Model, progress models.Progress) (*models.Findings, error) {
	m := fitted.(*Model)
	f := &models.Findings{Metrics: map[string]float64{"epochs": float64(progress.Epoch)}, Warnings: slices.Clone(t.warnings)}
	warn := func(warning string) {
		if warning != "" {
			f.Warnings = append(f.Warnings, warning)
		}
	}
	if m.energy.Centers() != nil {
		warn("The energy's biases cannot hold its centring, so model.npz keeps it as center.NAME: in the formula, each block stands for its value less that.")
	}
	f.Warnings = append(f.Warnings, t.Warnings()...)
	if progress.Stopped == "" { // Training failed.
		return f, nil
	}
	reviewed := slices.Clone(t.data)
	for k, x := range reviewed {
		if x.Rows > reviewedRows {
			reviewed[k] = x.Pick(indices.Spaced(x.Rows, reviewedRows))
		}
	}
	fit, err := m.examine(ctx, reviewed)
	if err != nil {
		return nil, err
	}
	if fit.reconstructs && !notFinite(fit.errors.mean()) {
		f.Metrics[reconstructionMetric] = fit.errors.mean()
	}
	if progress.Epoch == 0 {
		return f, nil
	}
	for _, figure := range t.Figures {
		f.Metrics[figure.Name] = figure.Value
		if view, ok := strings.CutPrefix(figure.Name, "acceptance."); ok && figure.Value < leastAcceptance {
			warn(fmt.Sprintf("The sampler of %s accepted only %.1f%% of its proposals, so its chains hardly move. Standardise the view, or smooth the energy.", view, 100*figure.Value))
		}
	}
	judged, err := t.judge(ctx, m, fit, progress)
	if err != nil {
		return nil, err
	}
	f.Add(judged)
	f.Summary = append(f.Summary, t.factorAdvice()...)
	warn(t.switchWarning(m))
	warn(saturationWarning(m, fit))
	if fit.reconstructs && t.options.discriminative() == nil {
		warn(t.curveWarning(progress))
	}
	return f, nil
}

// mostFactorRows is the most rows of a study in the life sciences, for which a factor model is advised.
const mostFactorRows = 1000

// factorAdvice points to the factor model if a preset was given few rows of wide, real-valued views.
func (t *trainer) factorAdvice() []string {
	columns, isReal := 0, false
	for k, view := range t.model.Views {
		columns, isReal = columns+view.Width, isReal || view.Shape == nil && !t.model.energy.Views()[k].Family.Support().Discrete
	}
	if rows := t.data[0].Rows; t.options.name == energyName || len(t.model.Views) < 2 || !isReal || rows > min(columns, mostFactorRows) {
		return nil
	}
	return []string{"With more columns than rows, a factor model is the sounder choice for finding what views share: " +
		"`model: {type: sa-mvh, hidden_unit: gaussian}` and no other option. `harmonium init factors` writes a starter."}
}

// switchWarning speaks up if no switch has opened.
func (t *trainer) switchWarning(m *Model) string {
	s := m.switches()
	if s == nil || slices.Max(dense.Values[float64](s)) >= 0 {
		return ""
	}
	const opening = "Every switch is off: no gate sigmoid(s) reached 0.5. "
	for i, term := range t.options.Penalties {
		switch term.Penalty.Part.(type) {
		case *objectives.L1MinusL2:
			if term.Of == objectives.SwitchName && term.Weight < 0 && term.Start < switchPenaltyStart {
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
		"Raise train.epochs, the rate of s in train.optimizer.rates, or model.switch_start. structure.csv may still show a structure."
}

// saturationWarning is for too many saturated units, short of a verdict.
func saturationWarning(m *Model, fit *examination) string {
	_, saturated := fit.idleUnits(m)
	if share := float64(saturated) / float64(max(len(fit.low), 1)); share <= mostSaturated || share > mostStuck {
		return ""
	}
	return fmt.Sprintf("%d of %d hidden units are saturated: always on, or always off, whatever the row. %s", saturated, len(fit.low), saturationRemedy)
}

// curveWarning reads the reconstruction error's history for training that was cut short, or that was unstable.
func (t *trainer) curveWarning(progress models.Progress) string {
	n, curve := len(progress.History.Rows), []float64{t.startingError}
	for _, row := range progress.History.Rows {
		curve = append(curve, row[slices.Index(progress.History.Columns, reconstructionMetric)])
	}
	last, earlier := curve[n], curve[n-max(1, n/lastStretch)]
	switch lowest := slices.Min(curve); {
	case last > relapse*lowest && relapse*last > curve[0] && progress.BestEpoch < n/2: // A late best epoch shows that a penalty did this.
		return fmt.Sprintf("Training was unstable: the reconstruction error ended at %.4g, after being as low as %.4g. Lower train.optimizer.rate.", last, lowest)
	case last < negligibleError*curve[0]:
	case progress.BestEpoch > 0 && progress.BestEpoch < n || t.options.shortened: // Held-out rows have spoken against more.
	case progress.Step == progress.Steps && last < stillFalling*earlier:
		return fmt.Sprintf("Training has not converged: the reconstruction error was still falling at the end, from %.4g to %.4g. Raise train.epochs.", earlier, last)
	}
	return ""
}

package harmonium

import (
	"context"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/objectives"
)

// The thresholds of the verdicts.
const (
	// A hidden unit is constant if its mean varies over the rows by less than this: a share of its range, if it has one.
	constantWithin = 0.02
	// Surplus units are left idle on purpose, so the features fail only if this share is constant and saturated, or all are constant.
	mostStuck = 0.75
	// A model has overfitted if it keeps less than this share of its gain over the columns' means on unseen rows.
	leastGainKept = 0.2
	// Smaller gains, and smaller losses, than this share of the trivial error are too near the noise to judge by.
	leastGainJudged, leastLossJudged = 0.15, 0.05
	// judgedRows bounds the rows on which a model fills in gaps for its verdict, and fewer than leastJudgedRows say too little.
	judgedRows, leastJudgedRows = 1000, 10
)

const overfitRemedy = "Leave train.epochs out or add train.monitor, so that held-out rows decide when to stop; lower model.hidden; or add an l2 penalty on W."

// judge says whether the model is of any use, and sets its score beside the trivial model's.
func (t *trainer) judge(ctx context.Context, m *Model, fit *examination, progress models.Progress) (*models.Findings, error) {
	f := &models.Findings{}
	normalizable, reason, err := m.normalizable()
	if err != nil {
		return nil, err
	}
	if normalizable == objectives.No {
		f.Verdicts = append(f.Verdicts, fmt.Sprintf("The model is not normalisable: %s. Its features may still be of use, but it has no likelihood, "+
			"and its predictions and samples run away. Try bounded hidden units, or an l2 penalty.", reason))
	}
	if verdict := constantVerdict(m, fit); verdict != "" {
		f.Verdicts = append(f.Verdicts, verdict)
	}
	if normalizable == objectives.No || t.options.discriminative() != nil { // That was never meant to fill in the other views.
		return f, nil
	}
	scores, err := t.fillGaps(ctx, m)
	if scores == nil {
		return f, err
	}
	// Mean field is too sure of itself in a sharp model, so its word does not count against that of the likelihood.
	isJudged := progress.BestEpoch == 0 || !slices.Contains(progress.History.Columns, "validation."+loglikMetric)
	switch learned, kept := 1-scores.training, 1-scores.unseen; {
	case isJudged && learned > leastGainJudged && kept < leastGainKept*learned:
		f.Verdicts = append(f.Verdicts, fmt.Sprintf("The model has overfitted: %s. %s", scores, overfitRemedy))
	case isJudged && kept < -leastLossJudged:
		f.Verdicts = append(f.Verdicts, fmt.Sprintf("The model is worse than the mean: %s. Standardise real-valued views, or lower train.optimizer.rate or train.epochs.", scores))
	default:
		f.Summary = []string{scores.summary()}
	}
	return f, nil
}

// gapScores are the errors of filling in hidden cells, as shares of the trivial error.
type gapScores struct{ training, unseen float64 }

func (g *gapScores) String() string {
	return fmt.Sprintf("hidden cells are filled in with %.2f of the squared error of their columns' means in unseen rows, and %.2f in the rows that it learned from", g.unseen, g.training)
}

func (g *gapScores) summary() string { return fmt.Sprintf("Beside the trivial model: %s.", g) }

// fillGaps returns nil if the model cannot be judged so.
func (t *preparation) fillGaps(ctx context.Context, m *Model) (*gapScores, error) {
	if t.unseen == nil || t.unseen.Len() < leastJudgedRows || !m.canImpute() {
		return nil, nil
	}
	unseen, err := m.matrices(t.unseen, "")
	if err != nil {
		return nil, err
	}
	training := slices.Clone(spread(t.data, judgedRows))
	for k := len(m.Views); k < len(m.views); k++ { // Unseen rows come without the label view.
		training[k] = dense.Missing(training[k].Rows, training[k].Cols).As(m.options.precision())
	}
	var shares [2]float64
	for i, rows := range [][]*dense.Matrix{training, spread(unseen, judgedRows)} {
		gaps, err := m.newGaps(rows)
		if err != nil {
			return nil, err
		}
		if shares[i], err = gaps.errorShare(ctx); err != nil || notFinite(shares[i]) {
			return nil, err
		}
	}
	return &gapScores{shares[0], shares[1]}, nil
}

// constantVerdict speaks up if the hidden units do not tell rows apart.
func constantVerdict(m *Model, fit *examination) string {
	constant, saturated := fit.idleUnits(m)
	switch units := len(fit.low); {
	case units == 0:
	case float64(saturated) > mostStuck*float64(units):
		return fmt.Sprintf("The features are constant: %d of %d hidden units are saturated, and so always on or always off. %s", saturated, units, saturationRemedy)
	case constant == units:
		return "The features are constant: no hidden unit tells one row from another. If a view's values vary little, give it `preprocess: [standardize]` " +
			"and Gaussian units. Otherwise lower the penalties, or raise train.epochs or train.optimizer.rate."
	}
	return ""
}

const saturationRemedy = "Lower train.optimizer.rate, standardise the views, or set model.center."

// idleUnits counts the hidden units whose mean is the same on every row, and those for which that is an end of their range.
func (x *examination) idleUnits(m *Model) (constant, saturated int) {
	for j := range x.low {
		support, width := m.energy.Blocks()[m.energy.Hidden()].Family.Support(), 1.0
		if !notFinite(support.Max - support.Min) {
			width = support.Max - support.Min
		}
		if x.high[j]-x.low[j] < constantWithin*width {
			constant++
		}
		if x.high[j] < support.Min+saturatedWithin || x.low[j] > support.Max-saturatedWithin {
			saturated++
		}
	}
	return constant, saturated
}

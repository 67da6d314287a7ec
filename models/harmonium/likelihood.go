package harmonium

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

const (
	// likeRows bounds the rows that AIS takes its starting distribution from.
	likeRows = 1000
	// A trial that finds the views' spreads is this much shorter than the AIS that follows.
	stepsPerTrialStep = 10
	// AIS is not to be trusted if its chains are worth less than this share of one round's, or than leastEffective.
	leastEffectiveShare, leastEffective = 0.2, 1.5
)

// LogLikelihood implements models.Scorer. A row's missing cells are summed out, and so are its labels if there is a
// label view.
func (m *Model) LogLikelihood(ctx context.Context, data *dataset.Data, how *models.Estimation, stream *random.Stream) (_ *models.Likelihood, err error) {
	defer memory.Recover(&err)
	if how == nil {
		how = new(models.Estimation)
		how.SetDefaults()
	}
	if err := cmp.Or(options.Root(&how).Complete(), options.Check(how), m.needNormalizable("it has no likelihood")); err != nil {
		return nil, err
	}
	m = m.precise()
	rows, err := m.matrices(data, "")
	if err != nil {
		return nil, err
	}
	if f, err := m.factors(); err != nil {
		return nil, err
	} else if f != nil && (how.Method != "ais" || m.options.isFactorModel()) {
		return m.factorLikelihood(ctx, f, rows, how, stream)
	}
	byRow, err := m.newRowwise(how)
	if err != nil {
		return nil, err
	}
	exact, inexact := objectives.NewPartition(m.energy)
	if how.Method == "exact" && inexact != nil && byRow.whole == nil {
		return nil, fault.Atf("method", "there is no exact likelihood, as %w; use auto", inexact)
	}
	isExact := inexact == nil && how.Method != "ais"
	switch {
	case !how.Reverse || byRow.isExact() && (isExact || byRow.whole != nil):
	case m.options.LabelView != "":
		return nil, fault.Atf("reverse", "reverse AIS starts from whole rows, and the label view %s is never given; remove this key", m.options.LabelView)
	case m.isRowwise():
		return nil, fault.Atf("reverse", "reverse AIS needs whole rows and one Z for them all, which given or latent blocks rule out; remove this key")
	}
	if data.Len() == 0 {
		return &models.Likelihood{}, nil
	}
	var l models.Likelihood
	switch {
	case byRow.whole != nil: // Each row has a Z of its own.
	case how.Earlier != nil:
		l = *how.Earlier
		l.Warnings = slices.DeleteFunc(slices.Clone(l.Warnings), func(warning string) bool { return strings.HasPrefix(warning, reverseWarning) })
	case isExact:
		l = models.Likelihood{Exact: true, Method: "exact, " + exact.String()}
		l.LogPartition, err = exact.Log(ctx)
	default:
		l, err = m.anneal(ctx, how, stream)
	}
	if err != nil {
		return nil, err
	}
	l.Reverse = math.NaN()
	scored, err := byRow.score(ctx, rows, l, stream)
	switch {
	case err != nil || !how.Reverse:
	case scored.Exact:
		scored.Reverse = scored.Mean
	default:
		err = m.reverse(ctx, rows, how, stream, scored)
	}
	return scored, err
}

// precise returns m in float64, since a likelihood is a small difference between large sums.
func (m *Model) precise() *Model {
	other := *m
	other.energy = m.energy.Copy(tensor.Float64)
	return &other
}

// annealed returns the energy for the chains of AIS. Where all units have a few values, energies are small enough for the
// precision of training, whose rounding is then far below the chains' own noise.
func (m *Model) annealed() *objectives.Energy {
	if slices.ContainsFunc(m.energy.Blocks(), func(b layers.Block) bool { return b.Family.Support().Values == nil && !b.Family.Support().OneHot }) {
		return m.energy
	}
	return m.energy.Copy(m.options.precision().Dtype())
}

// anneal estimates log Z. The interval is about a Mean of 0.
func (m *Model) anneal(ctx context.Context, how *models.Estimation, stream *random.Stream) (l models.Likelihood, err error) {
	like, err := m.like(ctx, how, stream)
	if err != nil {
		return l, err
	}
	z, err := samplers.AIS{Chains: how.Chains, Steps: how.Steps, Within: how.Within, Rounds: how.Rounds}.Run(ctx, m.annealed(), m.samplers, like, stream)
	if err != nil {
		return l, err
	}
	l = models.Likelihood{LogPartition: z.LogZ, Low: z.LogZ - z.High, High: z.LogZ - z.Low, EffectiveChains: z.Effective}
	l.Method = fmt.Sprintf("estimated by AIS with %d chains of %d steps (95%% interval %+.2g to %+.2g)", z.Chains, how.Steps, l.Low, l.High)
	if z.Effective < max(leastEffectiveShare*float64(how.Chains), leastEffective) {
		l.Warnings = append(l.Warnings, fmt.Sprintf("The %d chains of AIS are worth only %.1f, so the likelihood is probably too high, and its interval too narrow. "+
			"Raise its steps from %d until the estimate holds still.", z.Chains, z.Effective, how.Steps))
	}
	doubts, err := m.doubtFiniteness(ctx, z)
	l.Warnings = append(l.Warnings, doubts...)
	return l, err
}

// like returns the rows whose means and spreads AIS starts from. They are never the rows that are being scored: chains
// that start around a few rows stay in those rows' mode, and would flatter them by many nats.
func (m *Model) like(ctx context.Context, how *models.Estimation, stream *random.Stream) (like []*tensor.Dense, err error) {
	if stream == nil {
		return nil, fault.Inputf("AIS needs a stream of random numbers, such as random.New(1)")
	}
	if how.Training != nil {
		rows, err := m.matrices(how.Training, "")
		if err != nil {
			return nil, err
		}
		for k, x := range spread(rows, likeRows) {
			like = append(like, m.withMeans(k, x).Tensor())
		}
		return like, nil
	}
	like = m.joint().MeanRows()
	if !slices.ContainsFunc(m.energy.Views(), func(view layers.Block) bool { return view.Conditional() == nil }) {
		return like, nil
	}
	// Such a view starts as a normal distribution, and the model keeps no spread for it.
	steps := max(how.Steps/stepsPerTrialStep, 1)
	return samplers.AIS{Chains: max(how.Chains, leastChains), Steps: steps, Settle: steps}.Draw(ctx, m.energy, m.samplers, like, stream)
}

// withMeans returns rows of view k in float64, with the training means in their missing cells.
func (m *Model) withMeans(k int, x *dense.Matrix) *dense.Matrix {
	return x.As(dense.Float64).Filled(m.means[k]).Clone()
}

// sumUp completes l from the rows' scores, of which some were left NaN.
func (m *Model) sumUp(rows []*dense.Matrix, scores []float64, left int, l models.Likelihood) (*models.Likelihood, error) {
	if err := m.doubtLikelihood(rows, left, &l); err != nil {
		return nil, err
	}
	scored := slices.DeleteFunc(slices.Clone(scores), math.IsNaN)
	mean := stat.Mean(scored, nil)
	if notFinite(mean) || len(scored) != len(scores)-left {
		return nil, fmt.Errorf("the likelihood is %v: the energy is not finite at some of the rows", mean)
	}
	l.Rows, l.Mean, l.Low, l.High = scores, mean, l.Low-l.Mean+mean, l.High-l.Mean+mean
	l.Error = stat.StdErr(stat.PopStdDev(scored, nil), float64(max(len(scored)-1, 1)))
	return &l, nil
}

// doubtLikelihood warns of what weakens the meaning of a likelihood that leaves some of the rows out.
func (m *Model) doubtLikelihood(rows []*dense.Matrix, left int, l *models.Likelihood) error {
	if l.Skipped = left; left == rows[0].Rows {
		return fault.Inputf("every row has too many missing cells to sum over, so none has a likelihood. Only a few discrete cells can be summed out; " +
			"give the views that are missing, or use predict")
	}
	for k, view := range m.energy.Views() {
		warning := fmt.Sprintf("Some values of %s lie between those that its units can take, so its likelihood is not that of a probability, and may be above 0. "+
			"Recode them; for Bernoulli units, add `binarize` to the view's preprocess.", view.Name)
		if !slices.Contains(l.Warnings, warning) && hasMeans(view.Family.Support(), rows[k]) {
			l.Warnings = append(slices.Clip(l.Warnings), warning)
		}
	}
	return nil
}

// hasMeans reports whether x has a number that is not a value of a discrete family.
func hasMeans(support layers.Support, x *dense.Matrix) bool {
	row := make([]float64, x.Cols)
	for i := 0; i < x.Rows && support.Discrete; i++ {
		for _, value := range x.ReadRow(row, i) {
			nearest := math.Round(value)
			if at, _ := slices.BinarySearch(support.Values, value-rounding); at < len(support.Values) {
				nearest = support.Values[at]
			}
			if math.Abs(value-nearest) > rounding {
				return true
			}
		}
	}
	return false
}

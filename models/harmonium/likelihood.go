package harmonium

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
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
	exact, inexact := objectives.NewPartition(m.energy)
	if how.Method == "exact" && inexact != nil {
		return nil, fault.Atf("method", "there is no exact likelihood, as %w; use auto", inexact)
	}
	rows, err := m.matrices(data, "")
	if err != nil || data.Len() == 0 {
		return &models.Likelihood{}, err
	}
	var l models.Likelihood
	switch {
	case how.Earlier != nil:
		l = *how.Earlier
		l.Warnings = slices.DeleteFunc(slices.Clone(l.Warnings), func(warning string) bool { return strings.HasPrefix(warning, partingWarning) })
	case inexact == nil && how.Method != "ais":
		l = models.Likelihood{Exact: true, Method: "exact, " + exact.String()}
		l.LogPartition, err = exact.Log(ctx)
	default:
		l, err = m.anneal(ctx, rows, how, stream)
	}
	if err != nil {
		return nil, err
	}
	scored, err := m.scoreRows(ctx, rows, l)
	if err != nil || !how.Reverse {
		return scored, err
	}
	if scored.Reverse = scored.Mean; !scored.Exact {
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

// anneal estimates log Z. The interval is about a Mean of 0.
func (m *Model) anneal(ctx context.Context, rows []*dense.Matrix, how *models.Estimation, stream *random.Stream) (l models.Likelihood, err error) {
	if stream == nil {
		return l, fault.Inputf("AIS needs a stream of random numbers, such as random.New(1)")
	}
	z, err := samplers.AIS{Chains: how.Chains, Steps: how.Steps, Within: how.Within, Rounds: how.Rounds}.Run(ctx, m.energy, m.samplers, m.like(rows), stream)
	if err != nil {
		return l, err
	}
	l = models.Likelihood{LogPartition: z.LogZ, Low: z.LogZ - z.High, High: z.LogZ - z.Low, EffectiveChains: z.Effective}
	l.Method = fmt.Sprintf("estimated by AIS with %d chains of %d steps (95%% interval %+.2g to %+.2g)", z.Chains, how.Steps, l.Low, l.High)
	if z.Effective < max(leastEffectiveShare*float64(how.Chains), leastEffective) {
		l.Warnings = append(l.Warnings, fmt.Sprintf("The %d chains of AIS are worth only %.1f, so the likelihood is probably too high, and its interval too narrow. "+
			"Raise its steps from %d until the estimate holds still.", z.Chains, z.Effective, how.Steps))
	}
	verdict, reason, err := m.energy.Normalizable()
	switch {
	case verdict != objectives.Unknown:
	case z.Tail >= 1:
		l.Warnings = append(l.Warnings, fmt.Sprintf("Z may be infinite, and the likelihood meaningless: the weights of AIS have a tail so heavy (shape %.1f) that they have no mean. "+
			"See that the energy grows in every direction of the views, as it does with a term such as 0.01 * sum(x^2, 1), and raise the steps of AIS.", z.Tail))
	default:
		l.Warnings = append(l.Warnings, fmt.Sprintf("Whether the model is normalisable is not known: %s. If it is not, its likelihood means nothing.", reason))
	}
	return l, err
}

// like returns the rows from which AIS takes the means that it starts from.
func (m *Model) like(rows []*dense.Matrix) (like []*tensor.Dense) {
	for k, x := range spread(rows, likeRows) {
		like = append(like, m.withMeans(k, x).Tensor())
	}
	return like
}

const (
	partingWarning = "AIS and reverse AIS part"
	// The two estimates have parted if they differ by more than partedNats, beyond twice the error of reverse AIS.
	partedNats = 0.5
)

// reverse adds the estimate of reverse AIS to l. The free energies are of all the rows, and only log Z comes from a
// few, which is Burda et al.'s control variate.
func (m *Model) reverse(ctx context.Context, rows []*dense.Matrix, how *models.Estimation, stream *random.Stream, l *models.Likelihood) error {
	var complete []int
	for i := range rows[0].Rows {
		if !slices.ContainsFunc(rows, func(x *dense.Matrix) bool { return x.Slice(i, i+1).HasMissing() }) {
			complete = append(complete, i)
		}
	}
	if len(complete) < 2 || stream == nil {
		return fault.Atf("reverse", "reverse AIS needs a stream of random numbers, and at least two rows with nothing missing, so no label view; remove it")
	}
	stream.Rand().Shuffle(len(complete), func(i, j int) { complete[i], complete[j] = complete[j], complete[i] })
	var from []*tensor.Dense
	for _, x := range rows {
		from = append(from, x.Take(complete[:min(how.Chains, len(complete))]).Tensor())
	}
	logZ, err := samplers.AIS{Steps: how.Steps}.Reverse(ctx, m.energy, m.samplers, m.like(rows), from, stream)
	if err != nil {
		return err
	}
	mean, sd := stat.MeanStdDev(logZ, nil)
	l.Reverse = l.Mean + l.LogPartition - mean
	if gap := l.Mean - l.Reverse; math.Abs(gap) > partedNats+2*stat.StdErr(sd, float64(len(logZ))) {
		l.Warnings = append(slices.Clip(l.Warnings), fmt.Sprintf("%s: they give %.2f and %.2f nats, so neither can be trusted. Raise their steps from %d. If reverse AIS is the higher, "+
			"the model has modes far from the data, which a stronger penalty or more sweeps in training may prevent.", partingWarning, l.Mean, l.Reverse, how.Steps))
	}
	return nil
}

// withMeans returns rows of view k in float64, with the training means in their missing cells.
func (m *Model) withMeans(k int, x *dense.Matrix) *dense.Matrix {
	return x.As(dense.Float64).Filled(m.means[k]).Clone()
}

// scoreRows returns the likelihood of rows under the log Z of l.
func (m *Model) scoreRows(ctx context.Context, rows []*dense.Matrix, l models.Likelihood) (*models.Likelihood, error) {
	sums, err := m.joint().SumMissing(ctx, rows, nil)
	if err != nil {
		return nil, err
	}
	if err := m.doubtLikelihood(rows, len(sums.Left), &l); err != nil {
		return nil, err
	}
	floats.AddConst(-l.LogPartition, sums.LogMass)
	for _, i := range sums.Left {
		sums.LogMass[i] = math.NaN()
	}
	scored := slices.DeleteFunc(slices.Clone(sums.LogMass), math.IsNaN)
	mean := stat.Mean(scored, nil)
	if notFinite(mean) || len(scored) != len(sums.LogMass)-len(sums.Left) {
		return nil, fmt.Errorf("the likelihood is %v: the energy is not finite at some of the rows", mean)
	}
	l.Rows, l.Mean, l.Low, l.High = sums.LogMass, mean, l.Low-l.Mean+mean, l.High-l.Mean+mean
	l.Error = stat.StdErr(stat.PopStdDev(scored, nil), float64(max(len(scored)-1, 1)))
	return &l, nil
}

// doubtLikelihood warns of what weakens the meaning of a likelihood that leaves some of the rows out.
func (m *Model) doubtLikelihood(rows []*dense.Matrix, left int, l *models.Likelihood) error {
	if l.Skipped = left; left == rows[0].Rows {
		return fault.Inputf("every row has too many missing cells to sum over, so none has a likelihood; score whole rows, or use predict")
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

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
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// rowwise has the parts of a likelihood that take a sum for each row:
//
//	log p(observed | given) = log Σ_latent exp(−F) − log Σ_latent,observed exp(−F).
//
// Both are a log Z given some blocks. The first is needed only with latent blocks, and the second only with given ones.
type rowwise struct {
	*Model
	how           *models.Estimation
	latent, whole *inference.RowPartitions // nil where there is no need
	observed      []int                    // the views that the first holds
}

// isRowwise reports whether the likelihood needs such sums.
func (m *Model) isRowwise() bool {
	return m.energy.IsConditional() || m.energy.Having(layers.Latent) != nil
}

func (m *Model) newRowwise(how *models.Estimation) (r rowwise, err error) {
	r = rowwise{Model: m, how: how}
	// Chains gather their weights in small steps, for which the model's own precision is enough.
	joint := m.joint()
	joint.Energy = m.energy.Copy(m.options.precision().Dtype())
	if m.energy.IsConditional() {
		r.whole, err = joint.NewRowPartitions(how)
	}
	if m.energy.Having(layers.Latent) != nil && err == nil {
		r.observed = slices.DeleteFunc(m.energy.Having(layers.Observed), func(k int) bool { return k >= len(m.Views) })
		joint.Energy = joint.Energy.Holding(r.observed...)
		r.latent, err = joint.NewRowPartitions(how)
	}
	return r, err
}

func (r rowwise) isExact() bool {
	return (r.whole == nil || r.whole.IsExact()) && (r.latent == nil || r.latent.IsExact())
}

// score returns the likelihood of rows. l has the log Z of a model that has only one.
func (r rowwise) score(ctx context.Context, rows []*dense.Matrix, l models.Likelihood, stream *random.Stream) (_ *models.Likelihood, err error) {
	like := rows
	if r.how.Training != nil && !r.isExact() {
		if like, err = r.matrices(r.how.Training, ""); err != nil {
			return nil, err
		}
	}
	stream = cmp.Or(stream, random.New(0))
	logZ := slices.Repeat([]float64{l.LogPartition}, rows[0].Rows)
	if r.whole != nil {
		z, err := r.whole.Sum(ctx, rows, like, stream)
		if err != nil {
			return nil, err
		}
		given := r.names(layers.Given)
		l = models.Likelihood{Exact: z.Exact, LogPartition: stat.Mean(z.LogZ, nil), EffectiveChains: z.Effective, Reverse: math.NaN()}
		logZ, l.Method = z.LogZ, fmt.Sprintf("%s, for each row given %s", z.Method, given)
		l.Low, l.High = -z.Bias-intervalErrors*z.Error, intervalErrors*z.Error
		r.doubtRowSums(z, "too high", &l)
	}
	scores, left, err := r.logMasses(ctx, rows, like, &l, stream)
	if err != nil {
		return nil, err
	}
	floats.Sub(scores, logZ)
	return r.sumUp(rows, scores, left, l)
}

// A 95% interval reaches this many standard errors.
const intervalErrors = 1.96

func (m *Model) names(role layers.Role) string {
	var names []string
	for _, k := range m.energy.Having(role) {
		names = append(names, m.energy.Views()[k].Name)
	}
	return strings.Join(names, ", ")
}

func (r rowwise) doubtRowSums(z *inference.RowSums, direction string, l *models.Likelihood) {
	if z.Bias > r.how.Within {
		l.Warnings = append(slices.Clip(l.Warnings), fmt.Sprintf("The chains of each row's AIS are too short, which leaves the likelihood %s by %.2g nats or more. Raise its steps from %d.",
			direction, z.Bias, r.how.Steps))
	}
}

// logMasses returns log p + log Z of each row's observed cells, and the number of rows for which that is NaN as they have too
// many missing ones. It adds any doubt about that to l.
func (r rowwise) logMasses(ctx context.Context, rows, like []*dense.Matrix, l *models.Likelihood, stream *random.Stream) (masses []float64, left int, err error) {
	sums, err := r.joint().SumMissing(ctx, rows, nil)
	if err != nil {
		return nil, 0, err
	}
	for _, i := range sums.Left {
		sums.LogMass[i] = math.NaN()
	}
	whole := r.complete(rows, sums.Left)
	if r.latent == nil || len(whole) == 0 {
		return sums.LogMass, len(sums.Left), nil
	}
	rows = take(rows, whole)
	if complete := r.complete(like, indices.UpTo(like[0].Rows)); len(complete) > 0 {
		like = take(like, complete)
	} else {
		like = rows
	}
	z, err := r.latent.Sum(ctx, rows, like, stream)
	if err != nil {
		return nil, 0, err
	}
	bases, err := r.joint().Apply(ctx, rows, func(c *samplers.Chain, s objectives.State) *gorgonia.Node {
		total := c.Scalar(0)
		for _, k := range r.observed {
			total = c.Add(total, c.Sum(r.energy.Views()[k].Family.LogBase(c.Builder, s[k][0]), 1))
		}
		return total
	})
	if err != nil {
		return nil, 0, err
	}
	for n, i := range whole {
		sums.LogMass[i] = z.LogZ[n] + bases.At(n, 0)
	}
	if !z.Exact {
		l.Method, _, _ = strings.Cut(l.Method, boundMethod)
		l.Exact, l.Method = false, fmt.Sprintf("%s%s%s in each row is %s, and so on average a lower bound", l.Method, boundMethod, r.names(layers.Latent), z.Method)
		l.Low, l.High = l.Low-intervalErrors*z.Error, l.High+z.Bias+intervalErrors*z.Error
		l.EffectiveChains = cmp.Or(l.EffectiveChains, z.Effective)
		r.doubtRowSums(z, "too low", l)
	}
	return sums.LogMass, len(sums.Left) - len(whole), nil
}

// boundMethod starts what a Likelihood's Method says of the sum over the latent blocks.
const boundMethod = "; the sum over "

// complete returns those of the listed rows in which no observed view has a missing cell.
func (r rowwise) complete(rows []*dense.Matrix, listed []int) []int {
	return slices.DeleteFunc(slices.Clone(listed), func(i int) bool {
		return slices.ContainsFunc(r.observed, func(k int) bool { return rows[k].Slice(i, i+1).HasMissing() })
	})
}

func take(views []*dense.Matrix, rows []int) (taken []*dense.Matrix) {
	for _, x := range views {
		taken = append(taken, x.Take(rows))
	}
	return taken
}

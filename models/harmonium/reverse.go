package harmonium

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

const (
	// Every warning about reverse AIS starts with this. It holds for one set of rows, unlike those about log Z.
	reverseWarning = "Reverse AIS "
	// The two estimates have parted if they differ by more than partedNats, beyond twice the error of reverse AIS.
	partedNats = 0.5
)

// reverse adds the estimate of reverse AIS to l. The free energies are of all the rows, and only log Z comes from a
// few, which is the control variate of Burda, Grosse and Salakhutdinov (2015).
func (m *Model) reverse(ctx context.Context, rows []*dense.Matrix, how *models.Estimation, stream *random.Stream, l *models.Likelihood) error {
	like, err := m.like(ctx, how, stream)
	if err != nil {
		return err
	}
	from := wholeRows(rows, how.Chains, stream)
	if from == nil {
		l.Warnings = append(slices.Clip(l.Warnings), reverseWarning+"was not run, since it starts from rows with nothing missing and there are none.")
		return nil
	}
	logZ, err := samplers.AIS{Steps: how.Steps}.Reverse(ctx, m.annealed(), m.samplers, like, from, stream)
	if err != nil {
		return err
	}
	mean, sd := stat.MeanStdDev(logZ, nil)
	l.Reverse = l.Mean + l.LogPartition - mean
	if math.Abs(l.Mean-l.Reverse) <= partedNats+2*stat.StdErr(sd, float64(len(logZ))) {
		return nil
	}
	// A reverse chain scores its row by the chance that annealing ends there. If that is above the model's own chance,
	// the chains freeze before the model's heaviest modes take over, and more steps help only slowly.
	advice := fmt.Sprintf("Raise their steps from %d until they agree.", how.Steps)
	if l.Reverse > l.Mean {
		remedy := "end training with {type: trajectory-tempering, start: 0.9} as train.solver, as model.type: rbm does"
		if _, isTempered := m.options.Solver.Part.(*optim.TrajectoryTempering); isTempered {
			remedy = "give W a stronger l2 penalty, under which chains mix"
		}
		advice = fmt.Sprintf("As it is the higher, the model probably has too much of its mass in modes with few of these rows. "+
			"Raise their steps from %d; if the gap stays, %s.", how.Steps, remedy)
	}
	l.Warnings = append(slices.Clip(l.Warnings), fmt.Sprintf("%sgives %.2f nats and AIS %.2f, so neither figure should be published. %s", reverseWarning, l.Reverse, l.Mean, advice))
	return nil
}

// wholeRows picks at random some rows with nothing missing, or returns nil if there are none. If they are too few, it
// takes each several times.
func wholeRows(rows []*dense.Matrix, count int, stream *random.Stream) (picked []*tensor.Dense) {
	var whole []int
	for _, i := range stream.Rand().Perm(rows[0].Rows) {
		if !slices.ContainsFunc(rows, func(x *dense.Matrix) bool { return x.Slice(i, i+1).HasMissing() }) {
			whole = append(whole, i)
		}
	}
	if whole == nil {
		return nil
	}
	whole = slices.Repeat(whole, count/len(whole)+1)[:count]
	for _, x := range rows {
		picked = append(picked, x.Take(whole).Tensor())
	}
	return picked
}

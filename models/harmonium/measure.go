package harmonium

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/models/internal/labelview"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

// The metrics of train.monitor.
const loglikMetric, imputeMetric, targetMetric = "loglik", "impute", "target"

const (
	// measuredRows bounds the validation rows that the monitor scores.
	measuredRows = 5000
	// The cost of training and of measuring is counted in sweeps of one row. A gradient or a free energy is about one.
	gradientCost = 1
)

// Measure implements models.Measurer. Its own choice is loglik wherever training aims at a density, and otherwise impute:
// CD from the data learns good features with a poor density, so the likelihood would stop it far too soon.
func (t *trainer) Measure(metric string, data *dataset.Data) (*models.Measure, error) {
	data = t.model.someRows(data, measuredRows)
	rows, err := t.model.matrices(data, "")
	if err != nil {
		return nil, err
	}
	cd, isCD := t.options.Solver.Part.(*optim.CD)
	switch {
	case metric != "":
	case t.options.discriminative() != nil:
		metric = targetMetric
	case isCD && !cd.Persistent && t.model.canImpute() && !t.options.HasStates():
		metric = imputeMetric
	default:
		metric = loglikMetric
	}
	sweeps := 1
	switch solver := t.options.Solver.Part.(type) {
	case *optim.CD:
		sweeps = solver.K
	case *optim.TrajectoryTempering:
		sweeps = solver.K
	}
	epochCost := float64(t.data[0].Rows * (sweeps + gradientCost))
	m := *t.model
	m.energy = t.steps.Energy()

	switch {
	case metric == targetMetric:
		return t.measureTarget(&m, data, epochCost)
	case metric == loglikMetric && m.isRowwise():
		data = m.someRows(data, roughRows)
		return &models.Measure{Metric: loglikMetric, Cost: float64(data.Len()*roughRowSteps*roughRowChains) / epochCost, Score: func() (float64, error) {
			t.steps.Energy()
			score, _, err := m.roughLikelihood(context.Background(), data, roughSteps)
			return score, err
		}}, nil
	case metric == loglikMetric:
		z, err := t.newRunningPartition(&m)
		if err != nil {
			return nil, err
		}
		measure := &models.Measure{Metric: loglikMetric, Cost: (z.cost + float64(rows[0].Rows)) / epochCost, Score: func() (float64, error) {
			t.steps.Energy()
			return runningLikelihood(m.joint(), rows, z)
		}}
		if z.exact == nil {
			measure.Check = func() (float64, float64, error) {
				t.steps.Energy()
				return m.roughLikelihood(context.Background(), data, roughSteps)
			}
		}
		return measure, nil
	case metric != imputeMetric:
		return nil, fault.Atf("metric", "a harmonium is monitored by %s or %s, or under the discriminative solver by %s, and not by %q", loglikMetric, imputeMetric, targetMetric, metric)
	case m.options.HasStates():
		return nil, fault.Atf("metric", "%s hides cells, and the states need them all; use %s", imputeMetric, loglikMetric)
	case !m.canImpute():
		return nil, fault.Atf("metric", "%s needs views whose means can be derived from the energy; use %s", imputeMetric, loglikMetric)
	}
	gaps, err := m.newGaps(rows)
	return &models.Measure{Metric: imputeMetric, IsLoss: true, Cost: float64(rows[0].Rows*gapSweeps) / epochCost, Score: func() (float64, error) {
		t.steps.Energy()
		return gaps.errorShare(context.Background())
	}}, err
}

// someRows returns at most limit rows: evenly spaced, or the first ones if each needs those before it.
func (m *Model) someRows(data *dataset.Data, limit int) *dataset.Data {
	if data.Len() <= limit {
		return data
	}
	if m.options.HasStates() {
		return data.Take(indices.UpTo(limit))
	}
	if derived, err := m.Derive(data); err == nil { // Any error is met again when the rows are used.
		data = derived
	}
	return data.Take(indices.Spaced(data.Len(), limit))
}

func (o *Options) discriminative() *optim.Discriminative {
	solver, _ := o.Solver.Part.(*optim.Discriminative)
	return solver
}

// measureTarget scores the discriminative solver's target by its squared error, as a share of that of its mean. For labels,
// that is Brier's score.
func (t *trainer) measureTarget(m *Model, data *dataset.Data, epochCost float64) (_ *models.Measure, err error) {
	solver := t.options.discriminative()
	if solver == nil {
		return nil, fault.Atf("metric", "%s is the view that the discriminative solver predicts; use that solver, or %s", targetMetric, loglikMetric)
	}
	k := m.energy.Index(solver.Target)
	truth, err := m.aligned(data)
	if err == nil && k == len(m.Views) {
		truth[k], err = labelview.Of(data, m.views[k].Columns, m.options.precision())
	}
	if err != nil {
		return nil, err
	}
	errorOf := func(guess *dense.Matrix) float64 {
		var squares squaredErrors
		squares.add(truth, []int{k}, []*dense.Matrix{guess}, 0, data.Len())
		return squares.sum
	}
	trivial := errorOf(m.withMeans(k, dense.Missing(data.Len(), truth[k].Cols)))
	quick := *m.options
	quick.Missing.Method, quick.Missing.Sweeps = "mean-field", 2*gapSweeps
	m.options = &quick
	return &models.Measure{Metric: targetMetric, IsLoss: true, Cost: float64(data.Len()*quick.Missing.Sweeps) / epochCost, Score: func() (float64, error) {
		t.steps.Energy()
		guess, err := m.Predict(context.Background(), data, solver.Target)
		if err != nil {
			return 0, err
		}
		return errorOf(dense.From(guess)) / trivial, nil
	}}, nil
}

const (
	// A rough likelihood is estimated with this many chains and steps.
	roughChains, roughSteps = 64, 1000
	// If each row has a Z of its own, it takes this many rows, with at most this many chains and steps for each.
	roughRows, roughRowChains, roughRowSteps = 1500, 2, 100
	// roughWithin is the Estimation.Within of a sum over latent blocks.
	roughWithin = 0.25
)

// roughLikelihood returns the lower and the higher of a short AIS and its reverse. They part where chains mix slowly.
func (m *Model) roughLikelihood(ctx context.Context, data *dataset.Data, steps int) (low, high float64, err error) {
	how := &models.Estimation{Method: "ais", Chains: roughChains, Steps: steps, Rounds: 1, Reverse: m.options.LabelView == ""}
	if m.isRowwise() {
		data, how.Reverse, how.Within = m.someRows(data, roughRows), false, roughWithin
		if exact, inexact := objectives.NewPartition(m.energy); inexact != nil || exact.States() <= summedStates {
			how.Method = "auto"
		}
	}
	if m.energy.IsConditional() {
		how.Chains, how.Steps, how.Within = roughRowChains, roughRowSteps, 0
	}
	l, err := m.LogLikelihood(ctx, data, how, random.New(0))
	switch {
	case err != nil:
		return 0, 0, err
	case math.IsNaN(l.Reverse):
		return l.Mean, l.Mean, nil
	}
	return min(l.Mean, l.Reverse), max(l.Mean, l.Reverse), nil
}

// runningLikelihood returns the mean log-likelihood of the rows whose missing cells can be summed out.
func runningLikelihood(j inference.Joint, rows []*dense.Matrix, z *runningPartition) (float64, error) {
	sums, err := j.SumMissing(context.Background(), rows, nil)
	if err != nil {
		return 0, err
	}
	scored := slices.DeleteFunc(sums.LogMass, func(mass float64) bool { return math.IsInf(mass, -1) })
	if len(scored) == 0 {
		return 0, errors.New("every row has too many missing cells to sum over; set train.monitor.metric to impute")
	}
	logZ, err := z.log()
	return floats.Sum(scored)/float64(len(scored)) - logZ, err
}

package harmonium

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

// The metrics of train.monitor.
const loglikMetric, imputeMetric = "loglik", "impute"

const (
	// measuredRows bounds the validation rows that the monitor scores.
	measuredRows = 5000
	// The cost of training and of measuring is counted in sweeps of one row. A gradient or a free energy is about one.
	gradientCost = 1
)

// Measure implements models.Measurer. Its own choice is loglik wherever training aims at a density, and otherwise impute:
// CD from the data learns good features with a poor density, so the likelihood would stop it far too soon.
func (t *trainer) Measure(metric string, data *dataset.Data) (*models.Measure, error) {
	if data.Len() > measuredRows {
		data = data.Take(evenlySpaced(data.Len(), measuredRows))
	}
	rows, err := t.model.matrices(data, "")
	if err != nil {
		return nil, err
	}
	if cd, ok := t.options.Solver.Part.(*optim.CD); metric == "" && ok && !cd.Persistent && t.model.canImpute() {
		metric = imputeMetric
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
	case metric == "" || metric == loglikMetric:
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
				return m.roughLikelihood(context.Background(), data)
			}
		}
		return measure, nil
	case metric != imputeMetric:
		return nil, fault.Atf("metric", "a harmonium is monitored by %s or %s, not by %q", loglikMetric, imputeMetric, metric)
	case !m.canImpute():
		return nil, fault.Atf("metric", "%s needs views whose means can be derived from the energy; use %s", imputeMetric, loglikMetric)
	}
	gaps, err := m.newGaps(rows)
	return &models.Measure{Metric: imputeMetric, IsLoss: true, Cost: float64(rows[0].Rows*gapSweeps) / epochCost, Score: func() (float64, error) {
		t.steps.Energy()
		return gaps.errorShare(context.Background())
	}}, err
}

// A rough likelihood is estimated with this many chains and steps.
const roughChains, roughSteps = 64, 1000

// roughLikelihood returns the lower and the higher of a short AIS and its reverse. They part where chains mix slowly.
func (m *Model) roughLikelihood(ctx context.Context, data *dataset.Data) (low, high float64, err error) {
	how := &models.Estimation{Method: "ais", Chains: roughChains, Steps: roughSteps, Rounds: 1, Reverse: m.options.LabelView == ""}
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

package harmonium

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

func init() {
	eval.Evaluators.Register("loglik", "a harmonium's log-likelihood, in nats for each preprocessed row: exact if it can be, or else by AIS",
		func() eval.Evaluator {
			return &loglik{Method: "auto", Chains: 100, Steps: 20000, Within: 0.1, Rounds: 10}
		})
}

type loglik struct {
	forHarmoniums
	Method string  `option:"method" help:"how log Z is found; auto is exact wherever that is possible" choices:"auto,exact,ais"`
	Chains int     `option:"chains" help:"of AIS" min:"2" max:"100000"`
	Steps  int     `option:"steps" help:"temperatures of AIS" min:"1" max:"100000000"`
	Within float64 `option:"within" help:"AIS adds rounds of chains until its interval reaches no further than this, in nats" min:"0"`
	Rounds int     `option:"rounds" help:"the most rounds of AIS" min:"1" max:"10000"`

	// Validation rows are scored by a second call, which need not find log Z again.
	of    *Model
	known *logPartition
}

// logPartition is log Z, and how it was found.
type logPartition struct {
	samplers.Annealed
	exact bool
	how   string
}

func (e *loglik) admit(m *Model) error {
	if err := m.needNormalizable("it has no likelihood"); err != nil {
		return err
	}
	if e.Method != "exact" {
		return nil
	}
	if _, err := objectives.NewPartition(m.energy); err != nil {
		return fault.Atf("method", "there is no exact likelihood, as %w; use auto", err)
	}
	return nil
}

// precise returns m in float64, since a likelihood is a small difference between large sums.
func (m *Model) precise() *Model {
	other := *m
	other.energy = m.energy.Copy(tensor.Float64)
	return &other
}

func (e *loglik) Evaluate(ctx context.Context, in *eval.Input) (*model.Findings, error) {
	fitted, err := admitted(e, in)
	if err != nil {
		return nil, err
	}
	m, found := fitted.precise(), &model.Findings{}
	if e.of != fitted {
		if e.known, err = e.partition(ctx, m, in); err != nil {
			return nil, err
		}
		e.of = fitted
	}
	z := e.known
	words, err := scoreSplits(in, found, func(name string, split *dataset.Split) (float64, error) {
		logMass, err := m.meanLogMass(ctx, name, split, found)
		if !z.exact {
			found.Metrics[name+".low"], found.Metrics[name+".high"] = logMass-z.High, logMass-z.Low
		}
		return logMass - z.LogZ, err
	})
	if err != nil {
		return nil, err
	}
	found.Metrics["log_partition"], found.Metrics["exact"] = z.LogZ, 1
	found.Summary = []string{fmt.Sprintf("%s: %s, in nats a row; %s.", in.Name, words, z.how)}
	if z.exact {
		return found, nil
	}
	found.Metrics["exact"], found.Metrics["effective_chains"] = 0, z.Effective
	if z.Effective < max(float64(e.Chains)/5, 1.5) {
		found.Warnings = append(found.Warnings, fmt.Sprintf("The %d chains of %s are worth only %.1f, so the likelihood is probably too high, and its interval too narrow. "+
			"Raise its steps from %d until the estimate holds still.", z.Chains, in.Name, z.Effective, e.Steps))
	}
	verdict, reason, err := m.energy.Normalizable()
	if verdict == objectives.Unknown {
		found.Warnings = append(found.Warnings, fmt.Sprintf("Whether the model is normalisable is not known: %s. If it is not, %s means nothing.", reason, in.Name))
	}
	return found, err
}

// likeRows bounds the rows that AIS takes its starting distribution from.
const likeRows = 1000

func (e *loglik) partition(ctx context.Context, m *Model, in *eval.Input) (*logPartition, error) {
	if exact, err := objectives.NewPartition(m.energy); err == nil && e.Method != "ais" {
		z := &logPartition{exact: true, how: "exact, " + exact.String()}
		z.LogZ, err = exact.Log(ctx)
		return z, err
	}
	data, err := m.accept(in.Train.Views)
	if err != nil {
		return nil, err
	}
	var like []*tensor.Dense
	for k, x := range spread(data, likeRows) {
		like = append(like, m.withMeans(k, x).Tensor())
	}
	annealed, err := samplers.AIS{Chains: e.Chains, Steps: e.Steps, Within: e.Within, Rounds: e.Rounds}.Run(ctx, m.energy, m.samplers, like, in.Stream)
	if err != nil {
		return nil, err
	}
	return &logPartition{Annealed: *annealed, how: fmt.Sprintf("estimated by AIS with %d chains of %d steps (95%% interval %+.2g to %+.2g)",
		annealed.Chains, e.Steps, annealed.LogZ-annealed.High, annealed.LogZ-annealed.Low)}, nil
}

// meanLogMass returns the mean of log p(observed cells) + log Z over the rows for which that is a short sum.
func (m *Model) meanLogMass(ctx context.Context, name string, split *dataset.Split, found *model.Findings) (float64, error) {
	data, err := m.accept(split.Views)
	if err != nil {
		return 0, err
	}
	sums, err := m.sumMissing(ctx, data, nil)
	if err != nil {
		return 0, err
	}
	scored, err := m.noteScoredRows(name, data, len(sums.left), found)
	return floats.Sum(sums.logMass) / float64(scored), err
}

// noteScoredRows returns the number of rows that a likelihood is of, and warns of what weakens its meaning.
func (m *Model) noteScoredRows(name string, data []*dense.Matrix, left int, found *model.Findings) (int, error) {
	rows := data[0].Rows
	if left == rows {
		return 0, fault.Inputf("every one of the %s rows has too many missing cells to sum over, so none has a likelihood; remove this evaluator, or use predict", name)
	}
	if left > 0 {
		found.Warnings = append(found.Warnings, fmt.Sprintf("The likelihood leaves out %d of the %d %s rows, which have too many missing cells to sum over.", left, rows, name))
	}
	for k, view := range m.energy.Views() {
		if name == "train" && hasMeans(view.Family.Support(), data[k]) {
			found.Warnings = append(found.Warnings, fmt.Sprintf("Some values of %s lie between those that its units can take, so its likelihood is not that of a probability. "+
				"For Bernoulli units, add `binarize` to its preprocess.", view.Name))
		}
	}
	return rows - left, nil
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

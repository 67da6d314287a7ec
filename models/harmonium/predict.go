package harmonium

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// Predict implements models.Predictor. For a categorical view, the expected value is the probability of each class.
//
// It is exact if the model is jointly Gaussian, or if the missing cells or the hidden units have few states. Otherwise chains
// run until their noise is small.
func (m *Model) Predict(ctx context.Context, data *dataset.Data, view string) (mat.Matrix, error) {
	return m.expect(ctx, data, view, view)
}

// Expect implements models.Imputer, as exactly as Predict.
func (m *Model) Expect(ctx context.Context, data *dataset.Data, view string) (mat.Matrix, error) {
	return m.expect(ctx, data, view, "")
}

// expect infers a view, without the data's values of the view named ignored.
func (m *Model) expect(ctx context.Context, data *dataset.Data, view, ignored string) (_ mat.Matrix, err error) {
	defer memory.Recover(&err)
	all := (&models.Info{Views: m.views}).Names()
	target := slices.Index(all, view)
	if target < 0 {
		return nil, fault.Inputf("there is no view %q; the views are %s", view, strings.Join(all, ", "))
	}
	if m.views[target].Given {
		return nil, fault.Inputf("the model is conditioned on %s, and so says nothing of it; name another view", view)
	}
	rows, err := m.matrices(data, ignored)
	if err != nil {
		return nil, err
	}
	if f, err := m.factors(); err != nil {
		return nil, err
	} else if f != nil {
		x, err := m.expectedView(ctx, f, rows, target)
		if err != nil {
			return nil, err
		}
		return x.As(m.options.precision()), nil
	}
	joint, block := m.joint(), target
	if slices.Max(rows[target].Statistics().Counts) > 0 {
		block = inference.NoBlock
	}
	joint.Precise = true
	expected, err := joint.Expect(ctx, rows, func(c *samplers.Chain, s objectives.State) *gorgonia.Node {
		isAbsent := func(statistics layers.Stats) bool { return statistics == nil }
		if m.energy.Conjugate(target) == nil && !slices.ContainsFunc(s, isAbsent) {
			return c.Field.Mean(s, target)[0] // It has a draw's expectation, and less noise.
		}
		return s[target][0]
	}, block)
	if err != nil {
		return nil, err
	}
	m.noise = max(m.noise, expected.Noise)
	return expected.As(m.options.precision()), nil
}

// Audit warns if the chains behind any prediction so far have left much noise in it.
func (m *Model) Audit() *models.Findings {
	if m.noise <= inference.SmallNoise {
		return &models.Findings{}
	}
	return &models.Findings{Warnings: []string{fmt.Sprintf("The predictions hold the noise of their chains, which is %.1f%% of their variance and adds to their squared error. "+
		"Raise model.missing.sweeps from %d.", 100*m.noise, m.options.Missing.Sweeps)}}
}

// The chains of Sample run in groups. The least is enough to tune step sizes without a bias that shows.
const leastChains, mostChains = 64, 2048

// Sample implements models.Sampler. The first half of the steps anneal from independent units with the data's means.
// A factor model, or one that is jointly Gaussian, is drawn from exactly and takes no steps. With lags or states, the rows
// are one sequence; see Generate.
func (m *Model) Sample(ctx context.Context, rows, steps int, stream *random.Stream) (_ *dataset.Data, err error) {
	defer memory.Recover(&err)
	if rows < 1 || steps < 1 || stream == nil {
		return nil, fault.Inputf("sampling needs at least one row, one step, and a stream such as random.New(1)")
	}
	if err := m.needNormalizable("it cannot be sampled"); err != nil {
		return nil, err
	}
	if m.energy.IsConditional() {
		k := m.energy.Having(layers.Observed)[0]
		blank, err := dense.Allocate(dense.Float64, rows, m.views[k].Width, "the sample of "+m.views[k].Name)
		if err != nil {
			return nil, err
		}
		blank.Tile(dense.Missing(1, blank.Cols))
		return m.Generate(ctx, dataset.Of(blank).Named(m.views[k].Name), steps, stream)
	}
	samples, precision := &dataset.Data{}, m.options.precision()
	for _, view := range m.views {
		x, err := dense.Allocate(precision, rows, view.Width, "the sample of "+view.Name)
		if err != nil {
			return nil, err
		}
		samples.Views = append(samples.Views, dataset.View{Name: view.Name, Rows: x, Columns: view.Columns, Shape: view.Shape})
	}
	groups := random.New(stream.Uint64())
	if f, err := m.factors(); err != nil {
		return nil, err
	} else if f != nil {
		return samples, f.Sample(ctx, rows, groups.Rand(), func(i int, cells []float64) {
			for k, row := range m.cut(cells) {
				dense.From(samples.Views[k].Rows).SetRow(i, row.F64)
			}
		})
	}
	for first := 0; first < rows; first += mostChains {
		count := min(mostChains, rows-first)
		annealing := samplers.AIS{Chains: max(count, leastChains), Steps: steps - steps/2, Settle: steps / 2}
		ends, err := annealing.Draw(ctx, m.energy, m.samplers, m.joint().MeanRows(), groups.Fork(fmt.Sprint("rows ", first)))
		if err != nil {
			return nil, err
		}
		for k, x := range ends[:len(m.views)] {
			dense.From(samples.Views[k].Rows).Slice(first, first+count).CopyFrom(dense.FromTensor(x).Slice(0, count))
		}
	}
	return samples, nil
}

// needNormalizable refuses a model that is known to have no distribution.
func (m *Model) needNormalizable(consequence string) error {
	verdict, reason, err := m.normalizable()
	if err == nil && verdict == objectives.No {
		return fault.Inputf("the model is not normalisable, so %s: %s. Try bounded hidden units, or an l2 penalty on the weights", consequence, reason)
	}
	return err
}

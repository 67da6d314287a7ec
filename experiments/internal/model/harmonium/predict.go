package harmonium

import (
	"context"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

var (
	_ model.Predictor = (*Model)(nil)
	_ model.Sampler   = (*Model)(nil)
)

// Predict implements model.Predictor. For a categorical view, the expected value is the probability of each class.
func (m *Model) Predict(ctx context.Context, blocks []dataset.Block, target int) (*dense.Matrix, error) {
	if blocks = slices.Clone(blocks); target < len(blocks) {
		blocks[target] = unknown(blocks[target].Len(), m.views[target].Columns)
	}
	data, err := m.accept(blocks)
	if err != nil {
		return nil, err
	}
	return m.expect(ctx, data, func(c *samplers.Chain, s objectives.State) *gorgonia.Node {
		if m.energy.Conjugate(target) == nil && !slices.ContainsFunc(s, isAbsent) {
			return c.Field.Mean(s, target)[0] // It has a draw's expectation, and less noise.
		}
		return s[target][0]
	})
}

func isAbsent[T ~[]*gorgonia.Node](statistics T) bool { return statistics == nil }

// The chains of Sample run in groups. The least is enough to tune step sizes without a bias that shows.
const leastChains, mostChains = 64, 2048

// Sample implements model.Sampler. The first half of the steps anneal from independent units with the data's means.
func (m *Model) Sample(ctx context.Context, rows, steps int, seed uint64) ([]*dense.Matrix, error) {
	if err := m.needNormalizable("it cannot be sampled"); err != nil {
		return nil, err
	}
	var samples []*dense.Matrix
	for _, view := range m.views {
		if err := memory.Need(memory.Bytes(m.cfg.Elements().Size(), rows, view.Columns), fmt.Sprintf("%d rows of %s", rows, view.Name)); err != nil {
			return nil, err
		}
		samples = append(samples, dense.New(m.cfg.Elements(), rows, view.Columns))
	}
	for first := 0; first < rows; first += mostChains {
		count := min(mostChains, rows-first)
		annealing := samplers.AIS{Chains: max(count, leastChains), Steps: steps - steps/2, Settle: steps / 2}
		annealed, err := annealing.Run(ctx, m.energy, m.samplers, m.meanRows(), random.New(seed).Fork(fmt.Sprint("rows ", first)))
		if err != nil {
			return nil, err
		}
		for k, x := range annealed.Views {
			samples[k].Slice(first, first+count).CopyFrom(dense.FromTensor(x).Slice(0, count))
		}
	}
	return samples, nil
}

// meanRows returns each view's means in training, as one row.
func (m *Model) meanRows() (rows []*tensor.Dense) {
	for _, means := range m.means {
		rows = append(rows, dense.Of(1, len(means), means).Tensor())
	}
	return rows
}

// needNormalizable refuses a model that is known to have no distribution.
func (m *Model) needNormalizable(consequence string) error {
	verdict, reason, err := m.energy.Normalizable()
	if err == nil && verdict == objectives.No {
		return fault.Inputf("the model is not normalisable, so %s: %s. Try bounded hidden units, or an l2 penalty on the weights", consequence, reason)
	}
	return err
}

package harmonium

import (
	"context"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

var _ models.Reconstructor = (*Model)(nil)

// Reconstruct returns a view's means given the means of all the hidden units, whatever the model's features are.
// It is averaged over any missing cells.
func (m *Model) Reconstruct(ctx context.Context, data *dataset.Data, view string) (_ dataset.View, err error) {
	defer memory.Recover(&err)
	target := slices.Index(m.Names(), view)
	switch {
	case target < 0:
		return dataset.View{}, fault.Inputf("there is no view %q; the views are %s", view, strings.Join(m.Names(), ", "))
	case m.energy.Hidden() < 0 || m.energy.Conjugate(target) != nil:
		return dataset.View{}, fault.Inputf("a reconstruction of %s needs hidden units, and an energy that is affine in that view; try predict or sample", view)
	}
	rows, err := m.matrices(data, "")
	if err != nil {
		return dataset.View{}, err
	}
	quantity := func(c *samplers.Chain, s objectives.State) *gorgonia.Node {
		views, means := reconstruct(c.Field, s)
		return means[slices.Index(views, target)]
	}
	var x *dense.Matrix
	switch f, readErr := m.factors(); {
	case readErr != nil:
		err = readErr
	case f != nil:
		x, err = m.expectedView(ctx, f, rows, target)
	case inference.Incomplete(rows):
		var expected inference.Expectation
		expected, err = m.joint().Expect(ctx, rows, quantity, inference.NoBlock)
		x = expected.Matrix
	default:
		x, err = m.joint().Apply(ctx, rows, quantity)
	}
	if err != nil {
		return dataset.View{}, err
	}
	own := m.Views[target]
	return dataset.View{Name: view, Rows: x.As(m.options.precision()), Columns: own.Columns, Shape: own.Shape}, nil
}

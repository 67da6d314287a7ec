package harmonium

import (
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

// observe turns a batch of inputs, in which NaN marks a missing cell, into a state of the views.
// Training and every pass go through it. incomplete says whether any cell may be missing.
func (m *Model) observe(c *samplers.Chain, inputs []*gorgonia.Node, incomplete bool) (objectives.State, error) {
	if incomplete {
		return nil, fault.Inputf("some cells or views are missing, and this model needs them all; leave those rows out")
	}
	return c.Field.Observe(inputs...), nil
}

func hasMissing(views []*dense.Matrix) bool {
	return slices.ContainsFunc(views, func(x *dense.Matrix) bool {
		return slices.ContainsFunc(x.F64, math.IsNaN) || slices.ContainsFunc(x.F32, func(v float32) bool { return math.IsNaN(float64(v)) })
	})
}

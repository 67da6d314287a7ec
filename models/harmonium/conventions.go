package harmonium

import (
	"math"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/objectives"
)

// The presets' names for their parameters mean the same in any energy, so that a preset typed out as a formula trains
// and is reported just as the preset is. This file has all that depends on such a name.

// logVariancePrefix heads the name of each block's log variances, z_x.
const logVariancePrefix = "z"

// switches returns s, or nil unless the model has such a parameter with a row for each view and a column for each hidden unit.
func (m *Model) switches() *dense.Matrix {
	if s := m.energy.Parameter(objectives.SwitchName); s != nil {
		if s := matrix(s); s.Rows == len(m.views) && s.Cols == m.hiddenUnits() {
			return s
		}
	}
	return nil
}

// hasLogVariances reports whether the model learns any.
func (m *Model) hasLogVariances() bool {
	return slices.ContainsFunc(m.energy.Trainable(), func(p *graph.Parameter) bool { return strings.HasPrefix(p.Name(), logVariancePrefix+"_") })
}

// mask returns m_x, the fixed gates of a view of a multi-view harmonium, or nil.
func (m *Model) mask(k int) *dense.Matrix {
	if mask := m.energy.Parameter("m_" + m.views[k].Name); mask != nil && m.options.name == mvhName {
		return matrix(mask)
	}
	return nil
}

// gate returns how far a hidden unit is open to a view, from 0 to 1.
func (m *Model) gate(view, unit int) float64 {
	if s := m.switches(); s != nil {
		return 1 / (1 + math.Exp(-s.At(view, unit)))
	}
	if mask := m.mask(view); mask != nil {
		return mask.At(0, unit)
	}
	return 1
}

// applyMasks clears the weights that a multi-view harmonium never uses, so that W_x alone describes the model.
func (m *Model) applyMasks() {
	for k, view := range m.views {
		mask := m.mask(k)
		if mask == nil {
			continue
		}
		W := matrix(m.energy.Parameter("W_" + view.Name))
		for j := range W.Cols {
			for i := 0; i < W.Rows && mask.At(0, j) == 0; i++ {
				W.Set(i, j, 0)
			}
		}
	}
}

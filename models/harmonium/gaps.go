package harmonium

import (
	"context"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// A share of the cells is hidden, and filled in by a few sweeps of mean field.
const gapShare, gapSweeps = 0.15, 4

// gaps is a test of a model that needs no log Z: it must fill in cells that were hidden from it. Unlike the error of a
// reconstruction, this gets worse when a model learns to copy its input or to recite its training rows.
type gaps struct {
	model        *Model
	pass         *inference.Pass // nil for a factor model
	given, asked []*dense.Matrix // each is missing where the other is not
	views        []int
	trivial      float64 // the squared error of the columns' means
}

func (m *Model) canImpute() bool {
	for k, view := range m.energy.Views() {
		if view.Role != layers.Given && m.energy.Conjugate(k) != nil || isMultinomial(view.Family) {
			return false
		}
	}
	return true
}

// newGaps hides the same cells of the same rows each time. A one-hot group is hidden whole.
func (m *Model) newGaps(rows []*dense.Matrix) (_ *gaps, err error) {
	g, pick := &gaps{model: m}, random.New(0).Rand()
	for k, view := range m.energy.Views() {
		given, asked := rows[k].Clone(), dense.Missing(rows[k].Rows, view.Size)
		for i := 0; i < given.Rows && view.Role == layers.Observed; i++ {
			for first := 0; first < view.Size; first += view.Group() {
				for j, hide := first, pick.Float64() < gapShare; hide && j < first+view.Group(); j++ {
					if x := given.At(i, j); !math.IsNaN(x) {
						g.trivial += (x - m.means[k][j]) * (x - m.means[k][j])
						asked.Set(i, j, x)
						given.Set(i, j, math.NaN())
					}
				}
			}
		}
		g.given, g.asked, g.views = append(g.given, given), append(g.asked, asked), append(g.views, k)
	}
	if m.options.isFactorModel() {
		return g, nil
	}
	joint := m.joint()
	joint.Draws, joint.TrainingSweeps = false, gapSweeps
	g.pass, err = joint.NewPass(min(rows[0].Rows, inference.PassRows), true, func(_ *samplers.Chain, filled objectives.State) (means []*gorgonia.Node) {
		for k := range g.views {
			means = append(means, filled[k][0])
		}
		return means
	})
	return g, err
}

// errorShare returns the model's squared error as a share of the trivial one, or NaN if that is 0.
func (g *gaps) errorShare(ctx context.Context) (_ float64, err error) {
	var squares squaredErrors
	if g.pass == nil {
		err = g.model.respond(ctx, g.given, func(r response) { squares.add(g.asked, r.views, r.means, r.first, r.count) })
	} else {
		err = g.pass.Over(ctx, g.given, func(first, count int) error {
			squares.add(g.asked, g.views, g.pass.Outputs, first, count)
			return nil
		})
	}
	if g.trivial == 0 {
		return math.NaN(), err
	}
	return squares.sum / g.trivial, err
}

package harmonium

import (
	"context"
	"math"
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/random"
)

// PseudoLikelihood returns the mean over the rows of Σ log p(cell | the row's other cells), with the hidden units summed
// out (Besag, 1975). It needs no log Z. If there are more terms than cells, that many are drawn at random; 0 takes all.
// A cell with infinitely many values is summed over a grid, which starts with the given number of points and grows
// until it holds the cell's distribution.
// The result has a Mean, but no Rows.
func (m *Model) PseudoLikelihood(ctx context.Context, data *dataset.Data, cells, points int, stream *random.Stream) (_ *models.Likelihood, err error) {
	defer memory.Recover(&err)
	if cells < 0 || points < leastPoints || stream == nil {
		return nil, fault.Inputf("a pseudo-likelihood needs cells of at least 0, points of at least %d, and a stream such as random.New(1)", leastPoints)
	}
	if m.options.isFactorModel() {
		return nil, fault.Inputf("a factor model has no pseudo-likelihood here, since its likelihood itself is cheap; use loglik")
	}
	for _, view := range m.energy.Views() {
		if isMultinomial(view.Family) || view.Role == layers.Latent {
			return nil, fault.Inputf("a pseudo-likelihood changes one cell and holds all else, which the multinomial or latent units of %s rule out; use loglik", view.Name)
		}
	}
	rows, err := m.matrices(data, "")
	if err != nil {
		return nil, err
	}
	result, err := m.precise().joint().PseudoLikelihood(ctx, rows, inference.Pseudo{Cells: cells, Points: points, Scales: cellScales(rows)}, stream)
	if err != nil {
		return nil, err
	}
	l := &models.Likelihood{Mean: result.Sum / float64(data.Len()-result.Left)}
	if result.Unresolved > 0 {
		l.Warnings = []string{"The pseudo-likelihood is too high: the distribution of some cells given the others is too wide or too narrow for any grid that was tried. " +
			"Scale the view down, or check that the model is normalisable."}
	}
	return l, m.doubtLikelihood(rows, result.Left, l)
}

const leastPoints = 8

// cellScales returns, for each column, half its view's standard deviation, or of 1 if that is more.
func cellScales(data []*dense.Matrix) (scales []float64) {
	for _, x := range data {
		scales = append(scales, slices.Repeat([]float64{math.Sqrt(max(summarize(x).variance, 1)) / 2}, x.Cols)...)
	}
	return scales
}

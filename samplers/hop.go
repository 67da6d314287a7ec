package samplers

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
)

// sameEnergy is the share by which rounding may part two free energies of one state.
const sameEnergy = 1e-5

// Hop draws anew each sample that is one of the given rows, from among those rows and by the frozen model's odds. That is a
// Gibbs step within the set, so the reservoir stays exact. With rows of the data it joins their clusters, of which a small
// one may lie where no annealing ends: nothing would then stop training from raising it without end.
func (t *Trajectory) Hop(e *objectives.Energy, rows []*tensor.Dense, stream *random.Stream) (err error) {
	defer memory.Recover(&err)
	views := matrices(rows)
	t.load(e, 0)
	energies, err := t.freeEnergies(views)
	if err != nil {
		return err
	}
	var set []int // the distinct rows of whole numbers; any other is a mean, or a state that no sample will hit
	var logOdds []float64
	isInSet := func(x []*dense.Matrix, i int, energy float64) bool {
		return slices.ContainsFunc(set, func(j int) bool {
			return math.Abs(energies[j]-energy) <= sameEnergy*(1+math.Abs(energy)) && slices.Equal(cellsOf(x, i), cellsOf(views, j))
		})
	}
	for j, energy := range energies {
		if !slices.ContainsFunc(cellsOf(views, j), func(x float64) bool { return x != math.Trunc(x) }) && !isInSet(views, j, energy) {
			set, logOdds = append(set, j), append(logOdds, -energy)
		}
	}
	if set == nil {
		return nil
	}
	ends := normalized(logOdds)
	floats.CumSum(ends, ends)
	for i := range t.held.Rows {
		if !isInSet(t.reservoir, i, t.held.At(i, 0)) {
			continue
		}
		at, _ := slices.BinarySearch(ends[:len(ends)-1], stream.Rand().Float64()*ends[len(ends)-1])
		for k, x := range t.reservoir {
			x.Slice(i, i+1).CopyFrom(views[k].Slice(set[at], set[at]+1))
		}
		t.held.Set(i, 0, energies[set[at]])
	}
	return nil
}

// cellsOf returns row i of the views side by side.
func cellsOf(views []*dense.Matrix, i int) (cells []float64) {
	for _, x := range views {
		cells = append(cells, x.ReadRow(make([]float64, x.Cols), i)...)
	}
	return cells
}

func matrices(rows []*tensor.Dense) []*dense.Matrix {
	views := make([]*dense.Matrix, len(rows))
	for k, x := range rows {
		views[k] = dense.FromTensor(x)
	}
	return views
}

package objectives

import (
	"slices"

	"gorgonia.org/gorgonia"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
)

// Coupling returns how the first natural parameters of block to change when one unit of block from goes
// from 0 to 1, all else being 0: a row for each unit of from, in float64. Between the hidden block and
// a view of a preset, these rows are the gated weights.
func (e *Energy) Coupling(from, to int) (*tensor.Dense, error) {
	couplings, err := e.Couplings(from, to)
	if err != nil {
		return nil, err
	}
	return couplings[0], nil
}

// Couplings is Coupling for several blocks, at the cost of one.
func (e *Energy) Couplings(from int, to ...int) (couplings []*tensor.Dense, err error) {
	defer memory.Recover(&err)
	if e.dtype != tensor.Float64 {
		e = e.Copy(tensor.Float64) // In float32, a large bias would swamp the difference.
	}
	size := e.blocks[from].Size
	rows := min(size, 256)
	c := layers.NewCircuit(tensor.Float64, nil)
	f := e.On(c.Builder)
	origin := make(State, len(e.blocks))
	probe := slices.Clone(f.zero(from, rows))
	probe[0] = c.Input("probe", rows, size)
	changes := make([]*gorgonia.Node, len(to))
	for n, k := range to {
		changes[n] = f.Natural(origin.With(from, probe), k)[0]
	}
	for n, k := range to {
		changes[n] = c.Sub(changes[n], f.Natural(origin, k)[0])
		couplings = append(couplings, dense.New(dense.Float64, size, e.blocks[k].Size).Tensor())
	}
	m, err := c.Compile(graph.Fast, append(changes, probe[0])...)
	if err != nil {
		return nil, err
	}
	units := m.Value(probe[0]).Float64s()
	for first := 0; first < size; first += rows {
		count := min(rows, size-first)
		clear(units)
		for i := range count {
			units[i*size+first+i] = 1
		}
		if err := m.Run(nil); err != nil {
			return nil, err
		}
		for n, change := range changes {
			copy(dense.FromTensor(couplings[n]).Slice(first, first+count).F64, m.Value(change).Float64s())
		}
	}
	return couplings, nil
}

package harmonium

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// meansKey heads the name of each view's column means in model.npz.
const meansKey = "mean."

func (m *Model) loadMeans(a *store.Archive) error {
	for _, view := range m.views {
		means, err := a.Floats(meansKey + view.Name)
		if err != nil {
			return err
		}
		if len(means) != view.Columns || notFinite(floats.Sum(means)) {
			return fault.Inputf("%s is damaged: %s%s must hold %d finite numbers", a.Path(), meansKey, view.Name, view.Columns)
		}
		m.means = append(m.means, means)
	}
	return nil
}

// observe turns a batch of inputs, in which NaN marks a missing cell, into a state of the views. Unless incomplete
// is set, that costs nothing. A chain that tunes is one that trains, and only that draws the missing cells:
// the history's figures are smoother with their means.
func (m *Model) observe(c *samplers.Chain, inputs []*gorgonia.Node, incomplete bool) objectives.State {
	if !incomplete {
		return c.Field.Observe(inputs...)
	}
	clamped, s := m.clamp(c, inputs)
	for range m.cfg.Model.Missing.Training {
		if c.Tune && m.cfg.Model.Missing.Method == "gibbs" {
			s = clamped.Sweep(s)
		} else {
			s = clamped.MeanField(s)
		}
	}
	if h := m.energy.Hidden(); h >= 0 {
		return s.With(h, nil)
	}
	return s
}

// clamp also returns the state that inference starts from, with the training means in the missing cells.
func (m *Model) clamp(c *samplers.Chain, inputs []*gorgonia.Node) (*samplers.Clamped, objectives.State) {
	clamped := c.Clamp(inputs...)
	return clamped, clamped.Fill(m.meanNodes(c)...)
}

func (m *Model) meanNodes(c *samplers.Chain) (nodes []*gorgonia.Node) {
	for _, row := range m.meanRows() {
		nodes = append(nodes, c.Constant("means", row))
	}
	return nodes
}

func hasMissing(views []*dense.Matrix) bool {
	return slices.ContainsFunc(views, func(x *dense.Matrix) bool {
		if kernel.AllFinite(x.F32) && kernel.AllFinite(x.F64) { // The usual case, at the speed of memory.
			return false
		}
		return slices.ContainsFunc(x.F64, math.IsNaN) || slices.ContainsFunc(x.F32, func(v float32) bool { return math.IsNaN(float64(v)) })
	})
}

// quantity builds a function of the views, a row for each of theirs. The state has a hidden block only if that was
// inferred with them.
type quantity func(c *samplers.Chain, s objectives.State) *gorgonia.Node

// expect returns the expectation of a quantity given each row's observed cells: exactly where the missing cells
// have few states, and elsewhere as model.missing says.
func (m *Model) expect(ctx context.Context, data []*dense.Matrix, q quantity) (*dense.Matrix, error) {
	sums, err := m.sumMissing(ctx, data, q)
	if err != nil {
		return nil, err
	}
	if sums.left != nil {
		var rest []*dense.Matrix
		for _, x := range data {
			rest = append(rest, x.Take(sums.left))
		}
		if err := m.infer(ctx, rest, q, func(i int, mean []float64) { sums.means.SetRow(sums.left[i], mean) }); err != nil {
			return nil, err
		}
	}
	if at := slices.IndexFunc(sums.means.F64, notFinite); at >= 0 {
		return nil, fmt.Errorf("what was inferred for row %d is not finite: the energy is not finite near that row, or the model is not normalisable", at/sums.means.Cols+1)
	}
	return sums.means.As(m.cfg.Elements()), nil
}

// infer runs a clamped chain for each row, and gives use what it finds for the quantity. The first quarter of the
// sweeps cool it from independent units. The evidence then acts before the missing cells can hold each other in
// whatever mode lies nearest their start.
func (m *Model) infer(ctx context.Context, data []*dense.Matrix, q quantity, use func(row int, mean []float64)) error {
	options := m.cfg.Model.Missing
	draws := options.Method == "gibbs"
	for k := range m.views {
		draws = draws || m.energy.Conjugate(k) != nil
	}
	p, err := m.compilePass(passRows, func(c *samplers.Chain, inputs []*gorgonia.Node) []*gorgonia.Node {
		clamped, s := m.clamp(c, inputs)
		sweep := clamped.MeanField
		if draws {
			sweep = clamped.Sweep
		}
		cold, around := c.Field, c.Field.Observe(m.meanNodes(c)...)
		if h := m.energy.Hidden(); h >= 0 {
			around[h] = cold.Mean(around, h)
		}
		c.Field = c.Heated(c.Recall(betaCell, 1, 1, 1), around)
		s = continued(c, s, sweep)
		c.Field = cold
		return []*gorgonia.Node{q(c, s)}
	})
	if err != nil {
		return err
	}
	cooling, first := options.Sweeps/4, options.Sweeps-1 // first is the sweep from which on results count
	if draws {
		first = options.Sweeps / 3
	}
	stream, output := random.New(0), p.outputs[0]
	restart, beta := matrix(p.circuit.Memory().Cell(restartCell)), matrix(p.circuit.Memory().Cell(betaCell))
	total, row := dense.New(dense.Float64, passRows, output.Cols), make([]float64, output.Cols)
	for top := 0; top < data[0].Rows; top += passRows {
		count, visits := p.load(data, top), make([]float64, passRows)
		restart.Set(0, 0, 1)
		clear(total.F64)
		for sweep := range options.Sweeps {
			beta.Set(0, 0, min(1, float64(sweep+1)/float64(cooling+1)))
			if err := cmp.Or(ctx.Err(), p.machine.Run(stream)); err != nil {
				return err
			}
			// A short batch repeats its rows, and so has several chains for each.
			for i := 0; sweep >= first && i < passRows && (draws || i < count); i++ {
				floats.Add(total.F64[i%count*len(row):][:len(row)], output.ReadRow(row, i))
				visits[i%count]++
			}
		}
		for i := range count {
			use(top+i, floats.ScaleTo(row, 1/visits[i], total.ReadRow(row, i)))
		}
	}
	return nil
}

const (
	restartCell = "restart" // is set to 1 to send the chains of continued back to their start
	betaCell    = "beta"
)

// continued returns the state after one sweep, which goes on from the views as the last run left them.
func continued(c *samplers.Chain, start objectives.State, sweep func(objectives.State) objectives.State) objectives.State {
	restart, s := c.Recall(restartCell, 1, 1, 1), slices.Clone(start)
	c.Remember(restartCell, c.Scalar(0))
	views := len(c.Field.Model().Views())
	for k := range views {
		s[k] = slices.Clone(s[k])
		for i, t := range s[k] {
			rows, cols := graph.Shape(t)
			s[k][i] = c.Where(restart, t, c.Recall(fmt.Sprint("view.", k, ".", i), rows, cols, 0))
		}
	}
	s = sweep(s)
	for k := range views {
		for i, t := range s[k] {
			c.Remember(fmt.Sprint("view.", k, ".", i), t)
		}
	}
	return s
}

func (m *Model) encodeIncomplete(ctx context.Context, data []*dense.Matrix) (*dense.Matrix, error) {
	all, err := m.expect(ctx, data, func(c *samplers.Chain, s objectives.State) *gorgonia.Node {
		features, _ := m.features(c.Field, s) // checkFeatures has built them before.
		return features
	})
	if err != nil || m.units == nil {
		return all, err
	}
	kept := dense.New(all.Precision(), all.Rows, len(m.units))
	for i := range all.Rows {
		for j, unit := range m.units {
			kept.Set(i, j, all.At(i, unit))
		}
	}
	return kept, nil
}

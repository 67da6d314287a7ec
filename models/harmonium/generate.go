package harmonium

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

var _ models.Generator = (*Model)(nil)

// Generate implements models.Generator. The first half of each row's steps anneal from independent units. A multinomial view
// is drawn with the usual total of training.
func (m *Model) Generate(ctx context.Context, data *dataset.Data, steps int, stream *random.Stream) (_ *dataset.Data, err error) {
	defer memory.Recover(&err)
	if !m.energy.IsConditional() {
		return nil, fault.Inputf("this model has no given view, lags or states, so its rows depend on nothing; sample them without any")
	}
	rows, err := m.aligned(data)
	if err == nil && (data.Len() < 1 || steps < 1 || stream == nil) {
		err = fault.Inputf("sampling needs at least one row, one step, and a stream such as random.New(1)")
	}
	if err != nil {
		return nil, err
	}
	if err := m.needNormalizable("it cannot be sampled"); err != nil {
		return nil, err
	}
	for k, x := range rows {
		rows[k] = x.Clone()
	}
	isOpen, err := m.openRows(rows)
	if err != nil {
		return nil, err
	}
	bounds := dataset.Bounds(data.Sequences, data.Len())
	if !m.readsPast() { // Each row is then a sequence of its own.
		bounds = indices.UpTo(data.Len() + 1)
	}
	ais, err := samplers.NewConditionalAIS(m.energy, m.samplers, min(max(len(bounds)-1, scanRows), inference.PassRows))
	if err != nil {
		return nil, err
	}
	states, err := m.newScanner()
	if err != nil {
		return nil, err
	}
	stream = random.New(stream.Uint64())
	for time, frame := range frames(bounds) {
		m.fillLags(rows, time, frame)
		if err := states.advance(rows, time, frame); err != nil {
			return nil, err
		}
		if frame = slices.DeleteFunc(frame, func(i int) bool { return !isOpen[i] }); len(frame) == 0 {
			continue
		}
		_, ends, err := ais.Run(ctx, m.joint().Origins(rows, frame), steps-steps/2, steps/2, stream)
		if err != nil {
			return nil, err
		}
		for _, k := range m.energy.Having(layers.Observed) {
			for n, i := range frame {
				rows[k].Slice(i, i+1).CopyFrom(dense.FromTensor(ends[k]).Slice(n, n+1))
			}
		}
	}
	drawn := &dataset.Data{Sequences: data.Sequences, IDs: data.IDs}
	for k, view := range m.views {
		drawn.Views = append(drawn.Views, dataset.View{Name: view.Name, Rows: rows[k], Columns: view.Columns, Shape: view.Shape, Given: view.Given, Lags: view.Lags})
	}
	return drawn, nil
}

func (m *Model) readsPast() bool {
	return m.options.HasStates() || slices.ContainsFunc(m.Views, func(view models.View) bool { return view.Lags != nil })
}

// openRows tells which rows are to be drawn, and fills in what is given of them from the start.
func (m *Model) openRows(rows []*dense.Matrix) (isOpen []bool, err error) {
	isOpen = make([]bool, rows[0].Rows)
	for i := range isOpen {
		var missing, cells int
		for k, view := range m.Views {
			row := rows[k].Slice(i, i+1)
			switch {
			case !view.Given:
				missing, cells = missing+floats.Count(math.IsNaN, dense.Values[float64](row)), cells+view.Width
			case view.Lags == nil && row.HasMissing():
				return nil, fault.Inputf("the model is conditioned on %s, and so cannot infer what that lacks in row %d; fill it in", view.Name, i+1)
			}
		}
		if isOpen[i] = missing > 0; isOpen[i] && missing < cells {
			return nil, fault.Inputf("row %d has only some of its values, and a row is either kept or drawn whole; to fill gaps, use impute or predict", i+1)
		}
	}
	return isOpen, m.fillTotals(rows)
}

// fillLags sets the lags of a frame's rows, from the rows before them.
func (m *Model) fillLags(rows []*dense.Matrix, time int, frame []int) {
	for k, view := range m.Views {
		if view.Lags == nil {
			continue
		}
		source := slices.Index(m.Names(), view.Lags.Of)
		if source < 0 { // A layer of a stack may read the lags alone, and then they are like any given view.
			continue
		}
		for _, i := range frame {
			lags := make([]float64, view.Width)
			for n, step := range view.Lags.Steps {
				if step <= time {
					rows[source].ReadRow(lags[n*rows[source].Cols:], i-step)
				}
			}
			rows[k].SetRow(i, lags)
		}
	}
}

package harmonium

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// HasStates reports whether the model carries a state from each row to the next, so that the order of the rows matters.
func (o *Options) HasStates() bool {
	if o.name == energyName {
		return len(o.States) > 0
	}
	return o.Recurrent
}

// frames yields the first row of every sequence, then the second row of each that has one, and so on.
func frames(bounds []int) iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		for time := 0; ; time++ {
			var rows []int
			for i, end := range bounds[1:] {
				if row := bounds[i] + time; row < end {
					rows = append(rows, row)
				}
			}
			if rows == nil || !yield(time, rows) {
				return
			}
		}
	}
}

// scanRows is how many sequences are followed at once. It never varies, and so neither do a sequence's states.
const scanRows = 16

// scanner works the states of rows out, from the parameters as they are at the time.
type scanner struct {
	*inference.Pass // nil if there are no states
	states          []int
}

func (m *Model) newScanner() (s scanner, err error) {
	if s.states = m.energy.States(); s.states != nil {
		s.Pass, err = m.joint().NewPass(scanRows, false, func(c *samplers.Chain, data objectives.State) []*gorgonia.Node { return c.Field.Next(data) })
	}
	return s, err
}

// fill overwrites the states of some sequences.
func (s scanner) fill(rows []*dense.Matrix, sequences []int) error {
	if s.states == nil {
		return nil
	}
	for time, frame := range frames(dataset.Bounds(sequences, rows[0].Rows)) {
		if err := s.advance(rows, time, frame); err != nil {
			return err
		}
	}
	return nil
}

// advance sets the states of a frame's rows, from the rows before them.
func (s scanner) advance(rows []*dense.Matrix, time int, frame []int) error {
	if s.states == nil || time == 0 {
		for _, k := range s.states {
			for _, i := range frame {
				rows[k].Slice(i, i+1).Clear()
			}
		}
		return nil
	}
	earlier, before := make([]int, len(frame)), make([]*dense.Matrix, len(rows))
	for i, row := range frame {
		earlier[i] = row - 1
	}
	for k, x := range rows {
		before[k] = x.Take(earlier)
	}
	return s.Over(context.Background(), before, func(first, count int) error {
		for n, k := range s.states {
			if notFinite(s.Outputs[n].Largest()) {
				return s.Explain(fmt.Sprintf("a state, %d rows into its sequence,", time))
			}
			for i, row := range frame[first : first+count] {
				rows[k].Slice(row, row+1).CopyFrom(s.Outputs[n].Slice(i, i+1))
			}
		}
		return nil
	})
}

// windows lays the training rows out for truncated backpropagation through time. An epoch's sequences are put end to end, and
// that line is cut into lanes. A step takes the next window of every lane, and goes on from the states in which the last one
// ended. A lane that begins within a sequence takes that row for a first one, and the last lane wraps round to fill its windows.
type windows struct {
	lanes, length int
	steps         int   // in an epoch
	bounds        []int // of the sequences
	shuffle       *random.Stream

	epoch    int
	line     []int // the rows of that epoch
	rows     []int
	restarts *dense.Matrix // the step's input; see objectives.Field.Unroll
}

// planWindows returns nil if the model has no states.
func (t *trainer) planWindows(stream *random.Stream) *windows {
	o, rows := t.options, t.data[0].Rows
	if !o.HasStates() {
		return nil
	}
	w := &windows{length: min(o.Window, o.Batch, rows), bounds: dataset.Bounds(t.sequences, rows), epoch: -1}
	w.lanes = min(o.Batch, rows) / w.length
	w.rows = make([]int, w.lanes*w.length)
	w.steps, w.restarts = (rows+len(w.rows)-1)/len(w.rows), dense.New(o.precision(), len(w.rows), 1)
	if o.Shuffle {
		w.shuffle = stream
	}
	return w
}

// next returns the rows of a step, frame by frame, and marks those that start a sequence.
func (w *windows) next(batch models.Batch) []int {
	if batch.Epoch != w.epoch {
		w.arrange(batch.Epoch)
	}
	for i := range w.rows {
		along := batch.Step%w.steps*w.length + i/w.lanes
		w.rows[i] = w.line[(i%w.lanes*w.steps*w.length+along)%len(w.line)]
		w.restarts.Set(i, 0, 0)
		if _, isFirst := slices.BinarySearch(w.bounds, w.rows[i]); isFirst || along == 0 {
			w.restarts.Set(i, 0, 1)
		}
	}
	return w.rows
}

// arrange depends on the epoch alone, so a checkpoint need not hold the line.
func (w *windows) arrange(epoch int) {
	order := indices.UpTo(len(w.bounds) - 1)
	if w.shuffle != nil {
		order = w.shuffle.Fork(fmt.Sprint(epoch)).Rand().Perm(len(order))
	}
	w.epoch, w.line = epoch, w.line[:0]
	for _, sequence := range order {
		for row := w.bounds[sequence]; row < w.bounds[sequence+1]; row++ {
			w.line = append(w.line, row)
		}
	}
}

// unroll returns a step's inputs with the states built from them, and keeps those that follow for the next step.
func (w *windows) unroll(s *optim.Step, views []*gorgonia.Node) []*gorgonia.Node {
	states := s.Field.Model().Spec().States
	var start []*gorgonia.Node
	for _, r := range states {
		start = append(start, s.Recall("state."+r.Name, w.lanes, r.Size, 0))
	}
	views, end := s.Field.Unroll(views, start, s.Shared("restarts", w.restarts.Tensor()))
	for i, r := range states {
		s.Remember("state."+r.Name, end[i])
	}
	return views
}

// Step implements models.Trainer.
func (t *trainer) Step(ctx context.Context, batch models.Batch) error {
	if t.windows != nil {
		batch.Rows = t.windows.next(batch)
	}
	return t.Stepper.Step(ctx, batch)
}

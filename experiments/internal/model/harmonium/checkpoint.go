package harmonium

import (
	"cmp"
	"encoding"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/optim"
)

// snapshot is a copy of everything that a step changes.
type snapshot struct {
	position
	cells             []*dense.Matrix
	stream, optimizer []byte
}

// cells returns the parameters, and then the chains and the optimiser's state.
func (t *trainer) cells() []*graph.Parameter {
	return slices.Concat(t.model.energy.Parameters(), t.steps.Memory().Cells())
}

func (p position) clone() position {
	p.reports, p.latest, p.curve = slices.Clone(p.reports), slices.Clone(p.latest), slices.Clip(p.curve)
	return p
}

// capture fills s, reusing its memory.
func (t *trainer) capture(s *snapshot) (err error) {
	s.position = t.clone()
	for i, cell := range t.cells() {
		if i < len(s.cells) {
			s.cells[i].CopyFrom(matrix(cell))
		} else {
			s.cells = append(s.cells, matrix(cell).Clone())
		}
	}
	if optimizer, ok := t.cfg.Train.Optimizer.Part.(encoding.BinaryMarshaler); ok {
		if s.optimizer, err = optimizer.MarshalBinary(); err != nil {
			return err
		}
	}
	s.stream, err = t.stream.MarshalBinary()
	return err
}

func (t *trainer) revert(s *snapshot) error {
	t.position = s.clone()
	for i, cell := range t.cells()[:len(s.cells)] {
		matrix(cell).CopyFrom(s.cells[i])
	}
	if optimizer, ok := t.cfg.Train.Optimizer.Part.(encoding.BinaryUnmarshaler); ok {
		if err := optimizer.UnmarshalBinary(s.optimizer); err != nil {
			return err
		}
	}
	return t.stream.UnmarshalBinary(s.stream)
}

// Save implements learn.Trainer. It refuses a state that has diverged, which would replace a good checkpoint.
func (t *trainer) Save(a *store.Archive) error {
	if symptom := t.symptom(nil); symptom != nil {
		return t.diverge(symptom)
	}
	var s snapshot
	if err := t.capture(&s); err != nil {
		return err
	}
	for i, cell := range t.cells() {
		a.Put(cell.Name(), s.cells[i])
	}
	a = a.Under("position")
	a.PutInt("step", s.step)
	a.PutText("stopped", s.stopped)
	a.PutFloats("figures", slices.Concat(s.reports, s.latest, s.curve))
	a.PutBytes("stream", s.stream)
	a.PutBytes("optimizer", s.optimizer)
	return nil
}

// Restore implements learn.Trainer.
func (t *trainer) Restore(a *store.Archive) error {
	s := &t.guard.good
	for i, cell := range t.cells() {
		if err := a.Fill(s.cells[i], cell.Name()); err != nil {
			return err
		}
	}
	a = a.Under("position")
	var errs [5]error
	var figures []float64
	s.step, errs[0] = a.Int("step")
	s.stopped, errs[1] = a.Text("stopped")
	figures, errs[2] = a.Floats("figures")
	s.stream, errs[3] = a.Bytes("stream")
	s.optimizer, errs[4] = a.Bytes("optimizer")
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	n := len(t.reports)
	if s.step < 0 || s.step > t.total || len(figures) != 2*n+s.step/t.perEpoch {
		return fault.Inputf("%s is at step %d of %d with %d figures, which does not fit this run: it is damaged", a.Path(), s.step, t.total, len(figures))
	}
	s.reports, s.latest, s.curve = figures[:n], figures[n:2*n], figures[2*n:]

	_, isRule := t.cfg.Train.Optimizer.Part.(optim.Rule)
	if _, saves := t.cfg.Train.Optimizer.Part.(encoding.BinaryMarshaler); !isRule && !saves {
		t.warnings = append(t.warnings, fmt.Sprintf("The optimizer %s cannot save its state, so any that it has began afresh at step %d.", t.cfg.Train.Optimizer.Name, s.step))
	}
	return t.revert(s)
}
